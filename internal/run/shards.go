package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/store"
)

// Shards are the stored shards of one run, in order. A run that is whole has one.
type Shards []shard

type shard struct {
	*store.Run
	Manifest plan.Manifest
}

// Open opens the runs for reading. A folder of runs stands for all that it holds.
func Open(dirs []string) (all Shards, err error) {
	if len(dirs) == 0 {
		return nil, errors.New("no run was named")
	}
	defer func() {
		if err != nil {
			all.Close()
		}
	}()
	for _, named := range dirs {
		for _, dir := range store.Expand(named) {
			var s shard
			if s.Run, err = store.Open(dir, &s.Manifest); err != nil {
				return all, err
			}
			s.Manifest.Dir = dir
			err, all = all.admit(s), append(all, s)
			if err != nil {
				return all, err
			}
		}
	}
	slices.SortFunc(all, func(a, b shard) int { return a.Manifest.Settings.Shard - b.Manifest.Settings.Shard })
	return all, nil
}

// Close releases the shards.
func (all Shards) Close() {
	for _, s := range all {
		_ = s.Close() // it was only read
	}
}

// admit refuses a shard that is not a further one of the same run.
func (all Shards) admit(s shard) error {
	m, numbers := s.Manifest, s.Numbers()
	first, last := m.Settings.Numbers()
	if len(numbers) > 0 && (numbers[0] < first || numbers[len(numbers)-1] > last) {
		return fmt.Errorf("%s holds trials outside its own, %d to %d; keep each shard in its folder, and name them all", m.Dir, first, last)
	}
	if len(all) == 0 {
		return nil
	}
	other := all[0].Manifest
	changed := other.Conflicts(m)
	if a, b := other.GitCommit, m.GitCommit; a != b && a != "" && b != "" {
		changed = append(changed, "the git commit")
	}
	if !other.Settings.SameGate(m.Settings) {
		changed = append(changed, "the thresholds or confidence")
	}
	switch repeated := all.find(m.Settings.Shard); {
	case len(changed) > 0:
		return fmt.Errorf("%s and %s are not shards of one run. They differ in: %s. To compare two runs, use `fumble compare`",
			other.Dir, m.Dir, strings.Join(changed, "; "))
	case repeated < 0:
		return nil
	case m.Settings.Shards == 0:
		return fmt.Errorf("%s and %s repeat the same trials; only the shards of one run can be merged", other.Dir, m.Dir)
	default:
		return fmt.Errorf("shard %d/%d is repeated, in %s and %s; name it once", m.Settings.Shard, m.Settings.Shards, all[repeated].Dir, m.Dir)
	}
}

func (all Shards) find(number int) int {
	return slices.IndexFunc(all, func(s shard) bool { return s.Manifest.Settings.Shard == number })
}

// Has returns an error that says which trials there are, unless the shards have the one of that number.
func (all Shards) Has(number int) error {
	var numbers []int
	var dirs []string
	for _, s := range all {
		numbers, dirs = append(numbers, s.Numbers()...), append(dirs, s.Dir)
	}
	if len(numbers) == 0 || slices.Contains(numbers, number) {
		return nil
	}
	return fmt.Errorf("%s has no trial %d; it has %d, and the last is trial %d", strings.Join(dirs, " "), number, len(numbers), slices.Max(numbers))
}

// Account says how the run went, and what is amiss with its folders.
func (all Shards) Account() Account {
	first := all[0].Manifest
	a := Account{Planned: first.Settings.Trials}
	warn := func(when bool, format string, args ...any) {
		if warning := fmt.Sprintf(format, args...); when && !slices.Contains(a.Warnings, warning) {
			a.Warnings = append(a.Warnings, warning)
		}
	}
	for _, s := range all {
		m := s.Manifest
		a.Runs, a.Stopped, a.Retried = append(a.Runs, m), cmp.Or(a.Stopped, m.Stopped), a.Retried+len(s.Retried)
		for _, note := range m.Notes {
			warn(true, "%s", note)
		}
		warn(len(first.Models) > 0 && len(m.Models) > 0 && !slices.Equal(first.Models, m.Models),
			"%s and %s saw different models (%s, and %s)", first.Dir, m.Dir, strings.Join(first.Models, " "), strings.Join(m.Models, " "))
		warn(m.Ended.IsZero(), "%s is still running or was killed, so trials or their twins may be missing", m.Dir)
		warn(s.Damaged != nil, "%s: %d lines of trials.jsonl are damaged and were skipped, first line %d; "+
			"if trials are missing, --resume runs them again", m.Dir, len(s.Damaged), cmp.Or(s.Damaged...))
	}
	var missing []string
	for number := 1; number <= first.Settings.Shards; number++ {
		if all.find(number) < 0 {
			missing = append(missing, fmt.Sprintf("%d/%d", number, first.Settings.Shards))
		}
	}
	warn(missing != nil, "missing shards: %s", strings.Join(missing, ", "))
	return a
}
