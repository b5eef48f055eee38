package run

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/traces"
)

func TestRateSpacesCallsAcrossJobsShardsAndAResume(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder, err := store.Create(t.TempDir(), plan.Manifest{})
		if err != nil {
			t.Fatal(err)
		}
		defer folder.Close()
		began := time.Now()
		for range 2 {
			m := &meter{Settings: plan.Settings{Rate: 4, Shards: 2}}
			m.restore(folder, store.Spent{})
			var jobs sync.WaitGroup
			for range 10 {
				jobs.Go(func() { _ = m.Admit(t.Context()) })
			}
			jobs.Wait()
		}
		if took := time.Since(began); took != 19*time.Second/2 || folder.Spent().Calls != 20 {
			t.Errorf("%d calls took %v on the test's clock", folder.Spent().Calls, took)
		}
	})
}

func TestACallThatGivesUpWaitingIsNotSpent(t *testing.T) {
	m := &meter{Settings: plan.Settings{Rate: 1e-6}}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if first, second := m.Admit(t.Context()), m.Admit(ctx); first != nil || second == nil || m.calls != 1 {
		t.Errorf("%v, %v, %d calls", first, second, m.calls)
	}
}

func TestA429HalvesTheJobsOnceAndGoodRepliesWinThemBack(t *testing.T) {
	m := &meter{jobs: 8, allowed: 8}
	refused := &traces.Call{Start: time.Now().Add(-time.Second), Error: "429", Reply: &traces.Reply{Status: http.StatusTooManyRequests}}
	m.Done(refused)
	m.Done(refused) // it was in flight already
	if m.width() != 4 {
		t.Errorf("width %d after one burst", m.width())
	}
	for range 200 {
		m.Done(&traces.Call{Output: []traces.Message{traces.Say(traces.Assistant, "12345678")}, Reply: &traces.Reply{Status: http.StatusOK}})
	}
	if m.width() != 8 || m.tokens != 400 {
		t.Errorf("width %d, and %d tokens estimated", m.width(), m.tokens)
	}
}
