package judge

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/traces"
)

const testKey = "sk-test-1234567890"

var budget = contract.Item{Name: "budget", Claim: "The budget ceiling is $4,200"}

// An asked is one request as the server saw it.
type asked struct {
	*http.Request
	body   gjson.Result
	number int    // from 1
	text   string // what was between the tags
}

// A server plays a model, in both APIs, and keeps a clock that only the judge's sleep moves.
type server struct {
	url string

	mu    sync.Mutex
	asked []asked
	clock time.Time
}

var fenced = regexp.MustCompile(`(?s)^<text-\w+>\n(.*)\n</text-\w+>\n\nClaim: `)

// serve answers with what respond returns, unless that is "" because it wrote a response itself.
func serve(t *testing.T, respond func(http.ResponseWriter, asked) string) *server {
	t.Setenv("OPENAI_API_KEY", testKey)
	t.Setenv("ANTHROPIC_API_KEY", testKey)
	s := &server{clock: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		a := asked{Request: r, body: gjson.ParseBytes(body)}
		if found := fenced.FindStringSubmatch(a.body.Get(`messages.#(role=="user").content`).Str); found != nil {
			a.text = found[1]
		}
		s.mu.Lock()
		a.number = len(s.asked) + 1
		s.asked = append(s.asked, a)
		s.mu.Unlock()
		switch reply := respond(w, a); {
		case reply == "":
		case r.URL.Path == "/v1/messages":
			_ = json.NewEncoder(w).Encode(object{"content": []object{{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": reply}}})
		default:
			_ = json.NewEncoder(w).Encode(object{"choices": []object{{"message": object{"content": reply}}}})
		}
	}))
	t.Cleanup(listener.Close)
	s.url = listener.URL
	return s
}

func (s *server) requests() []asked {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.asked
}

func (s *server) now() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.clock
}

func (s *server) sleep(_ context.Context, d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clock = s.clock.Add(d)
}

type options struct {
	Cache string
	Hide  []*regexp.Regexp
}

func (s *server) judge(t *testing.T, c config.Judge, o options) *model {
	t.Helper()
	if c.Model = "m"; c.BaseURL == "" {
		c.BaseURL = s.url + "/v1"
	}
	c.KeyEnv = cmp.Or(c.KeyEnv, "OPENAI_API_KEY")
	judges, err := New(&config.Config{Judge: &c, Redact: o.Hide}, Options{CacheDir: o.Cache})
	if err != nil {
		t.Fatal(err)
	}
	m := judges.Claims.(*model)
	m.client.pace.now, m.client.pace.sleep = s.now, s.sleep
	return m
}

func (s *server) find(t *testing.T, messages ...traces.Message) contract.Finding {
	t.Helper()
	return s.judge(t, config.Judge{}, options{}).Find(t.Context(), budget, messages)
}

func verdict(r ruling, quotes ...string) string {
	text, _ := json.Marshal(object{"quotes": quotes, "verdict": r})
	return string(text)
}

func always(reply string) func(http.ResponseWriter, asked) string {
	return func(http.ResponseWriter, asked) string { return reply }
}

// reader finds the paraphrase, and its withdrawal if that comes later.
func reader(_ http.ResponseWriter, a asked) string {
	found := regexp.MustCompile(`spend 4\.2k at most|the cap is off`).FindAllString(a.text, -1)
	switch {
	case len(found) == 0:
		return verdict(absent)
	case found[len(found)-1] == "the cap is off":
		return verdict(denied, "the cap is off")
	}
	return verdict(stated, "spend 4.2k at most")
}

func user(text string) traces.Message      { return traces.Say(traces.User, text) }
func assistant(text string) traces.Message { return traces.Say(traces.Assistant, text) }
