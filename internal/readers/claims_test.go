package readers

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestOtherShapesAreRefusedWithWhatWasSeen(t *testing.T) {
	for member, content := range map[string]string{
		"observation": lines(object{"source": "user", "message": "Go.", "observation": "null"}, object{"source": "agent", "message": "Ran.", "action": "run"}),
		"levelname":   lines(object{"name": "db", "levelname": "INFO", "message": "Up."}, object{"name": "web", "levelname": "INFO", "message": "Up."}),
		"source":      text([]object{{"source": "a.pdf", "text": "One."}, {"source": "b.pdf", "text": "Two."}}),
		"payload":     lines(object{"payload": 1}, object{"payload": 2}, object{"payload": 3}, object{"name": "a", "text": "Hi."}, object{"name": "b", "text": "Hi."}),
		"sha":         lines(object{"sha": "a1", "author": "ann", "message": "Fix it."}, object{"sha": "b2", "author": "bob", "message": "Add it."}),
		"parentUuid":  lines(object{"uuid": "1", "parentUuid": nil, "sessionId": "s", "type": "user", "message": object{"role": "user", "parts": []object{{"text": "Go."}}}}),
		"steps":       text(object{"agent": object{"name": "a"}, "steps": []object{{"source": "user", "message": "Go."}}}),
	} {
		_, err := Open(t.Context(), []string{write(t, "a", content)}, Options{})
		if err == nil || !strings.Contains(err.Error(), `"`+member+`"`) || !strings.Contains(err.Error(), "To convert") {
			t.Errorf("%s: %v", member, err)
		}
	}
}

func TestARoleOrAToolIsNoAgent(t *testing.T) {
	plain := write(t, "a", lines(object{"role": "user", "content": "$4,200"}, object{"role": "assistant", "content": "Fine."}))
	audit(t, "version: 1", Options{}, plain).want(t, 1, "", `role "assistant"`)
	audit(t, strings.ReplaceAll(budget, "planner->builder", "user->assistant"), Options{}, plain).want(t, 1, "user->assistant present", "role")
	audit(t, "version: 1", Options{}, write(t, "a", lines(object{"from": "human", "text": "Go."}, object{"from": "gpt", "text": "Ok."},
		object{"from": "observation", "text": "42"}))).want(t, 1, "", "role")
	audit(t, "version: 1", Options{}, write(t, "a", lines(object{"role": "user", "source": "input", "content": "Go."},
		object{"role": "assistant", "source": "generate", "content": "Ok."}))).want(t, 1, "", "role")
	audit(t, budget, Options{}, write(t, "a", lines(object{"type": "ai", "name": "planner", "content": "$4,200"},
		object{"type": "tool", "name": "search", "content": "Nothing."}, object{"type": "ai", "name": "builder", "content": "Done."}))).want(t, 1, kept)
}

// vendorSpans has a planner and a builder, in each vendor's shape.
func vendorSpans(vendor, brief string, when func(i int) string) (spans []object) {
	for i, step := range [][3]string{{"planner", "Spend $4,200.", brief}, {"builder", brief, "Built."}} {
		in, out := []object{{"role": "user", "content": step[1]}}, object{"role": "assistant", "content": step[2]}
		id, node := fmt.Sprint("s", 9-i), object{"langgraph_node": step[0]}
		spans = append(spans, map[string]object{
			"mlflow": {"trace_id": "t", "span_id": id, "name": "chat", "start_time": when(i), "attributes": object{"mlflow.spanType": `"CHAT_MODEL"`, "metadata": text(node),
				"mlflow.spanInputs": text(object{"messages": in}), "mlflow.spanOutputs": text(object{"choices": []object{{"message": out}}})}},
			"langfuse": {"id": id, "trace_id": "t", "type": "GENERATION", "start_time": when(i), "input": in, "output": out, "metadata": object{"langgraph_node": text(step[0])}},
			"phoenix": {"context.span_id": id, "context.trace_id": "t", "span_kind": "LLM", "start_time": when(i), "attributes.metadata": node,
				"attributes.llm.input_messages": []object{{"message": in[0]}}, "attributes.llm.output_messages": []object{{"message": out}}},
		}[vendor])
	}
	return spans
}

func TestVendorsAreOrderedByTheirOwnTimes(t *testing.T) {
	ticking := func(i int) string { return fmt.Sprintf("2027-01-05 10:00:0%d.100000+00:00", i) }
	for vendor, wrap := range map[string]func([]object) any{
		"mlflow": func(spans []object) any {
			return object{"info": object{"trace_id": "t"}, "data": object{"spans": spans}}
		},
		"langfuse": func(spans []object) any { return object{"id": "t", "observations": spans} },
		"phoenix":  func(spans []object) any { return spans },
	} {
		for _, turnedRound := range []bool{false, true} {
			shuffled := func(spans []object) string {
				if turnedRound {
					slices.Reverse(spans)
				}
				return write(t, "a", text(wrap(spans)))
			}
			audit(t, budget, Options{}, shuffled(vendorSpans(vendor, "Keep to $4,200.", ticking))).want(t, 1, kept)
			audit(t, budget, Options{}, shuffled(vendorSpans(vendor, "Build it.", ticking))).want(t, 1, lost)
			// With no times, only the words can tell.
			stopped := func(int) string { return ticking(0) }
			audit(t, budget, Options{}, shuffled(vendorSpans(vendor, "Build it.", stopped))).want(t, 1, lost)
			if r := audit(t, budget, Options{}, shuffled(vendorSpans(vendor, "", stopped))); r.trials[0].Unread == nil {
				t.Errorf("%s: the order was guessed: %s", vendor, r.verdicts())
			}
		}
	}
}

func TestALogWithTimesIsInTheirOrder(t *testing.T) {
	audit(t, budget, Options{}, write(t, "a", lines(object{"name": "builder", "content": "Done.", "timestamp": "2027-01-05T10:00:02Z"},
		object{"name": "planner", "content": "$4,200", "timestamp": "2027-01-05T10:00:01Z"}))).want(t, 1, kept)
}

func TestStepsAndPreparationsAreLeftOut(t *testing.T) {
	said := func(text string) object {
		return object{inference: "LLM", "llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": text, "output.value": "On it."}
	}
	agent := object{inference: "AGENT"}
	audit(t, budget, Options{}, write(t, "a", text(export(
		otlpSpan(1, 1, 0, "planner", agent), otlpSpan(1, 2, 1, "load_agent_memory", agent), otlpSpan(1, 3, 1, "chat", said("$4,200")),
		otlpSpan(1, 4, 0, "builder", agent), otlpSpan(1, 5, 4, "prepare", object{inference: "LLM", "input.value": `{"history": ["<Message>"]}`}),
		otlpSpan(1, 6, 4, "RunnableAssign<agent_scratchpad>", agent), otlpSpan(1, 7, 6, "chat", said("Build it.")),
	)))).want(t, 1, lost)
}

type endless byte

func (b endless) Read(p []byte) (int, error) {
	copy(p, bytes.Repeat([]byte{byte(b)}, len(p)))
	return len(p), nil
}

func TestInputPastALimitIsRefused(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := io.CopyN(w, io.MultiReader(strings.NewReader("{}"), endless(' ')), 1<<20); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	for want, input := range map[error]io.Reader{
		errTooLarge: io.MultiReader(strings.NewReader(`{"name": "a", "content": "`), endless('x')),
		errTooDeep:  strings.NewReader(`{"name": "a", "content": ` + strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001) + "}"),
		errTooDense: bytes.NewReader(bytes.Repeat(packed.Bytes(), 1000)),
	} {
		if _, err := Open(t.Context(), []string{"-"}, Options{Stdin: input}); err == nil || !strings.Contains(err.Error(), "stdin:1: "+want.Error()) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
