package profiler

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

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
	if !r.Resume {
		r.manifest = now
		if r.RunDir != "" {
			r.store, err = store.Create(r.RunDir, r.storable())
		}
		return err
	}
	now.Config = r.redactor(nil).Secret(now.Config)
	now.Command = r.redactor(nil).Text(now.Command)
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
	return errors.Join(r.restoreMeter(), r.store.WriteManifest(r.storable()))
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

// restoreMeter makes limits hold for the whole run. After a kill, only the stored trials tell what was spent.
func (r *run) restoreMeter() error {
	m := r.meter
	for _, number := range r.store.Numbers() {
		for _, arm := range arms {
			t, err := r.store.Load(number, arm)
			if err != nil {
				return err
			}
			for i := 0; t != nil && i < len(t.Calls); i++ {
				if call := t.Calls[i]; !call.Replayed && call.Reply != nil {
					m.calls++
					m.Done(call)
				}
			}
		}
	}
	m.calls, m.tokens, m.allowed = max(m.calls, r.manifest.SpentCalls), max(m.tokens, r.manifest.SpentTokens), float64(m.jobs)
	return nil
}

// storable keeps credentials that were written into the config out of the folder.
func (r *run) storable() Manifest {
	r.manifest.Config, r.manifest.Command = r.redactor(nil).Secret(r.manifest.Config), r.redactor(nil).Text(r.manifest.Command)
	return r.manifest
}
