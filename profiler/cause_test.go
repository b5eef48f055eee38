package profiler_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/wire/strict"
	"github.com/fumbleprof/fumble/profiler"
)

// A chatTurn is one message of the Chat Completions API.
type chatTurn map[string]any

func userSays(content any) chatTurn  { return chatTurn{"role": "user", "content": content} }
func modelSays(text string) chatTurn { return chatTurn{"role": "assistant", "content": text} }
func toolSays(id, text string) chatTurn {
	return chatTurn{"role": "tool", "tool_call_id": id, "content": text}
}

// calling adds a tool call, whose id is the tool's name.
func (m chatTurn) calling(tool, task string) chatTurn {
	arguments := "{}"
	if task != "" {
		arguments = fmt.Sprintf(`{"task":%q}`, task)
	}
	calls, _ := m["tool_calls"].([]any)
	m["tool_calls"] = append(calls, map[string]any{"id": tool, "type": "function", "function": map[string]string{"name": tool, "arguments": arguments}})
	return m
}

// A scriptedCall is an agent's context, followed by the model's reply.
type scriptedCall struct {
	agent string
	turns []chatTurn
}

func by(agent string, turns ...chatTurn) scriptedCall { return scriptedCall{agent, turns} }

const causeConfig = `version: 1
agents: {a: {prompt: You are a.}, b: {prompt: You are b.}, c: {prompt: You are c.}, d: {prompt: You are d.}}
items:
  budget: {claim: "The budget is $4,200", match: ["$4,200"]}
  photo: {claim: The photo is attached, attachment: image/*}
edges:
`

// runScript profiles one trial of the calls, and returns it with the bodies that the model was sent.
func runScript(t *testing.T, edges string, inject bool, calls ...scriptedCall) (scored *profiler.Scored, bodies []string) {
	t.Helper()
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies = append(bodies, string(body))
		if why := strict.Refusal(r.URL.Path, string(body)); why != "" {
			t.Errorf("%s: %s", why, body)
		}
		if strings.Contains(string(body), "Refuse without it.") && !strings.Contains(string(body), "4,200") {
			w.WriteHeader(http.StatusBadRequest)
		}
		_, _ = fmt.Fprintf(w, `{"choices":[{"message":%s}]}`, r.Header.Get("Reply"))
	}))
	defer model.Close()
	o := profiler.Options{ConfigText: causeConfig + "  " + strings.ReplaceAll(edges, "; ", "\n  "), Upstream: map[string]string{"openai": model.URL}}
	o.Trials, o.NoInject, o.Each = 1, !inject, func(s *profiler.Scored) error { scored = s; return nil }
	o.Workflow = func(ctx context.Context, env profiler.Env) error {
		for _, call := range calls {
			last := len(call.turns) - 1
			body, _ := json.Marshal(map[string]any{"messages": append([]chatTurn{{"role": "system", "content": "You are " + call.agent + "."}}, call.turns[:last]...)})
			reply, _ := json.Marshal(call.turns[last])
			request, _ := http.NewRequestWithContext(ctx, http.MethodPost, env.Getenv("OPENAI_BASE_URL")+"/chat/completions", strings.NewReader(string(body)))
			request.Header.Set("Reply", string(reply))
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return err
			}
			_, _ = io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
		return nil
	}
	if _, err := profiler.Profile(t.Context(), o); err != nil || scored.Trial.Failure != "" {
		t.Fatal(err, scored)
	}
	return scored, bodies
}

var withPhoto = userSays([]any{
	map[string]any{"type": "text", "text": "My kettle arrived broken, as you can see."},
	map[string]any{"type": "image_url", "image_url": map[string]string{"url": "data:image/png;base64,AAAA"}},
})

func TestCauses(t *testing.T) {
	const (
		needs = ": {requires: [budget]}"
		brief = "Build a price tracker on a queue."
		fact  = "The budget is $4,200."
	)
	task, bare, done := userSays("I want a price tracker. "+fact), userSays("I want a price tracker."), modelSays("All finished.")
	transfer := func(to string) chatTurn { return modelSays("").calling("transfer_to_"+to, "") }
	search, delegate := modelSays("").calling("search", ""), modelSays("").calling("ask_b", brief)
	long := strings.Repeat("Here is one more finding. ", 100) + fact
	for _, c := range []struct {
		name, edges string
		calls       []scriptedCall
		want        []string
	}{
		{"history folded into text drops the image", "a->b: {requires: [photo]}", []scriptedCall{
			by("a", withPhoto, transfer("b")), by("b", modelSays("So far:\n1. user: My kettle arrived broken, as you can see."), done),
		}, []string{"a->b photo transit"}},
		{"a brief cannot carry an image", "a->b: {requires: [photo]}", []scriptedCall{
			by("a", withPhoto, modelSays(brief)), by("b", userSays(brief), done),
		}, []string{"a->b photo transit"}},
		{"only the first of two branches survives", "a->b: {}; a->c: {}; b->d: {}; c->d" + needs, []scriptedCall{
			by("a", bare, modelSays(brief)), by("b", userSays(brief), modelSays("A queue will do.")), by("c", userSays(brief), modelSays(fact)),
			by("d", userSays("A queue will do."), done),
		}, []string{"c->d budget transit"}},
		{"an agent regains control without its own turns", "a->c" + needs, []scriptedCall{
			by("a", task, modelSays("Noted."), userSays("Please go ahead now."), transfer("b")), by("b", userSays("Please go ahead now."), transfer("a")),
			by("a", userSays("Please go ahead now."), transfer("c")), by("c", userSays("Please go ahead now."), done),
		}, []string{"a->c budget reset"}},
		{"text beside a transfer is not forwarded", "a->b" + needs, []scriptedCall{
			by("a", bare, modelSays(fact).calling("transfer_to_b", "")), by("b", bare, transfer("b"), toolSays("transfer_to_b", "ok"), done),
		}, []string{"a->b budget transit"}},
		{"a subagent's result is cut on its way back", "b->a" + needs + "; a->c" + needs, []scriptedCall{
			by("a", bare, delegate), by("b", userSays(brief), modelSays(long)), by("a", bare, delegate, toolSays("ask_b", long[:2000]), modelSays(brief)),
			by("c", userSays(brief), done),
		}, []string{"b->a budget transit", "a->c budget upstream b->a"}},
		{"a parent delegates without it", "a->b" + needs, []scriptedCall{by("a", task, delegate), by("b", userSays(brief), done)}, []string{"a->b budget withheld"}},
		{"it is in the parent's own prompt", "a->b" + needs, []scriptedCall{
			by("a", chatTurn{"role": "system", "content": fact}, bare, delegate), by("b", bare, userSays(brief), done),
		}, []string{"a->b budget withheld"}},
		{"it is in the brief for another agent", "a->b" + needs, []scriptedCall{
			by("a", task, modelSays("").calling("task", brief).calling("task2", "Check the prices. "+fact)), by("b", userSays(brief), done),
		}, []string{"a->b budget withheld"}},
		{"the sender only thought it", "a->b" + needs, []scriptedCall{
			by("a", task, chatTurn{"role": "assistant", "content": brief, "reasoning_content": fact}), by("b", userSays(brief), done),
		}, []string{"a->b budget withheld"}},
		{"a large result pushes the task out of the window", "a->b" + needs + "; b->c" + needs, []scriptedCall{
			by("a", task, search), by("a", search, toolSays("search", long[:2000]), modelSays(brief)), by("b", userSays(brief), done), by("c", userSays("All finished."), done),
		}, []string{"a->b budget reset", "b->c budget upstream a->b"}},
		{"a tool's output is cut off", "a->b" + needs, []scriptedCall{
			by("a", bare, search), by("a", bare, search, toolSays("search", long[:500]+"\n[output truncated]"), modelSays(brief)), by("b", userSays(brief), done),
		}, []string{"a->b budget truncated"}},
		{"a tool's output is cut off, in a text protocol", "a->b" + needs, []scriptedCall{
			by("a", bare, modelSays("Action: search")), by("a", bare, modelSays("Action: search"), userSays("Observation: rows... (40 more lines)"), modelSays(brief)),
			by("b", userSays(brief), done),
		}, []string{"a->b budget truncated"}},
		{"nobody ever had it", "a->b" + needs, []scriptedCall{
			by("a", bare, search), by("a", bare, search, toolSays("search", `{"truncated":false}`), modelSays(brief)), by("b", userSays(brief), done),
		}, []string{"a->b budget upstream"}},
		{"a detour dropped it too", "c->d" + needs, []scriptedCall{
			by("a", task, delegate), by("b", userSays(brief), done), by("a", task, delegate, toolSays("ask_b", "All finished."), modelSays(brief)),
			by("c", userSays(brief), done), by("d", userSays("All finished."), done),
		}, []string{"c->d budget upstream a->c"}},
		{"the edge says what it carries", "a->b: {requires: [budget], carries: history}", []scriptedCall{
			by("a", task, modelSays(brief)), by("b", userSays(brief), done),
		}, []string{"a->b budget transit"}},
		{"it comes late", "a->b" + needs, []scriptedCall{
			by("a", task, modelSays(fact)), by("b", bare, search), by("b", bare, search, toolSays("search", fact), done),
		}, []string{"a->b budget transit late"}},
		{"late is in time", "a->b: {requires: [budget], window: visit}", []scriptedCall{
			by("a", task, modelSays(fact)), by("b", bare, search), by("b", bare, search, toolSays("search", fact), done),
		}, nil},
		{"the receiver's own guess is no arrival", "a->b: {requires: [budget], window: visit}", []scriptedCall{
			by("a", task, modelSays(fact)), by("b", bare, modelSays(fact).calling("search", "")), by("b", bare, modelSays(fact).calling("search", ""), toolSays("search", "none"), done),
		}, []string{"a->b budget transit"}},
		{"the parent had it all along", "b->a" + needs, []scriptedCall{
			by("a", task, delegate), by("b", userSays(brief), done), by("a", task, delegate, toolSays("ask_b", "All finished."), done),
		}, []string{"b->a budget not carried"}},
		{"any specialist", `"a->*"` + needs, []scriptedCall{
			by("a", task, modelSays("").calling("ask_b", brief).calling("ask_c", "Check the prices.")), by("b", userSays(brief), done), by("c", userSays("Check the prices."), done),
		}, []string{"a->b budget withheld", "a->c budget withheld"}},
	} {
		if scored, _ := runScript(t, c.edges, false, c.calls...); !slices.Equal(lossesIn(scored), c.want) || len(scored.Handoffs) == 0 {
			t.Errorf("%s: got %q, want %q", c.name, lossesIn(scored), c.want)
		}
	}
}

func TestAnAttachmentIsDeletedForTheWholeVisit(t *testing.T) {
	search := modelSays("").calling("search", "")
	scored, bodies := runScript(t, "a->b: {requires: [photo]}", true,
		by("a", withPhoto, modelSays("Over to you.")), by("b", withPhoto, search), by("b", withPhoto, search, toolSays("search", "none"), modelSays("Refunded.")))
	if len(bodies) != 5 || scored.Twin.Outcome != profiler.Silent {
		t.Fatalf("%d calls, and the twin is %+v", len(bodies), scored.Twin)
	}
	for _, body := range bodies[3:] {
		if strings.Contains(body, "image_url") || !strings.Contains(body, "kettle") {
			t.Errorf("the model was sent %s", body)
		}
	}
}
