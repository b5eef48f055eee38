package main

import (
	"compress/gzip"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/fumbleprof/fumble/internal/clitest"
)

// An otlpReceiver keeps the spans that it is sent, over HTTP or gRPC.
type otlpReceiver struct {
	*httptest.Server
	mu       sync.Mutex
	spans    []ptrace.Span
	last     *http.Request
	refusals []int
}

func newOTLPReceiver(t *testing.T, refusals ...int) *otlpReceiver {
	r := &otlpReceiver{refusals: refusals}
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.last = req; len(r.refusals) > 0 {
			w.WriteHeader(r.refusals[0])
			r.refusals = r.refusals[1:]
			return
		}
		var body io.Reader = req.Body
		var decoder ptrace.Unmarshaler = new(ptrace.ProtoUnmarshaler)
		switch req.Header.Get("Content-Type") {
		case "application/json":
			decoder = new(ptrace.JSONUnmarshaler)
		case "application/grpc":
			_, _ = io.CopyN(io.Discard, body, 5)
			w.Header().Set("Content-Type", "application/grpc")
			w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
			defer w.Write(make([]byte, 5)) //nolint:errcheck // an empty reply; the client reports any failure
		}
		if req.Header.Get("Content-Encoding") == "gzip" {
			body, _ = gzip.NewReader(body)
		}
		data, _ := io.ReadAll(body)
		all, err := decoder.UnmarshalTraces(data)
		if err != nil {
			t.Error(err)
			return
		}
		for _, span := range all.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
			r.spans = append(r.spans, span)
		}
	}))
	r.Config.Protocols = new(http.Protocols)
	r.Config.Protocols.SetHTTP1(true)
	r.Config.Protocols.SetUnencryptedHTTP2(true)
	r.Start()
	t.Cleanup(r.Close)
	return r
}

func (r *otlpReceiver) run(t *testing.T, dir string, env []string, args ...string) clitest.Result {
	cmd := clitest.Command(t, dir, args...)
	cmd.Env = append(append(cmd.Env, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=", "OTEL_SDK_DISABLED=", "OTEL_EXPORTER_OTLP_ENDPOINT="+r.URL), env...)
	return clitest.Finish(t, cmd)
}

// count counts the spans by their value of an attribute.
func (r *otlpReceiver) count(key string) map[string]int {
	r.mu.Lock()
	defer r.mu.Unlock()
	counts := map[string]int{}
	for _, span := range r.spans {
		if value, ok := span.Attributes().Get(key); ok {
			counts[value.AsString()]++
		}
	}
	return counts
}

func TestOTelFollowsTheStandardVariables(t *testing.T) {
	dir := clitest.Dir(t, map[string]string{"fumble.yaml": auditConfig, "a.csv": handoffTable()})
	for variable, path := range map[string]string{
		"PROTOCOL=": "/v1/traces", "PROTOCOL=http/json": "/v1/traces", "COMPRESSION=gzip": "/v1/traces",
		"TRACES_PROTOCOL=grpc": "/opentelemetry.proto.collector.trace.v1.TraceService/Export", "TRACES_ENDPOINT=URL/own": "/own",
	} {
		r := newOTLPReceiver(t)
		env := []string{"OTEL_EXPORTER_OTLP_" + strings.Replace(variable, "URL", r.URL, 1), "OTEL_EXPORTER_OTLP_HEADERS=x-team=a%20b+c"}
		r.run(t, dir, env, "audit", "a.csv", "--otel").Want(t, exitOK)
		if got := r.count("fumble.handoff.verdict"); !maps.Equal(got, map[string]int{"present": 30, "missing": 10}) ||
			r.count("fumble.handoff.missing")[`["budget"]`] != 10 || r.count("fumble.trial.arm")["observed"] != 40 {
			t.Fatalf("%s: %v", variable, got)
		}
		if r.last.URL.Path != path || r.last.Header.Get("X-Team") != "a b+c" {
			t.Errorf("%s: %s with %v", variable, r.last.URL, r.last.Header)
		}
	}
}

func TestOTelTrouble(t *testing.T) {
	dir := clitest.Dir(t, map[string]string{"fumble.yaml": auditConfig, "a.csv": handoffTable()})
	r := newOTLPReceiver(t, http.StatusUnauthorized, http.StatusServiceUnavailable)
	r.run(t, dir, nil, "audit", "a.csv").Want(t, exitOK)
	if r.count(""); r.last != nil {
		t.Fatal("it exported unasked")
	}
	r.run(t, dir, nil, "audit", "a.csv", "--otel").Want(t, exitOK, "25.0%", "80 of 80 spans did not reach", "401")
	r.run(t, dir, nil, "audit", "a.csv", "--otel").Want(t, exitOK)
	if n := r.count("fumble.trial.arm")["observed"]; n != 40 {
		t.Errorf("%d trials came after a retry", n)
	}
	r.run(t, dir, []string{"OTEL_EXPORTER_OTLP_PROTOCOL=udp"}, "audit", "a.csv", "--otel").Want(t, exitUsage, "http/protobuf")
	r.run(t, dir, nil, "audit", "a.csv", "--otel-content").Want(t, exitUsage, "--otel-file")
	r.run(t, dir, nil, "audit", "a.csv", "--otel-file", "absent/spans.jsonl").Want(t, exitUsage, "absent")
}

func TestTheWorkflowNestsUnderItsOwnTrial(t *testing.T) {
	dir := clitest.Dir(t, map[string]string{"fumble.yaml": auditConfig + "workflow: {command: sh team.sh}\n",
		"team.sh": `got=$(echo 'Build it. Keep to $4,200.' | fumble tap --edge planner:builder)
case $got in *4,200*) arm=observed;; *) arm=injected;; esac
echo "$TRACEPARENT $arm" >> log/parents
echo Built.`})
	clitest.Log(t, dir)
	r := newOTLPReceiver(t)
	r.run(t, dir, nil, "profile", "--trials", "4", "--otel").Want(t, exitOK)
	parents, _ := os.ReadFile(filepath.Join(dir, "log/parents"))
	if got := r.count("fumble.trial.arm"); !maps.Equal(got, map[string]int{"observed": 4, "injected": 4}) || r.count("fumble.fault.name")["delete"] != 8 {
		t.Fatalf("%v, with faults %v", got, r.count("fumble.fault.name"))
	}
	for _, span := range r.spans {
		parent := span.ParentSpanID()
		arm, isTrial := span.Attributes().Get("fumble.trial.arm")
		want := ""
		if isTrial {
			parent, want = span.SpanID(), " "+arm.Str()
		}
		if want = "00-" + span.TraceID().String() + "-" + parent.String() + "-01" + want; !strings.Contains(string(parents), want) {
			t.Errorf("%s: no workflow had %s\n%s", span.Name(), want, parents)
		}
	}
}
