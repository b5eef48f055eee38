//go:build unix

package main_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

// withModel returns a project whose model passes the item on, unless intercept has answered, and the count of its calls.
func withModel(t *testing.T, intercept func(w http.ResponseWriter, r *http.Request, body string, call int64) bool) (*project, *atomic.Int64) {
	calls := new(atomic.Int64)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if call := calls.Add(1); intercept == nil || !intercept(w, r, string(body), call) {
			answer(w, "Build it. The cap is 4200.")
		}
	}))
	t.Cleanup(model.Close)
	return newProject(t, modelled(t, model.URL), ""), calls
}

func TestRateLimitsAndServerErrorsAreNeverLoss(t *testing.T) {
	t.Parallel()
	var tried sync.Map
	p, _ := withModel(t, func(w http.ResponseWriter, _ *http.Request, body string, _ int64) bool {
		_, again := tried.LoadOrStore(body, true)
		switch {
		case strings.Contains(body, "Trial 1") && !again, strings.Contains(body, "Trial 2"):
			http.Error(w, `{"error":{"message":"slow down"}}`, http.StatusTooManyRequests)
		case strings.Contains(body, "Trial 3"):
			http.Error(w, "<html>down</html>", http.StatusServiceUnavailable)
		default:
			return false
		}
		return true
	})
	// In trials 2 and 3 the builder starts with no plan at all.
	r := p.report(3, "profile --trials 6 --no-inject --max-loss 0", "429 to 3 calls and 5xx to 2")
	if e := r.Edges[0]; e.Lost != 0 || e.Handoffs != 6 || e.Undecided != 2 {
		t.Errorf("%+v", e.Loss)
	}
}

func TestMaxCallsHoldsAcrossAKillAndAResume(t *testing.T) {
	t.Parallel()
	p, calls := withModel(t, func(_ http.ResponseWriter, r *http.Request, _ string, call int64) bool {
		if call == 8 {
			<-r.Context().Done()
		}
		return call == 8
	})
	j := p.start("profile --trials 10 --no-inject -j 1 --max-calls 13 --run-dir run")
	p.await("the fourth trial is in its second call", func() bool { return calls.Load() == 8 })
	j.signal(syscall.SIGKILL)
	j.wait()
	r := p.report(4, "profile --resume run -j 1", "--max-calls 13", "--resume run --max-calls 26")
	if calls.Load() != 13 || r.Trials.Observed != 5 || r.Trials.Failed != 0 || r.Edges[0].Lost != 0 || r.Stopped != "limit" {
		t.Errorf("%d calls, %+v, %+v", calls.Load(), r.Trials, r.Edges[0].Loss)
	}
	if p.run("profile --resume run").Want(t, 4, "--max-calls 13"); calls.Load() != 13 {
		t.Errorf("%d calls after a second resume", calls.Load())
	}
	if r = p.report(0, "profile --resume run --max-calls 23"); calls.Load() != 23 || r.Trials.Observed != 10 || r.Runs[0].SpentCalls != 23 {
		t.Errorf("%d calls, %+v", calls.Load(), r.Trials)
	}
}

func TestLimitsHoldAcrossJobsShardsAndResumes(t *testing.T) {
	t.Parallel()
	p, calls := withModel(t, nil)
	for _, step := range []struct {
		line        string
		code, calls int
	}{
		{"--trials 50 -j 8 --max-calls 11", 4, 11},
		{"--trials 50 -j 1 --max-calls 4 --max-loss 50%", 3, 4},
		{"--trials 50 --max-calls 12 --shard 2/3", 4, 4},
		{"--trials 50 -j 1 --max-tokens 450 --run-dir run", 4, 5},
		{"--resume run", 4, 0},
		{"--resume run -j 1 --max-tokens 700", 4, 2},
	} {
		p.run("profile --no-inject "+step.line).Want(t, step.code, "reached")
		if got := calls.Swap(0); got != int64(step.calls) {
			t.Errorf("%s: %d calls, want %d", step.line, got, step.calls)
		}
	}
	// The meter's own test shows that a rate is kept.
	p.run("profile --no-inject --trials 2 --rate 6000/m --max-calls 2 --run-dir paced").Want(t, 4)
	if r := p.report(0, "profile --resume paced --max-calls 9"); r.Runs[0].Settings.Rate != 100 {
		t.Errorf("resumed with %+v", r.Runs[0].Settings)
	}
}
