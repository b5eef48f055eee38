package profiler_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/shared"
	"github.com/fumbleprof/fumble/profiler"
)

// A captured is one exchange between a real framework and a scripted model.
type captured struct {
	Seq, Status  int
	Start, End   float64
	Method, Path string
	Headers      map[string]string
	Request      json.RawMessage
	Response     json.RawMessage
	SSE          string `json:"response_sse"`
}

type trueHandoff struct {
	From, To string
	Seq      int      `json:"receiver_first_seq"`
	OnWire   []string `json:"on_wire"`
	ModelSaw []string `json:"model_saw"`
}

func loadCapture(t *testing.T, name string) (lines []captured) {
	t.Helper()
	text, err := os.ReadFile(shared.Path(t, "wire", name+".jsonl"))
	for decoder := json.NewDecoder(bytes.NewReader(text)); err == nil && decoder.More(); {
		lines = append(lines, captured{})
		err = decoder.Decode(&lines[len(lines)-1])
	}
	if err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(lines, func(a, b captured) int { return a.Seq - b.Seq })
	return lines
}

func loadTruth(t *testing.T) (truth map[string][]trueHandoff) {
	t.Helper()
	text, err := os.ReadFile(shared.Path(t, "wire", "truth.json"))
	if err := errors.Join(err, json.Unmarshal(text, &truth)); err != nil {
		t.Fatal(err)
	}
	return truth
}

func captureConfig(name string, edges []string) string {
	agents := "  planner: {prompt: 'Check sources, then write'}\n  builder: {prompt: 'Estimate cost, then build'}\n  reviewer: {prompt: Check the build against}\n"
	switch name {
	case "pydanticai-sysprompt":
		agents = "  planner: {tools: [query_source]}\n  builder: {tools: [estimate_cost]}\n  reviewer: {tools: []}\n"
	case "langgraphpy-fanout":
		agents = strings.Replace(agents, "builder: {prompt: 'Estimate cost, then build'}", "builder_a: {prompt: the builder_a}\n  builder_b: {prompt: the builder_b}", 1)
	}
	if name != "pydanticai-sysprompt" {
		agents += "  supervisor: {prompt: You are the supervisor}\n  guardrail: {prompt: You are the guardrail, helper: true}\n" +
			"  selector: {prompt: role play game, helper: true}\n  summarizer: {prompt: You are the summarizer, helper: true}\n"
	}
	config := "version: 1\nagents:\n" + agents + `items:
  budget: {claim: "The budget ceiling is $4,200", match: ["$4,200"]}
  rejected: {claim: The cron-job design was rejected, match: [cron-job]}
  empty: {claim: The vendor_prices source came back empty, pattern: 'rows\W+\[\]|came back empty'}
`
	if len(edges) > 0 {
		config += "edges:\n"
	}
	for _, edge := range edges {
		config += "  " + edge + ": {requires: [budget, rejected, empty]}\n"
	}
	return config
}

// A player is both ends of a capture: it sends the requests and gives the responses.
type player struct {
	runs [][]captured // the last serves all later runs
	// timed keeps the order of starts and ends, so that calls overlap as they did.
	timed bool

	mu        sync.Mutex
	lines     []captured
	forwarded map[int]string // by seq, in the latest run
	arrived   chan struct{}
	release   map[int]chan struct{}
}

func (p *player) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	seq, _ := strconv.Atoi(r.Header.Get("Seq"))
	body, _ := io.ReadAll(r.Body)
	p.mu.Lock()
	line, release := p.lines[slices.IndexFunc(p.lines, func(c captured) bool { return c.Seq == seq })], p.release[seq]
	p.forwarded[seq] = string(body)
	p.mu.Unlock()
	if p.timed {
		p.arrived <- struct{}{}
		<-release
	}
	w.Header().Set("Content-Type", "application/json")
	if line.SSE != "" {
		w.Header().Set("Content-Type", "text/event-stream")
	}
	w.WriteHeader(line.Status)
	_, _ = io.WriteString(w, cmp.Or(line.SSE, string(line.Response)))
}

func (c captured) send(ctx context.Context, env profiler.Env) error {
	_, path, ok := strings.Cut(c.Path, "/openai/v1")
	address := env.Getenv("OPENAI_BASE_URL") + path
	if !ok {
		_, path, _ = strings.Cut(c.Path, "/anthropic/")
		address = env.Getenv("ANTHROPIC_BASE_URL") + "/" + path
	}
	request, _ := http.NewRequestWithContext(ctx, c.Method, address, bytes.NewReader(bytes.TrimSuffix(c.Request, []byte("null"))))
	request.Header.Set("Seq", strconv.Itoa(c.Seq))
	if upgrade := c.Headers["upgrade"]; upgrade != "" {
		request.Header.Set("Upgrade", upgrade)
		request.Header.Set("Connection", "Upgrade")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if _, err = io.Copy(io.Discard, response.Body); response.StatusCode != c.Status {
		return fmt.Errorf("request %d got %s", c.Seq, response.Status)
	}
	return err
}

func (p *player) play(ctx context.Context, env profiler.Env) (err error) {
	p.mu.Lock()
	p.lines, p.forwarded, p.release, p.arrived = p.runs[0], map[int]string{}, map[int]chan struct{}{}, make(chan struct{})
	p.runs = p.runs[min(1, len(p.runs)-1):]
	for _, line := range p.lines {
		p.release[line.Seq] = make(chan struct{})
	}
	p.mu.Unlock()
	var running []captured
	done := make(chan error)
	finish := func(by float64) {
		slices.SortFunc(running, func(a, b captured) int { return cmp.Compare(a.End, b.End) })
		for ; len(running) > 0 && running[0].End <= by; running = running[1:] {
			close(p.release[running[0].Seq])
			err = errors.Join(err, <-done)
		}
	}
	for _, line := range p.lines {
		if !p.timed {
			err = errors.Join(err, line.send(ctx, env))
			continue
		}
		finish(line.Start)
		go func() { done <- line.send(ctx, env) }()
		<-p.arrived
		running = append(running, line)
	}
	finish(1e18)
	return err
}

func (p *player) profile(t *testing.T, o profiler.Options) (*profiler.Report, *profiler.Scored) {
	t.Helper()
	server := httptest.NewServer(p)
	defer server.Close()
	var scored *profiler.Scored
	o.Trials, o.Workflow, o.Upstream = max(o.Trials, 1), p.play, map[string]string{"openai": server.URL + "/v1", "anthropic": server.URL}
	o.Each = func(s *profiler.Scored) error { scored = s; return nil }
	report, err := profiler.Profile(t.Context(), o)
	if err != nil || scored.Trial.Failure != "" {
		t.Fatal(err, scored)
	}
	return report, scored
}

func edgesOf(truth []trueHandoff) (edges []string) {
	for _, h := range truth {
		edges = append(edges, h.From+"->"+h.To)
	}
	slices.Sort(edges)
	return edges
}

func observe(t *testing.T, name string, timed bool, declared []string) (*profiler.Report, *profiler.Scored) {
	t.Helper()
	o := profiler.Options{ConfigText: captureConfig(name, slices.Compact(slices.Clone(declared))), Survey: true}
	o.NoInject = true
	return (&player{runs: [][]captured{loadCapture(t, name)}, timed: timed}).profile(t, o)
}

func TestCapturesGiveTheTrueEdgesAndItems(t *testing.T) {
	for name, truth := range loadTruth(t) {
		for _, timed := range []bool{true, false} {
			report, scored := observe(t, name, timed, edgesOf(truth))
			var got, want []string
			for _, h := range scored.Handoffs {
				line := h.String()
				for _, item := range h.Items {
					line += " " + string(item.Verdict)
				}
				got = append(got, line)
			}
			for _, h := range truth {
				line, there := h.From+"->"+h.To, h.ModelSaw
				// The replay has no injection. Stored history then has all that the first request had.
				if strings.Contains(name, "previd-inj") {
					there = []string{"budget", "rejected", "empty"}
				} else if strings.Contains(name, "-inj") || there == nil {
					there = h.OnWire
				}
				for _, item := range []string{"budget", "rejected", "empty"} {
					switch {
					case slices.Contains(there, item):
						line += " " + string(contract.Present)
					case h.ModelSaw == nil:
						line += " " + string(contract.Undecided)
					default:
						line += " " + string(contract.Missing)
					}
				}
				want = append(want, line)
			}
			slices.Sort(got)
			if slices.Sort(want); !slices.Equal(got, want) {
				t.Errorf("%s (timed %v):\n got %q\nwant %q", name, timed, got, want)
			}
			if unread := len(scored.Trial.Unread) > 0; unread != (name == "agentspy-ws") || len(scored.Unmatched)+len(scored.Ambiguous) > 0 {
				t.Errorf("%s: %q", name, report.Warnings)
			}
		}
	}
}

func TestCapturesNeedFewEdgesDeclared(t *testing.T) {
	for name, truth := range loadTruth(t) {
		want := edgesOf(truth)
		choices := [][]string{nil, {`"planner->*"`}, {`"*->reviewer"`}}
		for _, edge := range slices.Compact(slices.Clone(want)) {
			choices = append(choices, []string{edge})
		}
		for _, declared := range choices {
			_, scored := observe(t, name, true, declared)
			var got []string
			for _, h := range scored.Handoffs {
				got = append(got, h.String())
			}
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Errorf("%s with %q:\n got %q\nwant %q", name, declared, got, want)
			}
		}
	}
}

// The causes are model-labelled from the captures' notes. Where a framework's filter and a
// sender's omission look the same on the wire, the label is unknown.
func TestCausesOnCaptures(t *testing.T) {
	truth := loadTruth(t)
	for name, want := range map[string][]string{
		"agentspy-astool":        {"planner->builder empty withheld", "builder->planner empty not carried", "planner->reviewer rejected withheld"},
		"agentspy-filter":        {"planner->builder empty transit", "builder->reviewer empty upstream planner->builder"},
		"agentspy-filter-talk":   {"planner->builder empty transit"},
		"anthropicpy-pipeline":   {"planner->builder empty withheld", "builder->reviewer rejected withheld"},
		"anthropicpy-thinking":   {"builder->reviewer rejected withheld", "builder->reviewer empty withheld"},
		"autogen-roundrobin":     {"planner->builder empty unknown"},
		"autogen-swarm":          {"planner->builder empty transit"},
		"crewai-sequential":      {"planner->builder empty withheld"},
		"langgraphjs-supervisor": {"planner->supervisor empty unknown", "supervisor->reviewer empty upstream planner->supervisor"},
		"langgraphpy-blackboard": {"planner->builder budget transit late"},
		"langgraphpy-fanout":     {"builder_b->reviewer empty upstream planner->builder_b"},
		"langgraphpy-loop":       {"reviewer->builder rejected upstream builder->reviewer", "builder->reviewer rejected reset"},
		"langgraphpy-summary":    {"planner->builder budget transit", "builder->reviewer budget upstream planner->builder"},
		"langgraphpy-totalloss":  {"planner->builder budget transit", "planner->builder empty unknown"},
		"langgraphpy-trim":       {"planner->builder empty unknown"},
	} {
		_, scored := observe(t, name, true, edgesOf(truth[name]))
		for _, loss := range want {
			if got := lossesIn(scored); !slices.Contains(got, loss) {
				t.Errorf("%s: no %q in %q", name, loss, got)
			}
		}
	}
}

func deleting(t *testing.T, scope string, names ...string) (*player, *profiler.Scored) {
	t.Helper()
	p, o := &player{}, profiler.Options{ConfigText: captureConfig(names[0], nil)}
	for _, name := range names {
		p.runs = append(p.runs, loadCapture(t, name))
	}
	from := "planner"
	if strings.Contains(names[0], "supervisor") {
		from = "supervisor"
	}
	o.ConfigText += "edges: {" + from + "->builder: {requires: [budget, rejected]}}\n"
	o.Items, o.Scope = []string{"budget"}, scope
	_, scored := p.profile(t, o)
	return p, scored
}

func TestDeletionReachesStoredHistory(t *testing.T) {
	for name, builder := range map[string]int{"agentspy-previd": 3, "agentspy-previdfilter": 3, "agentspy-conv": 4, "vercel-history": 3} {
		for _, scope := range []string{"downstream", "receiver"} {
			p, scored := deleting(t, scope, name)
			if scored.Twin.Void != "" {
				t.Errorf("%s: void: %s", name, scored.Twin.Void)
			}
			for seq := builder; seq <= builder+2; seq++ {
				body := p.forwarded[seq]
				kept := seq == builder+2 && scope == "receiver"
				if strings.Contains(body, "My budget ceiling is $4,200") != kept || !strings.Contains(body, "cron-job") {
					t.Errorf("%s, %s: request %d was %s", name, scope, seq, body)
				}
				if !kept && (strings.Contains(body, "previous_response_id") || strings.Contains(body, "conv_") || strings.Contains(body, "item_reference")) {
					t.Errorf("%s, %s: request %d still refers to the server's copy: %s", name, scope, seq, body)
				}
			}
			if replayed := scored.Twin.Trial.Calls[1].Replayed; replayed == (name == "agentspy-conv") {
				t.Errorf("%s: replayed is %v", name, replayed)
			}
		}
	}
}

func TestSignedThinkingVoidsTheTwin(t *testing.T) {
	p, scored := deleting(t, "", "anthropicpy-thinking")
	if !strings.Contains(scored.Twin.Void, "signed thinking") || p.forwarded[5] != string(p.lines[4].Request) {
		t.Errorf("void is %q, and the request was %s", scored.Twin.Void, p.forwarded[5])
	}
}

func TestASecondRunReplaysTheFirstUpToTheEdge(t *testing.T) {
	for name := range loadTruth(t) {
		if !strings.HasSuffix(name, "-pin-run1") {
			continue
		}
		_, scored := deleting(t, "", name, strings.TrimSuffix(name, "1")+"2")
		twin := scored.Twin.Trial
		for _, call := range twin.Calls {
			if call.Replayed != call.Start.Before(twin.Injection.At) || scored.Twin.Void != "" {
				t.Errorf("%s: call %d has replayed %v; void is %q", name, call.Seq, call.Replayed, scored.Twin.Void)
			}
		}
	}
}

func TestASharedSessionIsWarnedOf(t *testing.T) {
	for second, want := range map[string]bool{"agentspy-sqlite-run2": true, "agentspy-plain": false} {
		p := &player{runs: [][]captured{loadCapture(t, "agentspy-sqlite-run1"), loadCapture(t, second)}}
		o := profiler.Options{ConfigText: captureConfig("", []string{"planner->builder"}), Jobs: 1}
		o.Trials, o.NoInject = 2, true
		if report, _ := p.profile(t, o); strings.Contains(fmt.Sprint(report.Warnings), "not independent") != want {
			t.Errorf("with %s the warnings are %q", second, report.Warnings)
		}
	}
}

// lossesIn lists the missing items of a trial as "edge item cause", and those that were not carried.
func lossesIn(scored *profiler.Scored) (losses []string) {
	for _, h := range scored.Handoffs {
		for _, item := range h.Items {
			line := h.String() + " " + item.Item.Name + " "
			switch {
			case item.NotCarried:
				line += "not carried"
			case item.Verdict == contract.Missing:
				line += string(item.Cause) + " " + item.DroppedAt
			case item.Verdict == contract.Undecided:
				line += "undecided"
			default:
				continue
			}
			if line = strings.TrimSpace(line); item.Late {
				line += " late"
			}
			losses = append(losses, line)
		}
	}
	return losses
}
