package run

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/traces"
)

// A meter holds a run to its limits on model use, and to as many trials at once as the upstream will take.
type meter struct {
	plan.Settings
	prices map[string]config.Price
	store  *store.Run // nil if nothing is stored
	// firstCall is closed by the run's first live call.
	firstCall chan struct{}

	mu            sync.Mutex
	jobs          int
	calls, tokens int
	cost          float64
	unpriced      error // set by a call whose cost is not known
	judged        int   // those of this session's calls that a judge made
	uncounted     int   // replies that gave no token count
	models        []string
	next          time.Time // when --rate allows another call
	allowed       float64   // trials at once, after backing off
	backedOff     time.Time
}

// Admit implements proxy.Meter.
func (m *meter) Admit(ctx context.Context) error { return m.admit(ctx, false) }

// AdmitJudge implements judge.Meter.
func (m *meter) AdmitJudge(ctx context.Context) error { return m.admit(ctx, true) }

// CountTokens implements judge.Meter.
func (m *meter) CountTokens(model string, input, output int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tokens, m.cost = m.tokens+input+output, m.cost+m.prices[model].Of(input, 0, output)
	m.saveLocked()
}

func (m *meter) admit(ctx context.Context, byJudge bool) error {
	if err := m.spent(); err != nil {
		return err
	}
	if wait := m.turn(); wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	err := m.spentLocked()
	if err != nil {
		return err
	}
	if m.calls++; byJudge {
		m.judged++
	} else if m.calls-m.judged == 1 && m.firstCall != nil {
		close(m.firstCall)
	}
	m.saveLocked()
	return nil
}

// CountsTokens implements proxy.Meter.
func (m *meter) CountsTokens() bool { return m.MaxTokens > 0 || m.MaxCost > 0 }

// rate is this shard's share of --rate.
func (m *meter) rate() float64 { return m.Rate / float64(max(m.Shards, 1)) }

// turn takes the next moment that --rate allows, and returns how long that is from now.
func (m *meter) turn() time.Duration {
	if m.Rate == 0 {
		return 0
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	wait := max(time.Until(m.next), 0)
	m.next = time.Now().Add(wait + m.gap())
	return wait
}

func (m *meter) gap() time.Duration { return time.Duration(float64(time.Second) / m.rate()) }

func (m *meter) saveLocked() {
	if m.store != nil {
		_ = m.store.NoteSpent(store.Spent{Calls: m.calls, Tokens: m.tokens, Cost: m.cost}) // a full disk stops the run at its next trial
	}
}

// restore makes limits hold for the whole of a resumed run.
func (m *meter) restore(folder *store.Run, atLastEnd store.Spent) {
	spent := folder.Spent()
	m.store, m.calls, m.tokens = folder, max(spent.Calls, atLastEnd.Calls), max(spent.Tokens, atLastEnd.Tokens)
	m.cost = max(spent.Cost, atLastEnd.Cost)
	if m.Rate > 0 && m.calls > 0 {
		m.next = time.Now().Add(m.gap()) // the last call may have been a moment ago
	}
}

// settle writes what was spent into the manifest, and reports whether a limit rested on estimates.
func (m *meter) settle(into *plan.Manifest) (estimated bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	into.SpentCalls, into.SpentTokens, into.SpentCost = m.calls, m.tokens, m.cost
	into.Models = slices.Compact(slices.Sorted(slices.Values(append(into.Models, m.models...))))
	return m.CountsTokens() && m.uncounted > 0
}

// recall notes the models of a stored trial, which a killed run did not get to write down.
func (m *meter) recall(calls []*traces.Call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, call := range calls {
		m.sawLocked(call.Model)
	}
}

func (m *meter) sawLocked(model string) {
	if model != "" && !slices.Contains(m.models, model) {
		m.models = append(m.models, model)
	}
}

// Done implements proxy.Meter. A 429 halves the trials at once, and each good reply wins a little back.
func (m *meter) Done(call *traces.Call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	input, output, estimated := call.Tokens() // a limit that never bites would be no limit
	if estimated {
		m.uncounted++
	}
	price, known := m.prices[call.Model]
	if !known && m.MaxCost > 0 {
		m.unpriced = unpriced(call.Model)
	}
	m.tokens, m.cost = m.tokens+input+output, m.cost+price.Of(input, call.CachedTokens, output)
	m.sawLocked(call.Model)
	switch {
	case call.Reply.Status == http.StatusTooManyRequests && call.Start.After(m.backedOff):
		m.allowed, m.backedOff = max(m.allowed/2, 1), time.Now()
	case call.Error == "":
		m.allowed = min(m.allowed+1/(4*m.allowed), float64(m.jobs))
	}
	m.saveLocked()
}

// spent returns an error once a limit has been reached.
func (m *meter) spent() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.spentLocked()
}

func (m *meter) spentLocked() error {
	shards := max(m.Shards, 1)
	return cmp.Or(m.unpriced, reached("--max-calls", m.calls, m.MaxCalls, shards),
		reached("--max-tokens", m.tokens, m.MaxTokens, shards), reached("--max-cost", m.cost, m.MaxCost, float64(shards)))
}

// reached holds a shard to its share of a limit, so that the shards together keep to it.
func reached[T int | float64](flag string, spent, limit, shards T) error {
	switch {
	case limit == 0 || spent < limit/shards:
		return nil
	case shards > 1:
		return fmt.Errorf("the shard reached its share, %v, of %s %v", limit/shards, flag, limit)
	}
	return fmt.Errorf("the run reached %s %v", flag, limit)
}

func (m *meter) sawCall() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.calls > m.judged
}

// halveJobs does so for the rest of the run, and returns how many are left.
func (m *meter) halveJobs() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.jobs = max(m.jobs/2, 1)
	m.allowed = min(m.allowed, float64(m.jobs))
	return m.jobs
}

func (m *meter) width() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return int(m.allowed)
}
