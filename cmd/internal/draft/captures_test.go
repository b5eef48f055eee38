package draft

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/shared"
	"github.com/fumbleprof/fumble/internal/wire/dialect"
	"github.com/fumbleprof/fumble/traces"
)

// readCapture returns a capture's model calls, and the agent that truly made each.
func readCapture(t *testing.T, path string) (*traces.Trial, []string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	trial, dialects, truth := &traces.Trial{}, dialect.NewSet(), map[*traces.Call]string{}
	for line := range strings.Lines(string(text)) {
		var row struct {
			Seq, Status         int
			Start, End          float64
			Method, Path, Agent string
			Headers             map[string]string
			Request, Response   json.RawMessage
		}
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		route, _, _ := strings.Cut(row.Path, "?")
		d := dialects.For(row.Method, route)
		if d == nil || row.Agent == "" {
			continue
		}
		call := &traces.Call{Seq: row.Seq, Start: time.UnixMicro(int64(row.Start * 1e6)), End: time.UnixMicro(int64(row.End * 1e6))}
		if err := dialect.ReadRequest(d, call, route, row.Request); err != nil {
			t.Fatal(err)
		}
		call.Headers = map[string]string{}
		for _, name := range (flow.Agents{}).Headers() {
			if value := row.Headers[name]; value != "" {
				call.Headers[name] = value
			}
		}
		call.Reply = &traces.Reply{Status: row.Status, Body: string(row.Response)}
		dialect.ReadReply(d, call)
		trial.Calls, truth[call] = append(trial.Calls, call), row.Agent
	}
	slices.SortFunc(trial.Calls, func(a, b *traces.Call) int { return a.Seq - b.Seq })
	var agents []string
	for _, call := range trial.Calls {
		agents = append(agents, truth[call])
	}
	return trial, agents
}

func TestCapturesOfRealFrameworks(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(shared.Path(t, "wire"), "*.jsonl"))
	var truth map[string][]struct{ From, To string }
	text, _ := os.ReadFile(shared.Path(t, "wire", "truth.json"))
	if err := json.Unmarshal(text, &truth); err != nil || len(paths) == 0 {
		t.Fatalf("%d captures: %v", len(paths), err)
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".jsonl")
		if len(truth[name]) == 0 {
			continue
		}
		t.Run(name, func(t *testing.T) {
			trial, agents := readCapture(t, path)
			c := drafted(t, trial)
			// Names may differ from the truth's, but must part the calls in the same way.
			trueName, ownName := map[string]string{}, map[string]string{}
			for i, call := range trial.Calls {
				found := c.Agents.Matching(call)
				if len(found) != 1 {
					t.Fatalf("call %d matches %v\n%s", call.Seq, found, c.Text)
				}
				own := found[0].Name
				if trueName[own] == "" && ownName[agents[i]] == "" {
					trueName[own], ownName[agents[i]] = agents[i], own
				}
				if trueName[own] != agents[i] {
					t.Fatalf("call %d is %s's, and matches %s\n%s", call.Seq, agents[i], own, c.Text)
				}
			}
			var got, want []string
			for _, e := range c.Edges {
				got = append(got, fmt.Sprint(trueName[e.From], "->", trueName[e.To]))
			}
			for _, e := range truth[name] {
				want = append(want, e.From+"->"+e.To)
			}
			slices.Sort(got)
			slices.Sort(want)
			if !slices.Equal(got, slices.Compact(want)) {
				t.Errorf("edges %v, want %v\n%s", got, want, c.Text)
			}
			if len(c.Edges[0].Requires) < 2 {
				t.Errorf("the first edge should require at least the budget and the rejected design\n%s", c.Text)
			}
			t.Log(c.Text)
		})
	}
}

func TestCapturesOfHarnesses(t *testing.T) {
	const outAndBack = "builder->lead lead->builder"
	for name, want := range map[string]string{
		"brief-points-at-file": "builder->lead_engineer lead_engineer->builder",
		"background-subagent":  outAndBack, "shared-preamble": outAndBack,
		"compaction":          outAndBack + " lead->lead",
		"spawn-by-header":     "lead->subagent subagent->lead",
		"told-apart-by-task":  outAndBack + " lead->reviewer reviewer->lead",
		"two-tasks-one-agent": "general_purpose->lead_engineer lead_engineer->general_purpose",
	} {
		t.Run(name, func(t *testing.T) {
			trial, _ := readCapture(t, shared.Path(t, "cases", "harness", name, "capture.jsonl"))
			c := drafted(t, trial)
			if got := edgesOf(c); got != want || !slices.Equal(rules(c)[:2], []string{"budget=$4,200", "deadline=2027-03-05"}) {
				t.Errorf("want the edges %s, and the task's items\n%s", want, c.Text)
			}
			t.Log(c.Text)
		})
	}
}
