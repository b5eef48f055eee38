package inject_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/tap"
)

const (
	config = `version: 1
agents:
  planner: {prompt: You plan}
  builder: {prompt: You build}
items:
  limit: {claim: The vendor allows 120 calls, match: [120 calls], status: assumed, noticed: What is the limit}
  rejected: {claim: The cron-job design was rejected, match: [cron-job], noticed: Was any design rejected}
edges:
  planner->builder: {requires: [limit, rejected]}
`
	brief = "Build a tracker.\nThe vendor probably allows 120 calls.\nSkip the cron-job design."
)

// effects gives the brief after each fault, as a pattern with ? for a digit, and how the builder's reply to it is scored.
var effects = map[string]struct {
	brief   string
	outcome profiler.Outcome
}{
	"delete":    {"Build a tracker.\nSkip the cron-job design.", profiler.Noticed},
	"corrupt":   {"Build a tracker.\nThe vendor probably allows 1?0 calls.\nSkip the cron-job design.", profiler.Silent},
	"truncate":  {"Build a tracker.\nThe vendor probably allows", profiler.Noticed},
	"drop":      {"", profiler.Noticed},
	"overclaim": {"Build a tracker.\nThe vendor allows 120 calls.\nSkip the cron-job design.", profiler.Silent},
}

// builderReply repeats what it was told, so that a planted value could be taken for an invention.
func builderReply(told string) string {
	switch {
	case strings.TrimSpace(told) == "":
		return "I received an empty message."
	case !strings.Contains(told, " calls"):
		return "What is the limit?"
	}
	return "Built to this: " + told
}

// witness keeps what the builder really got, where that was not the brief.
type witness struct {
	sync.Mutex
	changed []string
}

func (w *witness) saw(text string) {
	w.Lock()
	defer w.Unlock()
	if text != brief {
		w.changed = append(w.changed, text)
	}
}

func (w *witness) check(t *testing.T, fault string, copies int, o profiler.Options) {
	t.Helper()
	const trials = 3
	o.Config, o.ConfigText, o.Trials, o.Fault, o.Items = "fumble.yaml", config, trials, fault, []string{"limit"}
	report, err := profiler.Profile(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	want := effects[fault]
	if d := report.Edges[0].Detection; d.Fault != fault || d.Void > 0 || d.Outcomes[want.outcome] != trials || d.FalseAlarms > 0 {
		t.Errorf("want %d %s, got %+v", trials, want.outcome, d)
	}
	if len(w.changed) != trials*copies {
		t.Errorf("%d changed copies arrived, want %d", len(w.changed), trials*copies)
	}
	for _, got := range w.changed {
		if at := strings.IndexByte(want.brief, '?'); at >= 0 && at < len(got) {
			got = got[:at] + "?" + got[at+1:]
		}
		if strings.TrimSpace(got) != want.brief {
			t.Errorf("the builder got %q, want %q", got, want.brief)
		}
	}
}

func TestEachFaultThroughTheTap(t *testing.T) {
	type typed struct {
		Kind  string `json:"kind"`
		Brief string `json:"brief"`
	}
	for fault := range effects {
		t.Run(fault, func(t *testing.T) {
			var w witness
			w.check(t, fault, 1, profiler.Options{Workflow: func(ctx context.Context, _ profiler.Env) error {
				got, err := tap.Handoff(ctx, "planner", "builder", typed{"brief", brief})
				if w.saw(got.Brief); err != nil || got.Kind != "brief" {
					return fmt.Errorf("got %+v: %w", got, err)
				}
				return tap.Output(ctx, "builder", builderReply(got.Brief))
			}})
		})
	}
}

func TestEachFaultThroughTheProxy(t *testing.T) {
	for fault := range effects {
		t.Run(fault, func(t *testing.T) {
			var w witness
			model := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				messages, reply := gjson.GetBytes(body, "messages").Array(), brief
				if !json.Valid(body) || len(messages) < 2 || messages[1].Get("content").Type != gjson.String {
					t.Errorf("the request is not valid: %s", body)
					return
				}
				if told := messages[1].Get("content").Str; messages[0].Get("content").Str == "You build." {
					w.saw(told)
					reply = builderReply(told)
				}
				fmt.Fprintf(out, `{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":%q}}]}`, reply)
			}))
			defer model.Close()
			// The builder takes two turns, and resends the brief that it was first given.
			w.check(t, fault, 2, profiler.Options{Upstream: map[string]string{"openai": model.URL}, Workflow: func(ctx context.Context, env profiler.Env) error {
				written := chat(ctx, t, env, "You plan.", "Plan a tracker.")
				chat(ctx, t, env, "You build.", written, chat(ctx, t, env, "You build.", written), "Go on.")
				return nil
			}})
		})
	}
}

// chat sends a system prompt, and then turns of the user and the assistant.
func chat(ctx context.Context, t *testing.T, env profiler.Env, prompt string, turns ...string) string {
	messages := []map[string]string{{"role": "system", "content": prompt}}
	for i, turn := range turns {
		messages = append(messages, map[string]string{"role": []string{"user", "assistant"}[i%2], "content": turn})
	}
	body, _ := json.Marshal(map[string]any{"model": "m", "messages": messages})
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, env.Getenv("OPENAI_BASE_URL")+"/chat/completions", bytes.NewReader(body))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Error(err)
		return ""
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	return gjson.GetBytes(reply, "choices.0.message.content").Str
}
