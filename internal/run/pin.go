package run

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/store"
)

// Resume opens the run in RunDir for more trials, and returns its manifest.
func (r *Live) Resume() (_ plan.Manifest, err error) {
	r.store, err = store.Resume(r.RunDir, &r.manifest)
	return r.manifest, err
}

// Pin writes the manifest, or checks that a resumed run is still about the same thing.
func (r *Live) Pin(now plan.Manifest) (err error) {
	if r.store == nil {
		r.manifest = now
		if r.RunDir != "" {
			r.store, err = store.Create(r.RunDir, now)
			r.meter.store = r.store
		}
		return err
	}
	m := &r.manifest
	// The stored text may hold what is only now known to be a credential.
	m.Config = config.Redact(m.Config, r.redactor.Credentials, r.redactor.Credentials)
	m.Command = r.redactor.Credentials(m.Command)
	changed := m.Conflicts(now)
	if m.Settings.Shard != now.Settings.Shard {
		changed = append(changed, "--shard")
	}
	if now.Settings.StopEarly && !m.Settings.SameGate(now.Settings) {
		changed = append(changed, "the threshold or confidence of --stop-early")
	}
	if len(changed) > 0 {
		return fmt.Errorf("cannot resume %s, because this changed since it started: %s. Undo the change, or start a new run",
			r.RunDir, strings.Join(changed, "; "))
	}
	if m.GitCommit != now.GitCommit {
		r.remark("the run was resumed at another git commit (%.12s, then %.12s)", m.GitCommit, now.GitCommit)
	}
	if m.Stopped == "" {
		r.endedBefore = m.Ended
	}
	m.Settings, m.Ended, m.Stopped = now.Settings, time.Time{}, ""
	r.meter.restore(r.store, store.Spent{Calls: m.SpentCalls, Tokens: m.SpentTokens, Cost: m.SpentCost})
	r.resumed = true
	return r.store.WriteManifest(m)
}

// remark adds a note to the manifest, and so to every report of the run. Once trials run, call it with the lock held.
func (r *Live) remark(format string, args ...any) {
	note := r.redactor.Text(fmt.Sprintf(format, args...)) // it can quote a workflow
	if !slices.Contains(r.manifest.Notes, note) {
		r.manifest.Notes = append(r.manifest.Notes, note)
		r.Note("%s", note)
	}
}

// finish records how the run ended.
func (r *Live) finish(planned, done int) (Account, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	m := &r.manifest
	for _, name := range m.RecheckCode(r.scorer.Config) {
		r.remark("%s changed during the run; if it is part of the workflow, the trials are of two versions", name)
	}
	for _, doubt := range r.reference().Doubts() {
		r.remark("%s", doubt)
	}
	if r.limits() != "" && r.mayCallNoModel && !r.meter.sawCall() {
		r.remark("no model call passed through fumble, so %s held nothing back", r.limits())
	}
	if estimated := r.meter.settle(m); estimated {
		r.remark("some replies gave no token count, so the limit took four bytes of text for a token")
	}
	if done == planned && (m.Stopped == plan.StoppedDecided || m.Stopped == plan.StoppedFailing) {
		m.Stopped = ""
	}
	m.Ended = time.Now().UTC()
	if !r.endedBefore.IsZero() && !r.ranAny.Load() {
		m.Ended = r.endedBefore
		r.Note("nothing was run: %s had ended at %s UTC. For a new result, start a run in a new folder", r.RunDir, m.Ended.Format(time.DateTime))
	}
	a := Account{Runs: []plan.Manifest{*m}, Planned: planned, Done: done, Retried: int(r.retried.Load()), Stopped: m.Stopped, Warnings: slices.Clone(m.Notes)}
	a.Runs[0].Dir, a.Runs[0].Upstreams, a.GaveUp = r.RunDir, r.upstreams(), m.Stopped == plan.StoppedFailing
	a.Runs[0].Warm = r.warm
	if !r.meter.sawCall() {
		a.Runs[0].Hint = r.hint()
	}
	if m.Stopped == plan.StoppedLimit {
		a.Limit = r.meter.spent()
	}
	if r.store == nil {
		return a, nil
	}
	return a, r.store.WriteManifest(m)
}
