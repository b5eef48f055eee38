package profiler

import (
	"maps"
	"slices"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/stats"
)

// A count is n observations: yes are positive, and the undecided could be.
type count struct{ yes, undecided, n int }

func (c *count) add(other count) {
	c.yes, c.undecided, c.n = c.yes+other.yes, c.undecided+other.undecided, c.n+other.n
}

// any returns one observation, which is positive if any of these is.
func (c count) any() count {
	yes := min(c.yes, 1)
	return count{yes: yes, undecided: min(c.undecided, 1-yes), n: min(c.n, 1)}
}

// one returns a single observation, which is positive if the verdict is the given one.
func one(verdict, positive contract.Verdict) count {
	switch verdict {
	case positive:
		return count{yes: 1, n: 1}
	case contract.Undecided:
		return count{undecided: 1, n: 1}
	}
	return count{n: 1}
}

// A tally gathers counts by cluster. Trials of one shape take the room of one.
type tally struct {
	count
	shapes map[count]int    // trials, each a cluster of its own
	named  map[string]count // cases
	// ofTrial has, by a trial's number, its place from 1 in kinds. Four bytes a trial let two runs be paired.
	ofTrial []uint32
	kinds   []count
}

// A unit is what observations are correlated within: a case if it has a name, and else the trial.
type unit struct {
	name string
	// trial is 0 where no other run could have the same one.
	trial int
}

// addPaired is add for a figure that is compared between runs.
func (t *tally) addPaired(in unit, c count) {
	t.add(in.name, c)
	if in.name != "" || in.trial == 0 {
		return
	}
	if !slices.Contains(t.kinds, c) {
		t.kinds = append(t.kinds, c)
	}
	t.ofTrial = append(t.ofTrial, make([]uint32, max(in.trial+1-len(t.ofTrial), 0))...)
	t.ofTrial[in.trial] = uint32(slices.Index(t.kinds, c) + 1)
}

// beside returns each cluster's counts in both tallies.
func (t tally) beside(other tally) (both [][2]count) {
	of := func(t tally, trial int) count {
		if trial >= len(t.ofTrial) || t.ofTrial[trial] == 0 {
			return count{}
		}
		return t.kinds[t.ofTrial[trial]-1]
	}
	for trial := range max(len(t.ofTrial), len(other.ofTrial)) {
		both = append(both, [2]count{of(t, trial), of(other, trial)})
	}
	names := slices.Concat(sortedKeys(t.named), sortedKeys(other.named))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		both = append(both, [2]count{t.named[name], other.named[name]})
	}
	return both
}

// add takes all of one trial's observations. An empty cluster name means the trial itself.
func (t *tally) add(cluster string, c count) {
	if c.n == 0 {
		return
	}
	if t.shapes == nil {
		t.shapes, t.named = map[count]int{}, map[string]count{}
	}
	t.count.add(c)
	if cluster == "" {
		t.shapes[c]++
		return
	}
	sum := t.named[cluster]
	sum.add(c)
	t.named[cluster] = sum
}

func (t tally) clone() tally {
	shapes, named := map[count]int{}, map[string]count{}
	maps.Copy(shapes, t.shapes)
	maps.Copy(named, t.named)
	return tally{count: t.count, shapes: shapes, named: named}
}

// extend adds more observations to each of some trials of a clone, which had those that were seen.
func (t *tally) extend(cluster string, seen, more count, trials int) {
	if trials == 0 {
		return
	}
	all := count{undecided: more.undecided * trials, n: more.n * trials}
	if cluster != "" {
		t.add(cluster, all)
		return
	}
	t.count.add(all)
	if t.shapes[seen] -= trials; t.shapes[seen] <= 0 {
		delete(t.shapes, seen)
	}
	seen.add(more)
	t.shapes[seen] += trials
}

// samples returns the clusters with doubt counted as negative, and as positive.
func (t tally) samples() (least, most stats.Sample) {
	least, most = stats.Sample{}, stats.Sample{}
	add := func(c count, times int) {
		least[stats.Cluster{K: c.yes, N: c.n}] += times
		most[stats.Cluster{K: c.yes + c.undecided, N: c.n}] += times
	}
	for shape, times := range t.shapes {
		add(shape, times)
	}
	for _, c := range t.named {
		add(c, 1)
	}
	return least, most
}

func (t tally) clusters() int {
	n := len(t.named)
	for _, times := range t.shapes {
		n += times
	}
	return n
}

func (t tally) decided() bool { return t.undecided < t.n }

// interval widens with doubt: its lower end ignores the undecided, and its upper end counts them.
func (t tally) interval(method func(k, n, confidence float64) stats.Interval, confidence float64) stats.Interval {
	least, most := t.samples()
	k, n := least.Effective()
	low := method(k, n, confidence)
	k, n = most.Effective()
	return stats.Interval{low.Lo(), max(low.Hi(), method(k, n, confidence).Hi())}
}

func (t tally) loss(confidence float64) Loss {
	least, _ := t.samples()
	loss := Loss{Handoffs: t.n, Lost: t.yes, Undecided: t.undecided}
	_, loss.EffectiveN = least.Effective()
	if t.decided() {
		loss.LossRate, loss.LossRateMax = ratio(t.yes, t.n), ratio(t.yes+t.undecided, t.n)
		loss.Wilson, loss.ClopperPearson = new(t.interval(stats.Wilson, confidence)), new(t.interval(stats.ClopperPearson, confidence))
	}
	return loss
}

func (t tally) share(confidence float64) Share {
	s := Share{Count: t.yes, N: t.n}
	if t.decided() {
		s.Rate, s.Interval = ratio(t.yes, t.n), new(t.interval(stats.ClopperPearson, confidence))
	}
	return s
}

func ratio(k, n int) *float64 { return new(float64(k) / float64(n)) }

// maxReasons bounds a table of reasons, which a judge may word differently each time.
const maxReasons = 20

func countReason(reasons *map[string]int, reason string) {
	if _, known := (*reasons)[reason]; !known && len(*reasons) >= maxReasons {
		reason = "other reasons"
	}
	increment(reasons, reason)
}

func increment[K comparable](counts *map[K]int, key K) {
	if *counts == nil {
		*counts = map[K]int{}
	}
	(*counts)[key]++
}
