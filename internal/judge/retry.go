package judge

import (
	"context"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

const (
	attempts   = 5
	firstDelay = 250 * time.Millisecond
	// longestWait is the longest Retry-After that is waited for. Until a longer one has passed, nothing is sent.
	longestWait = 2 * time.Minute
	// After downAfter requests in a row have failed, none is sent for downFor. Otherwise a
	// dead server would cost every item of every trial its full round of retries.
	downAfter = 3
	downFor   = 30 * time.Second
)

// A pace decides when requests may be sent. All of a client's requests share it, since a rate limit is about all of them.
type pace struct {
	now   func() time.Time
	sleep func(context.Context, time.Duration)

	mu       sync.Mutex
	resume   time.Time // nothing is sent before this
	failures int       // in a row
	down     *failure  // what requests fail with until resume, if they are not to wait for it
}

// retry calls send until it works or is not worth repeating.
func (p *pace) retry(ctx context.Context, send func() (gjson.Result, *failure)) (gjson.Result, error) {
	for attempt := 1; ; attempt++ {
		if err := p.wait(ctx); err != nil {
			return gjson.Result{}, err
		}
		response, f := send()
		if f != nil && ctx.Err() != nil {
			return response, errStopped
		}
		last := f == nil || !f.passing || attempt == attempts || f.after > longestWait
		p.note(f, last)
		switch {
		case f == nil:
			return response, nil
		case last:
			return response, f
		case f.after == 0:
			delay := firstDelay << (attempt - 1)
			p.sleep(ctx, delay-rand.N(delay/4))
		}
	}
}

func (p *pace) wait(ctx context.Context) error {
	for ctx.Err() == nil {
		p.mu.Lock()
		left, down := p.resume.Sub(p.now()), p.down
		if left <= 0 {
			p.down = nil
		}
		p.mu.Unlock()
		switch {
		case left <= 0:
			return nil
		case down != nil:
			return down
		}
		p.sleep(ctx, left)
	}
	return errStopped
}

func (p *pace) note(f *failure, last bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if f == nil {
		p.failures = 0
		return
	}
	pause := f.after
	if last && f.general {
		if p.failures++; p.failures >= downAfter || f.after > longestWait {
			p.down, pause = f, max(pause, downFor)
		}
	}
	if resume := p.now().Add(pause); f.general && resume.After(p.resume) {
		p.resume = resume
	}
}

// retryAfter reads seconds or a date, and the milliseconds that OpenAI adds.
func retryAfter(h http.Header, now time.Time) time.Duration {
	const longest = float64(24 * time.Hour)
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil && ms > 0 {
		return time.Duration(min(ms*float64(time.Millisecond), longest))
	}
	if seconds, err := strconv.ParseFloat(h.Get("Retry-After"), 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds*float64(time.Second), longest))
	}
	if date, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return max(date.Sub(now), 0)
	}
	return 0
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
