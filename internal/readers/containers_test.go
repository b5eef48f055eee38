package readers

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func protobuf(t testing.TB, request object) string {
	t.Helper()
	var data []byte
	var err error
	if request["resourceLogs"] != nil {
		logs, _ := new(plog.JSONUnmarshaler).UnmarshalLogs([]byte(text(request)))
		data, err = new(plog.ProtoMarshaler).MarshalLogs(logs)
	} else {
		spans, _ := new(ptrace.JSONUnmarshaler).UnmarshalTraces([]byte(text(request)))
		data, err = new(ptrace.ProtoMarshaler).MarshalTraces(spans)
	}
	if err != nil || len(data) == 0 {
		t.Fatal("no protobuf", err)
	}
	return string(data)
}

func framed(message string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(message)))) + message
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func indented(value any) string {
	out, _ := json.MarshalIndent(value, "", "  ")
	return string(out)
}

// small makes ordinary inputs take the paths of very large ones.
func small(t testing.TB, size int) {
	oldWindow, oldMemory := window, spoolMemory
	window, spoolMemory = size, size
	t.Cleanup(func() { window, spoolMemory = oldWindow, oldMemory })
}

func containers(t testing.TB) map[string]string {
	first, second := brief(1, "Keep to $4,200."), brief(2, "Build it.")
	both := slices.Concat(first, second)
	jsonl := lines(export(first...), export(second...))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(jsonl)
	return map[string]string{
		"document":        text(export(both...)),
		"indented":        indented(export(both...)),
		"two indented":    indented(export(first...)) + "\n" + indented(export(second...)),
		"lines":           jsonl,
		"no line ends":    strings.ReplaceAll(jsonl, "\n", ""),
		"windows":         "\ufeff" + strings.ReplaceAll(jsonl, "\n", "\r\n\r\n"),
		"blank first":     "\n\n\n" + jsonl,
		"utf-16":          utf16,
		"array":           indented([]object{export(first...), export(second...)}),
		"tempo":           strings.NewReplacer("resourceSpans", "batches", "scopeSpans", "instrumentationLibrarySpans").Replace(jsonl),
		"tempo v2":        lines(object{"trace": export(both...)}),
		"flat":            indented(both),
		"flat lines":      lines(both...),
		"gzip":            gzipped(jsonl),
		"protobuf":        protobuf(t, export(first...)) + protobuf(t, export(second...)),
		"framed protobuf": gzipped(framed(protobuf(t, export(first...))) + framed(protobuf(t, export(second...)))),
	}
}

func TestContainersAgree(t *testing.T) {
	for name, content := range containers(t) {
		for _, size := range []int{window, 700} {
			t.Run(fmt.Sprint(name, size), func(t *testing.T) {
				small(t, size)
				audit(t, budget, Options{Stdin: strings.NewReader(content)}, "-").want(t, 2, kept+", "+lost)
			})
		}
	}
}

func TestOrderAndBatchingDoNotMatter(t *testing.T) {
	small(t, 2000)
	rapid.Check(t, func(rt *rapid.T) {
		var spans []object
		losses := rapid.SliceOfN(rapid.Bool(), 1, 6).Draw(rt, "losses")
		want := 0
		for i, lose := range losses {
			input := "Keep to $4,200."
			if lose {
				input, want = "Build it.", want+1
			}
			spans = append(spans, brief(i+1, input)...)
		}
		var file string
		for batch := range slices.Chunk(rapid.Permutation(spans).Draw(rt, "order"), rapid.IntRange(1, 9).Draw(rt, "batch")) {
			file += lines(export(batch...))
		}
		got := audit(t, budget, Options{Stdin: strings.NewReader(file)}, "-").verdicts()
		if strings.Count(got, lost) != want || strings.Count(got, kept) != len(losses)-want {
			rt.Fatalf("got %s for %v", got, losses)
		}
	})
}

func TestIDsHaveOneSpelling(t *testing.T) {
	for want, spellings := range map[string][]string{
		"0b8ab01bf086833c989ce2a7a29eee31": {"0B8AB01BF086833C989CE2A7A29EEE31", "0x0b8ab01bf086833c989ce2a7a29eee31", "C4qwG/CGgzyYnOKnop7uMQ==", "15341616837801529558572806647630982705"},
		"00000000000000ff":                 {"0xff", "AAAAAAAAAP8="},
		"":                                 {"0000000000000000", "0x0", "AAAAAAAAAAA="},
	} {
		for _, id := range spellings {
			if got := identity(id); got != want {
				t.Errorf("%s is read as %q, want %q", id, got, want)
			}
		}
	}
}

func TestBareNumbersKeepTheirDigits(t *testing.T) {
	const call = `{"context":{"trace_id":340282366920938463463374607431768211%d,"span_id":%d},"start_time":178499576765563900%d,"end_time":178499576765563900%[3]d,"attributes":%s}` + "\n"
	var file string
	for _, trace := range []int{451, 452} {
		file += fmt.Sprintf(call, trace, 2, 2, text(chat("builder", "Build it.", "Built."))) + fmt.Sprintf(call, trace, 1, 1, text(chat("planner", "$4,200", "Plan.")))
	}
	audit(t, budget, Options{}, write(t, "a", file)).want(t, 2, lost+", "+lost)
}

func TestBadLines(t *testing.T) {
	good, other := text(export(brief(1, "Keep to $4,200.")...)), text(export(brief(2, "Build it.")...))
	for name, c := range map[string]struct{ file, warning string }{
		"first":     {"oops\n" + good + "\n" + other, "1 bad line: %s:1: not valid JSON"},
		"cut first": {`{"resourceSpans":[{"a":` + "\n" + good + "\n" + other, "1 bad line: %s:1: not valid JSON"},
		"middle":    {good + "\n{\"resourceSpans\":[{\n\n{\"x\": \"cut\n" + other, "2 bad lines: %s:2: not valid JSON"},
		"last":      {good + "\n" + other + "\n{\"resou", "1 bad line: %s:3: the last line is not whole"},
		"foreign":   {good + "\n{\"level\":\"info\"}\n" + other, "1 bad line: %s:2: not a span"},
		"latin-1":   {good + "\n{\"a\":\"\xe9\"}\n" + other, "1 bad line: %s:2: not UTF-8"},
		"element":   {"[\n" + good + ",\n{\"a\": oops},\n" + other + "\n]", "1 bad line: %s:3: not valid JSON"},
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, "a.jsonl", c.file)
			audit(t, budget, Options{}, path).want(t, 2, kept+", "+lost, fmt.Sprintf(c.warning, path))
		})
	}
}

func TestARunThatLostALineIsUndecided(t *testing.T) {
	spans := brief(1, "Keep to $4,200.")
	first, later := text(export(spans[2])), otlpSpan(1, 4, 2, "call", chat("", "Go on.", "Done."))
	file := lines(export(spans[:2]...)) + first[:len(first)-3] + "\n" + lines(export(later), export(brief(2, "Build it.")...))
	audit(t, budget, Options{}, write(t, "a", file)).want(t, 2, unknown+", "+lost, "1 bad line")
}

func TestAFileThatIsCutOffGivesWhatItHas(t *testing.T) {
	all := export(slices.Concat(brief(1, "Keep to $4,200."), brief(2, "Build it."), brief(3, "x")[:2])...)
	for _, whole := range []string{text(all), indented(all), gzipped(lines(export(brief(1, "$4,200")...), export(brief(2, "x")...), export(brief(3, "x")[0])))} {
		cut := 60
		if whole[0] != '{' {
			cut = 4
		}
		audit(t, budget, Options{}, write(t, "a", whole[:len(whole)-cut])).want(t, 3, kept+", "+lost, "1 bad line")
	}
}

func TestWhatIsNoTrace(t *testing.T) {
	for _, content := range []string{"", "\n", "# Notes\n", "{}", "[]", "[1,2]", `{"name":"pkg","version":"1"}`, `{"resourceSpans":[]}`, `{"data":[]}`,
		"a,b\n1,2\n", "from,to,message\n", "\x89PNG\r\n\x1a\n\x00", "\x28\xb5\x2f\xfd....", "\x1f\x8b", "PK\x03\x04", strings.Repeat("[", 1000)} {
		if _, err := Open(t.Context(), []string{write(t, "a", content)}, Options{}); err == nil || !strings.Contains(err.Error(), Formats()) {
			t.Errorf("%.20q: %v", content, err)
		}
	}
}

func TestExportedTrialsStayApart(t *testing.T) {
	trial := func(trace int, arm, input string) object {
		return export(append(brief(trace, input), otlpSpan(trace, 9, 0, "trial", object{"fumble.trial.arm": arm}), otlpSpan(trace, 8, 9, "run", object{"session.id": "1"}))...)
	}
	path := write(t, "a", lines(trial(1, "observed", "$4,200"), trial(2, "injected", "Go."), trial(3, "observed", "Go.")))
	audit(t, budget, Options{}, path).want(t, 2, kept+", "+lost, "left out 1 trial")
}

func TestGrouping(t *testing.T) {
	piece := func(trace int, agent, input, key, value string) object {
		attributes := chat(agent, input, "Done.")
		attributes[key] = value
		return export(otlpSpan(trace, 1, 0, "chat", attributes))
	}
	runs := func(key string) []object {
		return []object{piece(1, "planner", "$4,200", key, "a"), piece(2, "planner", "$4,200", key, "b"),
			piece(3, "builder", "Build.", key, "b"), piece(4, "builder", "$4,200", key, "a")}
	}
	byConversation, byJob := runs("gen_ai.conversation.id"), write(t, "a", lines(runs("job")...))
	audit(t, budget, Options{}, write(t, "a", lines(byConversation[:2]...)), write(t, "b", lines(byConversation[2:]...))).want(t, 2, kept+", "+lost)
	audit(t, budget, Options{GroupBy: "job"}, byJob).want(t, 2, kept+", "+lost)
	audit(t, budget, Options{GroupBy: "trace"}, byJob).want(t, 4, "")
	audit(t, budget, Options{GroupBy: "file"}, byJob).want(t, 1, lost)
	audit(t, budget, Options{}, byJob).want(t, 1, lost, "taken as one trial", "--group-by")
	audit(t, budget, Options{GroupBy: "job"}, byJob, write(t, "copy", lines(runs("job")...))).want(t, 2, kept+", "+lost, "4 spans came twice")
	if _, err := Open(t.Context(), []string{byJob}, Options{GroupBy: "jbo"}); err == nil || !strings.Contains(err.Error(), "--group-by jbo") {
		t.Error(err)
	}

	oneTrace := export(
		otlpSpan(1, 1, 0, "run", object{"job": "a"}), otlpSpan(1, 2, 0, "run", object{"job": "b"}),
		otlpSpan(1, 3, 1, "chat", chat("planner", "$4,200", "Plan.")), otlpSpan(1, 4, 2, "chat", chat("planner", "$4,200", "Plan.")),
		otlpSpan(1, 5, 2, "chat", chat("builder", "Build.", "Done.")), otlpSpan(1, 6, 1, "chat", chat("builder", "$4,200", "Done.")))
	audit(t, budget, Options{GroupBy: "job"}, write(t, "a", text(oneTrace))).want(t, 2, kept+", "+lost)
}

func TestABadElementCostsOnlyItself(t *testing.T) {
	spans := slices.Concat(brief(1, "Keep to $4,200."), []object{{"score": "NaN"}}, brief(2, "Build it."))
	file := strings.Replace(indented(spans), `"NaN"`, "NaN", 1)
	line := strings.Count(file[:strings.Index(file, "NaN")], "\n")
	audit(t, budget, Options{}, write(t, "a", file)).want(t, 2, kept+", "+lost, fmt.Sprintf("a:%d: not valid JSON", line))
}

func TestTextInAnotherEncodingIsRefusedWithTheFix(t *testing.T) {
	bare, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text(export(brief(1, "x")...)))
	for content, place := range map[string]string{bare: "a:1: byte 0x00", "from,to,message\na,b,Z\xfcrich\n": "a:2: byte 0xFC"} {
		_, err := Open(t.Context(), []string{write(t, "a", content)}, Options{})
		if err == nil || !strings.Contains(err.Error(), place+" is not UTF-8 text; save the file") {
			t.Errorf("%.20q: %v", content, err)
		}
	}
}

// The builder's second call lacks the budget, so a reader that drops its first in silence shows a loss.
func TestABrokenFileShowsNoLossThatTheWholeOneLacks(t *testing.T) {
	small(t, window)
	var requests []object
	for trace := 1; trace <= 3; trace++ {
		spans := brief(trace, "Keep to $4,200.")
		later := otlpSpan(trace, 4, 2, "call", chat("", "Go on.", "Done."))
		requests = append(requests, export(spans[0], spans[1], later), export(spans[2]))
	}
	rapid.Check(t, func(rt *rapid.T) {
		window = rapid.SampledFrom([]int{700, 8 << 20}).Draw(rt, "window")
		file := rapid.SampledFrom([]string{text(requests), indented(requests)}).Draw(rt, "file")
		at := rapid.IntRange(len(file)/3, len(file)-1).Draw(rt, "at")
		file = file[:at] + rapid.SampledFrom([]string{"", `"` + file[at:]}).Draw(rt, "rest")
		if r := audit(t, budget, Options{Stdin: strings.NewReader(file)}, "-"); strings.Contains(r.verdicts(), lost) {
			rt.Fatalf("%s after %q: %s", r.verdicts(), file[at-60:at], r.warnings)
		}
	})
}

func TestACutAnywhereKeepsTheRunsBeforeIt(t *testing.T) {
	all := export(slices.Concat(brief(1, "Keep to $4,200."), brief(2, "Go.")[:2])...)
	for _, whole := range []string{text(all), indented(all)} {
		for cut := strings.LastIndex(whole, "invoke_agent"); cut < len(whole); cut++ {
			r := audit(t, budget, Options{Stdin: strings.NewReader(whole[:cut])}, "-")
			if strings.TrimSuffix(r.verdicts(), ", "+unknown) != kept || !strings.Contains(r.warnings, "cut off") {
				t.Fatalf("%q after %q: %s", r.verdicts(), whole[cut-40:cut], r.warnings)
			}
		}
	}
}
