package profiler_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/wire/strict"
	"github.com/fumbleprof/fumble/profiler"
)

// An api is how one vendor's requests and replies are spelled.
type api struct{ name, variable, path, request, reply, said string }

var apis = []api{
	{
		"chat", "OPENAI_BASE_URL", "/chat/completions", `{"model":"big","messages":[{"role":"system","content":%q},{"role":"user","content":%q}]%s}`,
		`{"choices":[{"message":{"content":%q}}],"usage":{"prompt_tokens":100,"prompt_tokens_details":{"cached_tokens":40},"completion_tokens":10}}`,
		"choices.0.message.content",
	},
	{
		"chat with no prompt", "OPENAI_BASE_URL", "/chat/completions", `{"model":"big","messages":[{"role":"user","content":[{"type":"text","text":%q},{"type":"text","text":%q}]}]%s}`,
		`{"choices":[{"message":{"content":%q}}],"usage":{"prompt_tokens":100,"prompt_tokens_details":{"cached_tokens":40},"completion_tokens":10}}`,
		"choices.0.message.content",
	},
	{
		"responses", "OPENAI_BASE_URL", "/responses", `{"model":"big","instructions":%q,"input":%q%s}`,
		`{"status":"completed","output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":%q}]}],` +
			`"usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":40},"output_tokens":10}}`,
		"output.0.content.0.text",
	},
	{
		"anthropic", "ANTHROPIC_BASE_URL", "/v1/messages", `{"model":"big","max_tokens":9,"system":[{"type":"text","text":%q}],"messages":[{"role":"user","content":%q}]%s}`,
		`{"type":"message","role":"assistant","content":[{"type":"text","text":%q}],"stop_reason":"end_turn",` +
			`"usage":{"input_tokens":60,"cache_read_input_tokens":40,"output_tokens":10}}`,
		"content.0.text",
	},
	{
		"gemini", "GOOGLE_GEMINI_BASE_URL", "/v1beta/models/big:generateContent", `{"system_instruction":{"parts":{"text":%q}},"contents":[{"role":"user","parts":[{"text":%q}]}]%s}`,
		`{"candidates":[{"content":{"role":"model","parts":[{"text":%q}]},"finishReason":"STOP"}],` +
			`"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":40,"candidatesTokenCount":10}}`,
		"candidates.0.content.parts.0.text",
	},
}

// A chain is a, b and c. The big model drops the budget from a's brief in even trials unless it is told not to, and the small one always does.
type chain struct {
	api
	mu    sync.Mutex
	calls map[string]int // that reached the model, by agent
}

func (c *chain) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	body := string(data)
	if why := strict.Refusal(r.URL.Path, body); why != "" {
		http.Error(w, why, http.StatusBadRequest)
		return
	}
	_, agent, _ := strings.Cut(body, "You are ")
	c.mu.Lock()
	c.calls[agent[:1]]++
	c.mu.Unlock()
	forgets := strings.Contains(body, "even") && !strings.Contains(body, "Keep it all") || strings.Contains(r.URL.Path+body, "small")
	reply := "Work by " + agent[:1] + " is done."
	if strings.Contains(body, "4,200") && (agent[0] != 'a' || !forgets) {
		reply += " " + theBudget
	}
	fmt.Fprintf(w, c.reply, reply)
}

func (c *chain) play(_ context.Context, env profiler.Env) error {
	said := theBudget + []string{" The day is even.", " The day is odd."}[env.Trial%2]
	for _, agent := range []string{"a", "b", "c"} {
		body := fmt.Sprintf(c.request, "You are "+agent+".", said, env.Getenv("MORE_"+agent))
		response, err := http.Post(env.Getenv(c.variable)+c.path, "application/json"+env.Getenv("TYPE_"+agent), strings.NewReader(body))
		if err != nil {
			return err
		}
		data, _ := io.ReadAll(response.Body)
		response.Body.Close()
		said = gjson.GetBytes(data, c.said).Str
	}
	return nil
}

func (c *chain) profile(t *testing.T, variants string, s profiler.Settings) *profiler.Report {
	t.Helper()
	model, other := httptest.NewServer(c), httptest.NewServer(c)
	defer model.Close()
	defer other.Close()
	t.Setenv(c.variable, model.URL)
	c.calls = map[string]int{}
	r, err := profiler.Profile(t.Context(), profiler.Options{Settings: s, Workflow: c.play, ConfigText: `
agents: {a: {prompt: You are a., model: big}, b: {prompt: You are b.}, c: {prompt: You are c.}}
items: {budget: {claim: "The budget is $4,200", match: ["$4,200"]}}
edges: {a->b: {requires: [budget]}, b->c: {}}
prices: {big: {input: 1000, cached: 500, output: 2000}, small: {input: 0, output: 1000}}
variants:
  today: {}
` + strings.ReplaceAll(variants, "OTHER", other.URL)})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestVariantsOnEveryAPI(t *testing.T) {
	for _, a := range apis {
		t.Run(a.name, func(t *testing.T) {
			c := &chain{api: a}
			r := c.profile(t, `  told: {instruct: {a: Keep it all.}}
  small: {model: {a: small}}
  ideal: {restore: [a->b]}
  same: {env: {UNREAD: x}}`, profiler.Settings{Trials: 20})
			for i, want := range []struct {
				lost, twins      int
				mends, unchanged bool
				cost             float64
			}{{10, 10, false, false, 0.3}, {0, 20, true, false, 0.3}, {20, 0, false, false, 0.21}, {0, 20, true, false, 0.3}, {10, 10, false, true, 0.3}} {
				v := r.Variants[i]
				e, twins := v.Edges[0], 0
				if e.Detection != nil {
					twins = e.Detection.Injected
				}
				isRight := e.Handoffs == 20 && e.Lost == want.lost && twins == want.twins && v.Mends == want.mends && v.Unchanged == want.unchanged
				if !isRight || math.Abs(v.Cost.PerTrial-want.cost) > 1e-9 {
					got, _ := json.Marshal(v)
					t.Errorf("%s\n%q", got, r.Warnings)
				}
			}
			if against := r.Variants[2].Against; against.Verdict != profiler.Fail || !against.Paired || r.Variants[4].ModelCalls.Live != 0 {
				t.Errorf("%+v, %+v", against, r.Variants[4].ModelCalls)
			}
		})
	}
}

func TestAVariantPaysFromWhereItFirstDiffers(t *testing.T) {
	c := &chain{api: apis[0]}
	// The reference makes 4 calls of a, and with its 2 twins, 6 each of b and c.
	for variant, want := range map[string]string{
		`{model: {c: small}}`:                   "map[a:4 b:6 c:12]",
		`{instruct: {b: Be brief.}}`:            "map[a:4 b:12 c:12]",
		`{env: {MORE_c: ',"temperature":1'}}`:   "map[a:4 b:6 c:12]",
		`{env: {MORE_c: ',"user":"somebody"'}}`: "map[a:4 b:6 c:6]",
		`{env: {TYPE_c: '; charset=utf-8'}}`:    "map[a:4 b:6 c:12]",
		`{env: {OPENAI_BASE_URL: "OTHER"}}`:     "map[a:8 b:12 c:12]",
	} {
		if c.profile(t, "  other: "+variant, profiler.Settings{Trials: 4}); fmt.Sprint(c.calls) != want {
			t.Errorf("%s: %v, want %s", variant, c.calls, want)
		}
	}
}

func TestGatesAndLimitsHoldForEveryVariant(t *testing.T) {
	c, told := &chain{api: apis[0]}, "  told: {instruct: {a: Keep it all.}}"
	gate := profiler.Settings{Trials: 200, StopEarly: true, MaxLoss: new(0.2)}
	r := c.profile(t, told, gate)
	if r.Verdict != profiler.Fail || r.Variants[1].Verdict != profiler.Pass || r.Variants[1].Mends || r.Trials.Observed > 100 {
		t.Errorf("%s, %+v", r.Verdict, r.Variants[1])
	}
	gate.Variants = []string{"told"}
	if r := c.profile(t, told, gate); r.Verdict != profiler.Pass || r.Variant != "told" {
		t.Errorf("%s for %s", r.Verdict, r.Variant)
	}
	// A call costs 0.1, and those in flight may end.
	r = c.profile(t, told, profiler.Settings{Trials: 200, MaxCost: 2})
	if spent := r.Runs[0].SpentCost; r.Stopped != "limit" || spent < 2-1e-9 || spent > 2+0.1*32 || math.Abs(spent-0.1*float64(r.Runs[0].SpentCalls)) > 1e-9 {
		t.Errorf("%q after %v", r.Stopped, spent)
	}
}
