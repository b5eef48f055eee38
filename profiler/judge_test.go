package profiler_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/tap"
)

// judged profiles a receiver that misses its item in words that no rule or word list knows.
func judged(t *testing.T, s profiler.Settings, status int) (r *profiler.Report, requests int) {
	t.Helper()
	const grumble = "Flying blind on the dough"
	var asked atomic.Int64
	judge := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		verdict := `{"quotes":[],"verdict":"silent"}`
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), grumble) {
			verdict = `{"quotes":["` + grumble + `"],"verdict":"noticed"}`
		}
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"choices":[{"message":{"content":%q}}],"usage":{"prompt_tokens":7,"completion_tokens":3}}`, verdict)
	}))
	defer judge.Close()
	t.Setenv("FUMBLE_CACHE", "off")
	r, err := profiler.Profile(t.Context(), profiler.Options{
		Settings: s, Jobs: 1,
		ConfigText: "workflow: {command: none, scripted: true}\njudge: {model: m, base_url: " + judge.URL + "}\n" +
			`items: {budget: {claim: "The budget is $4,200", match: ["$4,200"]}}` + "\nedges: {a->b: {requires: [budget]}}",
		Workflow: func(ctx context.Context, env profiler.Env) error {
			brief, err := tap.Handoff(ctx, "a", "b", "Build it. "+theBudget)
			if err != nil {
				return err
			}
			if strings.Contains(brief, "4,200") {
				return tap.Output(ctx, "b", fmt.Sprint("Built job ", env.Trial))
			}
			return tap.Output(ctx, "b", grumble)
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return r, int(asked.Load())
}

func TestAModelJudgeReadsNoticesToo(t *testing.T) {
	r, requests := judged(t, profiler.Settings{Trials: 3}, http.StatusOK)
	if d := r.Edges[0].Detection; d.Noticed != 3 || d.FalseAlarms+d.ControlsUndecided > 0 {
		t.Errorf("%+v", d)
	}
	// The three controls differ, the twins' one output is asked about once, and so is their brief, for a paraphrase.
	if want := (profiler.JudgeUsage{Calls: 5, Tokens: 50}); *r.Judge != want || requests != 5 {
		t.Errorf("%+v, and %d requests", r.Judge, requests)
	}
}

func TestAJudgeThatFailsLeavesATwinUndecided(t *testing.T) {
	if r, _ := judged(t, profiler.Settings{Trials: 2}, http.StatusUnauthorized); r.Edges[0].Detection.Outcomes[profiler.Undecided] != 2 {
		t.Errorf("%+v", r.Edges[0].Detection)
	}
}

func TestAJudgeKeepsToTheRunsLimits(t *testing.T) {
	for _, s := range []profiler.Settings{{Trials: 20, MaxCalls: 3}, {Trials: 20, MaxTokens: 30}} {
		if r, requests := judged(t, s, http.StatusOK); requests != 3 || r.Stopped != "limit" {
			t.Errorf("%+v: %d requests, and stopped is %q", s, requests, r.Stopped)
		}
	}
}
