package profiler

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/store"
)

// resumed keeps a run's own settings, except those that were given. Any that must not change are caught by pin.
func resumed(own, given Settings) Settings {
	own.Trials, own.Seed, own.Scope, own.Fault = cmp.Or(given.Trials, own.Trials), cmp.Or(given.Seed, own.Seed), cmp.Or(given.Scope, own.Scope), cmp.Or(given.Fault, own.Fault)
	own.NoInject, own.NoReplay = own.NoInject || given.NoInject, own.NoReplay || given.NoReplay
	own.Guard, own.StopEarly = own.Guard || given.Guard, own.StopEarly || given.StopEarly
	own.Shard, own.Shards = cmp.Or(given.Shard, own.Shard), cmp.Or(given.Shards, own.Shards)
	own.MaxCalls, own.MaxTokens, own.Rate = cmp.Or(given.MaxCalls, own.MaxCalls), cmp.Or(given.MaxTokens, own.MaxTokens), cmp.Or(given.Rate, own.Rate)
	if given.Items != nil {
		own.Items = given.Items
	}
	return rejudged(own, given)
}

// pin writes the manifest, or checks that a resumed run is still about the same thing.
func (r *run) pin(now Manifest) (err error) {
	now.Config, now.Command = config.Redact(now.Config, r.redactor.Text, r.redactor.Credentials), r.redactor.Text(now.Command)
	if !r.Resume {
		if r.manifest = now; r.RunDir != "" {
			r.store, err = store.Create(r.RunDir, r.storable())
			r.meter.store = r.store
		}
		return err
	}
	changed := splitting(differences(r.manifest, now))
	if r.manifest.Settings.Shard != now.Settings.Shard {
		changed = append(changed, "--shard")
	}
	if now.Settings.StopEarly && !sameGate(r.manifest.Settings, now.Settings) {
		changed = append(changed, "the threshold or confidence of --stop-early")
	}
	if len(changed) > 0 {
		return fmt.Errorf("cannot resume %s, because this changed since it started: %s. Undo the change, or start a new run", r.RunDir, strings.Join(changed, "; "))
	}
	if was := r.manifest.GitCommit; was != now.GitCommit {
		r.remark(fmt.Sprintf("the run was resumed at another git commit (%.12s, then %.12s)", was, now.GitCommit))
	}
	r.manifest.Settings, r.manifest.Ended, r.manifest.Stopped = now.Settings, time.Time{}, ""
	r.restoreMeter()
	return r.store.WriteManifest(r.storable())
}

func splitting(all []difference) []string {
	var texts []string
	for _, d := range all {
		if d.splits {
			texts = append(texts, d.String())
		}
	}
	return texts
}

// recheckCode warns of code that changed during the run. Unless the command names the file, it
// may be the workflow's own output, which must not stand in the way of a resume or a merge.
func (r *run) recheckCode() {
	m := &r.manifest
	if len(m.Code) == 0 {
		return
	}
	for _, name := range changedFiles(m.Code, codeDigests(r.scorer.config)) {
		r.remark(name + " changed during the run; if it is part of the workflow, the trials are of two versions")
		if !strings.Contains(m.Command, path.Base(name)) {
			delete(m.Code, name)
		}
	}
}

// restoreMeter makes limits hold for the whole run.
func (r *run) restoreMeter() {
	m, spent := r.meter, r.store.Spent()
	m.store, m.calls, m.tokens = r.store, max(spent.Calls, r.manifest.SpentCalls), max(spent.Tokens, r.manifest.SpentTokens)
	if m.Rate > 0 && m.calls > 0 {
		m.next = time.Now().Add(m.gap()) // the last call may have been a moment ago
	}
}

// storable returns the manifest with its notes redacted, since they can quote a workflow.
func (r *run) storable() Manifest {
	m := r.manifest
	m.Notes = nil
	for _, note := range r.manifest.Notes {
		m.Notes = append(m.Notes, r.redactor.Text(note))
	}
	return m
}
