package profiler

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/fumbleprof/fumble/internal/store"
)

// openRuns opens the shards of one run, in order. A folder of runs stands for all that it holds.
func openRuns(dirs []string) (runs []*store.Run, manifests []Manifest, err error) {
	if len(dirs) == 0 {
		return nil, nil, fmt.Errorf("no run was named")
	}
	var shards []string
	for _, dir := range dirs {
		shards = append(shards, store.Expand(dir)...)
	}
	for _, dir := range shards {
		var m Manifest
		run, err := store.Open(dir, &m)
		if err != nil {
			return runs, nil, err
		}
		m.Dir = dir
		at, repeated := slices.BinarySearchFunc(manifests, m, func(a, b Manifest) int { return a.Settings.Shard - b.Settings.Shard })
		runs, manifests = slices.Insert(runs, at, run), slices.Insert(manifests, at, m)
		first, last := (&plan{Settings: m.Settings}).numbers()
		if numbers := run.Numbers(); len(numbers) > 0 && (numbers[0] < first || numbers[len(numbers)-1] > last) {
			return runs, nil, fmt.Errorf("%s holds trials outside its own, %d to %d; keep each shard in its folder, and name them all", dir, first, last)
		}
		if len(manifests) == 1 {
			continue
		}
		other := manifests[oneIf(at == 0)]
		changed := splitting(differences(other, m))
		if a, b := other.GitCommit, m.GitCommit; a != b && a != "" && b != "" {
			changed = append(changed, "the git commit")
		}
		if a, b := other.Settings, m.Settings; !sameGate(a, b) || !reflect.DeepEqual(a.MinDetection, b.MinDetection) {
			changed = append(changed, "the thresholds or confidence")
		}
		switch {
		case len(changed) > 0:
			return runs, nil, fmt.Errorf("%s and %s are not shards of one run. They differ in: %s. To compare two runs, use `fumble compare`", other.Dir, dir, strings.Join(changed, "; "))
		case repeated && m.Settings.Shards == 0:
			return runs, nil, fmt.Errorf("%s and %s repeat the same trials; only the shards of one run can be merged", other.Dir, dir)
		case repeated:
			return runs, nil, fmt.Errorf("shard %d/%d is repeated, in %s and %s; name it once", m.Settings.Shard, m.Settings.Shards, manifests[at+1].Dir, dir)
		}
	}
	return runs, manifests, nil
}

func describeRuns(r *Report, runs []*store.Run, manifests []Manifest) {
	settings := manifests[0].Settings
	r.Runs, r.Trials.Planned = manifests, settings.Trials
	for i, m := range manifests {
		r.Stopped = cmp.Or(r.Stopped, m.Stopped)
		r.Trials.Retried += len(runs[i].Retried)
		for _, note := range m.Notes {
			if !slices.Contains(r.Warnings, note) {
				r.Warnings = append(r.Warnings, note)
			}
		}
		if was := manifests[0]; !slices.Equal(was.Models, m.Models) && len(was.Models) > 0 && len(m.Models) > 0 {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s and %s saw different models (%s, and %s)", was.Dir, m.Dir, strings.Join(was.Models, " "), strings.Join(m.Models, " ")))
		}
		if m.Ended.IsZero() {
			r.Warnings = append(r.Warnings, m.Dir+" is still running or was killed, so trials or their twins may be missing")
		}
		if damaged := runs[i].Damaged; len(damaged) > 0 {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s: %d lines of trials.jsonl are damaged and were skipped, first line %d; if trials are missing, --resume runs them again", m.Dir, len(damaged), damaged[0]))
		}
	}
	var missing []string
	for shard := 1; shard <= settings.Shards; shard++ {
		if !slices.ContainsFunc(manifests, func(m Manifest) bool { return m.Settings.Shard == shard }) {
			missing = append(missing, strconv.Itoa(shard)+"/"+strconv.Itoa(settings.Shards))
		}
	}
	if missing != nil {
		r.Warnings = append(r.Warnings, "missing shards: "+strings.Join(missing, ", "))
	}
}
