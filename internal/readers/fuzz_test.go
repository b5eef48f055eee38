package readers

import (
	"strings"
	"testing"
)

// survives checks that any input is either refused with the list of formats, or read into well-formed trials.
func survives(t *testing.T, content string) {
	set, err := Open(t.Context(), []string{"-"}, Options{Stdin: strings.NewReader(content)})
	if err != nil {
		if !strings.Contains(err.Error(), Formats()) {
			t.Fatal(err)
		}
		return
	}
	defer set.Close()
	for trial, err := range set.Trials() {
		if err != nil {
			t.Fatal(err)
		}
		for i, call := range trial.Calls {
			if call.End.Before(call.Start) || i > 0 && !call.Start.After(trial.Calls[i-1].Start) {
				t.Fatalf("call %d is out of order", i)
			}
			if !hasContent(call.Context) && call.Incomplete == "" {
				t.Fatalf("call %d has no content, and would read as a loss", i)
			}
		}
		for _, h := range trial.Handoffs {
			if h.From == "" || h.To == "" {
				t.Fatalf("a handoff on %q", h.Edge)
			}
		}
	}
}

func FuzzJSON(f *testing.F) {
	small(f, 700)
	for name, content := range containers(f) {
		if !strings.Contains(name, "protobuf") {
			f.Add(content)
		}
	}
	f.Add(text(logs(1, "gen_ai.user.message", object{"content": "x"}, nil)))
	f.Add(`{"data":[{"traceID":"1","spans":[{"traceID":"1","spanID":"2","startTime":1,"duration":1,"tags":[{"key":"gen_ai.request.model","value":"m"}]}]}]}`)
	f.Add(`{"trace":{},"observations":[{"id":"1","traceId":"1","type":"GENERATION","input":"[{\"role\":\"tool\",\"content\":[]}]","metadata":"{}"}]}`)
	f.Add(`{"data":[{"id":"1","trace_id":"1","span_data":{"type":"handoff","from_agent":"a","to_agent":"b"}}]}`)
	f.Fuzz(survives)
}

func FuzzProtobuf(f *testing.F) {
	spans := protobuf(f, export(brief(1, "x")...))
	f.Add(spans)
	f.Add(framed(spans))
	f.Add(protobuf(f, logs(1, "gen_ai.user.message", object{"content": "x"}, nil)))
	f.Fuzz(survives)
}

func FuzzTable(f *testing.F) {
	f.Add("trial,from,to,message\n1,a,b,\"x\ny\"\n")
	f.Add("Title\nspeaker;text\na;x\nb;y\n")
	f.Fuzz(survives)
}

func FuzzLog(f *testing.F) {
	f.Add(`{"history":[{"role":"a (-> b)","content":"x"},{"role":"tool","content":[]},{"name":"b","content":null,"tool_calls":[{}]}]}`)
	f.Add(`{"from":{"name":"a"},"parts":[{"kind":"com.parler.handoff","next":"x","to":"b"}]}`)
	f.Fuzz(survives)
}

func FuzzAttributes(f *testing.F) {
	for _, attributes := range conventions("x") {
		for key, value := range attributes {
			if value, ok := value.(string); ok {
				f.Add(key, value)
			}
		}
	}
	f.Fuzz(func(t *testing.T, key, value string) {
		survives(t, text(export(pipeline(1, object{operation: "chat", key: value})...)))
	})
}
