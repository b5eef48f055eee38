package profiler

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/fumbleprof/fumble/traces"
)

// A meter holds a run to its limits on model use, and to as many trials at once as the upstream will take.
type meter struct {
	Settings
	jobs int

	mu            sync.Mutex
	calls, tokens int
	uncounted     int // replies that gave no token count
	models        []string
	next          time.Time // when --rate allows another call
	allowed       float64   // trials at once, after backing off
	backedOff     time.Time
}

// Admit implements proxy.Meter.
func (m *meter) Admit(ctx context.Context) error {
	m.mu.Lock()
	err := m.spentLocked()
	var wait time.Duration
	if err == nil {
		m.calls++
		if m.Rate > 0 {
			wait = max(time.Until(m.next), 0)
			m.next = time.Now().Add(wait + time.Duration(float64(time.Second)/m.Rate))
		}
	}
	m.mu.Unlock()
	if wait == 0 {
		return err
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Done implements proxy.Meter. A 429 halves the trials at once, and each good reply wins a little back.
func (m *meter) Done(call *traces.Call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tokens += call.InputTokens + call.OutputTokens
	if call.Model != "" && !slices.Contains(m.models, call.Model) {
		m.models = append(m.models, call.Model)
	}
	switch {
	case call.Reply.Status == http.StatusTooManyRequests && call.Start.After(m.backedOff):
		m.allowed, m.backedOff = max(m.allowed/2, 1), time.Now()
	case call.Error == "":
		m.allowed = min(m.allowed+1/(4*m.allowed), float64(m.jobs))
		if call.InputTokens+call.OutputTokens == 0 {
			// Streams often omit usage, and a limit that never bites would be no limit.
			m.uncounted++
			m.tokens += estimateTokens(call)
		}
	}
}

func estimateTokens(call *traces.Call) int {
	bytes := 0
	for _, m := range slices.Concat(call.Context, call.Output) {
		for _, p := range m.Parts {
			bytes += len(p.Text)
		}
	}
	return (bytes + 3) / 4
}

// spent returns an error once a limit has been reached.
func (m *meter) spent() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.spentLocked()
}

func (m *meter) spentLocked() error {
	switch {
	case m.MaxCalls > 0 && m.calls >= m.MaxCalls:
		return fmt.Errorf("the run reached --max-calls %d", m.MaxCalls)
	case m.MaxTokens > 0 && m.tokens >= m.MaxTokens:
		return fmt.Errorf("the run reached --max-tokens %d", m.MaxTokens)
	}
	return nil
}

func (m *meter) width() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return int(m.allowed)
}
