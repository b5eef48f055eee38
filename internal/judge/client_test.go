package judge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/traces"
)

var capped = []traces.Message{user("spend 4.2k at most")}

func TestProviders(t *testing.T) {
	for _, c := range []struct{ provider, base, path, header, schema string }{
		{"openai", "/v1/", "/v1/chat/completions", "Authorization", "response_format.json_schema.schema"},
		{"openai", "/v1/chat/completions", "/v1/chat/completions", "Authorization", "response_format.json_schema.schema"},
		{"anthropic", "", "/v1/messages", "X-Api-Key", "output_config.format.schema"},
		{"anthropic", "/v1", "/v1/messages", "X-Api-Key", "output_config.format.schema"},
	} {
		s := serve(t, reader)
		f := s.judge(t, config.Judge{Provider: c.provider, BaseURL: s.url + c.base}, options{}).Find(t.Context(), budget, capped)
		a := s.requests()[0]
		if f.Verdict != contract.Present || a.URL.Path != c.path || !strings.HasSuffix(a.Header.Get(c.header), testKey) || a.body.Get(c.schema).Raw != string(claimTask.schema()) {
			t.Errorf("%+v: %+v from %s %s", c, f, a.URL, a.body.Raw)
		}
	}
}

func TestAMissingKeyIsRefusedAtOnce(t *testing.T) {
	t.Setenv("OPENAI_BASE_URL", "")
	t.Setenv("OPENAI_API_KEY", "")
	for variable, c := range map[string]config.Judge{"OPENAI_API_KEY": {}, "UNSET_KEY": {BaseURL: "http://127.0.0.1:1", KeyEnv: "UNSET_KEY"}} {
		if _, err := New(&config.Config{Judge: &c}, Options{}); err == nil || !strings.Contains(err.Error(), variable) {
			t.Errorf("got %v, want it to name %s", err, variable)
		}
	}
}

func TestAJudgeGetsOnlyItsOwnKey(t *testing.T) {
	s := serve(t, reader)
	t.Setenv("OPENAI_BASE_URL", s.url)
	t.Setenv("READER_KEY", "reader-key-1")
	for i, c := range []struct {
		judge config.Judge
		want  string
	}{
		{config.Judge{BaseURL: s.url}, ""},
		{config.Judge{BaseURL: s.url, Provider: "anthropic"}, ""},
		{config.Judge{BaseURL: s.url, KeyEnv: "READER_KEY"}, "Bearer reader-key-1"},
		{config.Judge{}, "Bearer " + testKey},
	} {
		judge, err := New(&config.Config{Judge: &c.judge}, Options{})
		if err != nil {
			t.Fatal(err)
		}
		judge.Claims.Find(t.Context(), budget, capped)
		if h := s.requests()[i].Header; h.Get("Authorization")+h.Get("X-Api-Key") != c.want {
			t.Errorf("%+v got %v", c.judge, h)
		}
	}
}

func TestFailuresAreUndecided(t *testing.T) {
	for _, c := range []struct {
		status    int
		body, fix string
		requests  int
	}{
		{401, "bad key " + testKey, "OPENAI_API_KEY", 1},
		{404, "", "judge.model", 1},
		{307, "", "redirects", 1},
		{400, "the request exceeds the available context size", "4,096", 1},
		{429, "insufficient_quota", "credit", 1},
		{429, "", "judge.jobs", attempts},
		{503, "", "its server", attempts},
		{200, "<html>", "judge.base_url", 1},
		{200, `{"choices":[{"finish_reason":"length","message":{"content":"{\"verdict\":\"absent\"}"}}]}`, "token limit", 1},
	} {
		s := serve(t, func(w http.ResponseWriter, a asked) string {
			if a.number > c.requests {
				return reader(w, a)
			}
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, c.body, c.status)
			return ""
		})
		o := options{Cache: t.TempDir()}
		f := s.judge(t, config.Judge{}, o).Find(t.Context(), budget, capped)
		if f.Verdict != contract.Undecided || !strings.Contains(f.Reason, c.fix) || strings.Contains(f.Reason, testKey) || len(s.requests()) != c.requests {
			t.Errorf("%+v: %+v after %d requests", c, f, len(s.requests()))
		}
		if f := s.judge(t, config.Judge{}, o).Find(t.Context(), budget, capped); f.Verdict != contract.Present {
			t.Errorf("%+v: the failure was cached: %+v", c, f)
		}
	}
}

func TestAServerThatIsGone(t *testing.T) {
	s, gone := serve(t, reader), httptest.NewServer(nil)
	gone.Close()
	f := s.judge(t, config.Judge{BaseURL: strings.Replace(gone.URL, "//", "//me:"+testKey+"@", 1)}, options{}).Find(t.Context(), budget, capped)
	if f.Verdict != contract.Undecided || !strings.Contains(f.Reason, "start its server") || strings.Contains(f.Reason, testKey) {
		t.Errorf("got %+v", f)
	}
}

func TestRetryAfter(t *testing.T) {
	for _, c := range []struct {
		header, value string
		wait          time.Duration
		want          contract.Verdict
	}{
		{"Retry-After", "7", 7 * time.Second, contract.Present},
		{"Retry-After", "Tue, 01 Jan 2030 00:00:42 GMT", 42 * time.Second, contract.Present},
		{"Retry-After-Ms", "1500", 1500 * time.Millisecond, contract.Present},
		{"Retry-After", "3600", 0, contract.Undecided},
	} {
		s := serve(t, func(w http.ResponseWriter, a asked) string {
			if a.number > 1 {
				return reader(w, a)
			}
			w.Header().Set(c.header, c.value)
			w.WriteHeader(http.StatusTooManyRequests)
			return ""
		})
		m, start := s.judge(t, config.Judge{}, options{}), s.now()
		for range 2 {
			if f := m.Find(t.Context(), budget, capped); f.Verdict != c.want || s.now().Sub(start) != c.wait {
				t.Errorf("%+v: %+v after %v", c, f, s.now().Sub(start))
			}
		}
	}
}

func TestAFailingServerIsLeftAloneForAWhile(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, a asked) string {
		if a.number > downAfter*attempts {
			return reader(w, a)
		}
		w.WriteHeader(http.StatusBadGateway)
		return ""
	})
	m := s.judge(t, config.Judge{}, options{})
	for range 50 {
		if f := m.Find(t.Context(), budget, capped); !strings.Contains(f.Reason, "502") {
			t.Fatalf("got %+v", f)
		}
	}
	s.sleep(t.Context(), downFor)
	if f := m.Find(t.Context(), budget, capped); f.Verdict != contract.Present {
		t.Errorf("got %+v", f)
	}
}

func TestRefusedSettingsAreDropped(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, a asked) string {
		for setting, refusal := range map[string]string{
			"temperature": "Unsupported value: 'temperature'", "max_tokens": "Use 'max_completion_tokens' instead", "response_format": "no json_schema here",
		} {
			if a.body.Get(setting).Exists() {
				http.Error(w, refusal, http.StatusBadRequest)
				return ""
			}
		}
		return reader(w, a)
	})
	m := s.judge(t, config.Judge{}, options{})
	first, second := m.Find(t.Context(), budget, capped), m.Find(t.Context(), budget, []traces.Message{user("Hi")})
	if first.Verdict != contract.Present || second.Verdict != contract.Missing || len(s.requests()) != 5 {
		t.Errorf("%+v and %+v after %d requests", first, second, len(s.requests()))
	}
}

func TestAThinkingModelGetsRoom(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, a asked) string {
		if a.body.Get("max_tokens").Int() < 2000 {
			fmt.Fprint(w, `{"choices":[{"finish_reason":"length","message":{"content":null,"reasoning":"Let me"}}]}`)
			return ""
		}
		return reader(w, a)
	})
	if f := s.find(t, capped...); f.Verdict != contract.Present || len(s.requests()) != 2 {
		t.Errorf("%+v after %d requests", f, len(s.requests()))
	}
}

func TestJobsBoundRequests(t *testing.T) {
	const jobs = 3
	var inFlight atomic.Int32
	var full sync.WaitGroup
	full.Add(jobs)
	s := serve(t, func(w http.ResponseWriter, a asked) string {
		if inFlight.Add(1) > jobs {
			t.Error("too many requests at once")
		}
		defer inFlight.Add(-1)
		if a.number <= jobs {
			full.Done()
		}
		full.Wait()
		return reader(w, a)
	})
	m := s.judge(t, config.Judge{Jobs: jobs}, options{})
	var group sync.WaitGroup
	for i := range 40 {
		group.Go(func() { m.Find(t.Context(), budget, []traces.Message{user(fmt.Sprint(i))}) })
	}
	group.Wait()
}

func TestComplete(t *testing.T) {
	s := serve(t, func(_ http.ResponseWriter, a asked) string { return a.body.Get("messages.0.content").Str + "!" })
	m := s.judge(t, config.Judge{}, options{})
	if got, err := m.client.complete(t.Context(), request{user: "Restate"}); got != "Restate!" || err != nil || s.requests()[0].body.Get("response_format").Exists() {
		t.Errorf("got %q, %v", got, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m.client.complete(ctx, request{user: "Restate"}); !errors.Is(err, errStopped) {
		t.Errorf("got %v", err)
	}
}
