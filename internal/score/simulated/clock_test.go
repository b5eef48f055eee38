package simulated_test

import (
	"iter"
	"slices"
	"time"
)

// A clock runs coroutines one at a time, in virtual milliseconds. No two act at the same instant.
type clock struct {
	now     int
	waiting []*process
	running *process
}

type process struct {
	wake   int
	ready  func() bool
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	done   bool
}

func (c *clock) time() time.Time { return time.UnixMilli(1_900_000_000_000 + int64(c.now)) }

func (c *clock) start(work func()) *process {
	p := &process{wake: c.now}
	p.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
		p.yield = yield
		work()
		p.done = true
	})
	c.waiting = append(c.waiting, p)
	return p
}

func (c *clock) sleep(ms int) {
	c.running.wake = c.now + ms
	c.await(nil)
}

func (c *clock) await(ready func() bool) {
	c.running.ready = ready
	c.running.yield(struct{}{})
}

func (c *clock) run(work func()) {
	for c.start(work); len(c.waiting) > 0; {
		c.running = nil
		for _, p := range c.waiting {
			runnable := p.ready == nil || p.ready()
			if runnable && (c.running == nil || p.wake < c.running.wake) {
				c.running = p
			}
		}
		if c.running == nil {
			panic("the team is deadlocked")
		}
		c.now = max(c.now+1, c.running.wake)
		c.running.resume()
		c.waiting = slices.DeleteFunc(c.waiting, func(p *process) bool { return p.done })
	}
}
