package profiler

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
)

// DefaultMargin is the rise in loss, or the fall in detection or success, that a regression must be shown to exceed.
const DefaultMargin = 0.02

// A Comparison is how a new run differs from a base.
type Comparison struct {
	Format     string  `json:"format"`
	Version    int     `json:"version"`
	Base       string  `json:"base"`
	New        string  `json:"new"`
	Confidence float64 `json:"confidence"`
	Margin     float64 `json:"margin"`
	// Paired says that the runs had the same seeds and cases, which narrows the intervals.
	Paired bool `json:"paired"`
	// Verdict is Fail if loss, detection or success regressed, Inconclusive if undecided or failed
	// trials may hide a regression, and Unmeasured if no edge could be compared.
	Verdict Verdict      `json:"verdict"`
	Edges   []EdgeChange `json:"edges"`
	Success *Change      `json:"success,omitempty"`
	// Differences lists what the two manifests disagree on.
	Differences []string `json:"differences"`
	Warnings    []string `json:"warnings"`
}

// An EdgeChange is the change in one edge's loss rate.
type EdgeChange struct {
	Edge string `json:"edge"`
	Change
	Items []ItemChange `json:"items"`
}

// An ItemChange compares one item. Detection is compared only here, since an edge's share depends on which items were injected.
type ItemChange struct {
	Item      string `json:"item"`
	Loss      Change `json:"loss"`
	Detection Change `json:"detection"`
}

// Compare returns how next differs from base, at next's confidence. A figure has
// regressed only if the whole interval of its change lies beyond the margin.
func Compare(base, next *Report, margin float64) (*Comparison, error) {
	for _, r := range []*Report{base, next} {
		if err := fixedLength(r); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(countsAlike(base, endsAtEdges(next)), countsAlike(next, endsAtEdges(base))); err != nil {
		return nil, err
	}
	return compareRuns(base, next, margin, next.Confidence), nil
}

func endsAtEdges(r *Report) bool { return len(r.Runs) > 0 && r.Runs[0].Settings.UntilEdge }

// countsAlike refuses to set all of an edge's handoffs against a run that has only the first of each trial.
func countsAlike(r *Report, otherEndsAtEdges bool) error {
	if i := slices.IndexFunc(r.Edges, func(e EdgeReport) bool { return e.PerTrial != nil && len(e.Items) > 0 }); i >= 0 && otherEndsAtEdges {
		return usagef("%s repeats in %s, and a run with --until-edge has only its first handoffs; give that flag to both runs or neither", r.Edges[i].Edge, runName(r))
	}
	return nil
}

func compareRuns(base, next *Report, margin, confidence float64) *Comparison {
	c := compare(base, next, margin, confidence)
	for _, r := range []*Report{base, next} {
		c.warn(r.Trials.Observed < r.Trials.Planned, "%s has only %d of its %d trials", runName(r), r.Trials.Observed, r.Trials.Planned)
		c.warn(len(r.Variants) > 1, "%s is compared by its first variant, %s; --variant names another", runName(r), r.Variant)
	}
	return c
}

func compare(base, next *Report, margin, confidence float64) *Comparison {
	c := &Comparison{
		Format: "fumble-comparison", Version: 1, Base: runName(base), New: runName(next), Confidence: confidence, Margin: margin,
		Edges: []EdgeChange{}, Differences: []string{}, Warnings: []string{},
	}
	if len(base.Runs) > 0 && len(next.Runs) > 0 {
		was, now := base.Runs[0], next.Runs[0]
		c.Differences = append(c.Differences, was.Differences(now)...)
		c.warn(was.CasesDigest != now.CasesDigest, "the runs had different cases, so a difference may come from those")
		c.Paired = was.CasesDigest == now.CasesDigest && was.Settings.Seed == now.Settings.Seed && base.Cluster == next.Cluster
	}
	var edges []string
	for _, e := range slices.Concat(next.Edges, base.Edges) {
		if len(e.Items) > 0 && !slices.Contains(edges, e.Edge) {
			edges = append(edges, e.Edge)
		}
	}
	// Any one edge can fail the run, so they share the chance of a false alarm. So do the items' detection shares.
	injected := 0
	for _, e := range next.Edges {
		for _, it := range e.Items {
			injected += oneIf(it.Detection != nil)
		}
	}
	among := func(tests int) contrast { return contrast{c.Paired, margin, shared(confidence, tests)} }
	for _, edge := range edges {
		c.addEdge(base, next, edge, among(len(edges)), among(injected))
	}
	if was, now := base.Success, next.Success; was != nil && now != nil && !was.meansTheSame(now) {
		c.warn(true, "success is defined otherwise in each run, and is not compared")
	} else if was != nil && now != nil {
		c.Success = new(among(1).change(base.Success.measured(), next.Success.measured(), fall))
		c.Verdict = worse(c.Verdict, c.Success.outcome())
	}
	if !slices.ContainsFunc(c.Edges, func(e EdgeChange) bool { return e.Interval != nil }) {
		c.Verdict = worse(c.Verdict, Unmeasured)
	}
	return c
}

// notRun counts the trials that a run lacks. One that may stop early owes none.
func notRun(r *Report) int {
	if fixedLength(r) != nil {
		return 0
	}
	return r.Trials.Planned - r.Trials.Observed
}

func fixedLength(r *Report) error {
	if len(r.Runs) > 0 && r.Runs[0].Settings.StopEarly {
		return usagef("%s was run with --stop-early, so its rates lean toward its verdict; compare runs with a fixed number of trials", runName(r))
	}
	return nil
}

func runName(r *Report) string {
	switch len(r.Runs) {
	case 0:
		return "this run"
	case 1:
		return cmp.Or(r.Runs[0].Dir, "this run")
	}
	return fmt.Sprintf("%s (%d shards)", filepath.Dir(filepath.Clean(r.Runs[0].Dir)), len(r.Runs))
}

func findEdge(r *Report, name string) EdgeReport {
	if i := slices.IndexFunc(r.Edges, func(e EdgeReport) bool { return e.Edge == name }); i >= 0 {
		return r.Edges[i]
	}
	return EdgeReport{}
}

func (c *Comparison) warn(when bool, format string, args ...any) {
	if when {
		c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
	}
}

func (c *Comparison) addEdge(base, next *Report, edge string, loss, detection contrast) {
	was, now := findEdge(base, edge), findEdge(next, edge)
	e := EdgeChange{Edge: edge, Change: loss.change(was.measured(), now.measured(), rise), Items: []ItemChange{}}
	switch {
	case was.LossRate != nil && now.LossRate == nil && len(now.Items) > 0:
		e.Verdict, c.Verdict = notCompared, worse(c.Verdict, Inconclusive)
		c.warn(true, "%s has a loss rate in the base, and none in the new run", edge)
	case e.Interval == nil:
		c.warn(true, "%s has a loss rate in only one of the runs, or in neither", edge)
	case !sameContract(was, now):
		e.Verdict, e.Difference, e.Interval = notCompared, nil, nil
		c.warn(true, "%s has another contract in each run; score both under one with --config", edge)
	case e.Verdict != regression && neverChecked(was, now):
		e.Verdict = string(Inconclusive)
	}
	c.Verdict = worse(c.Verdict, e.outcome())
	if e.Interval != nil {
		unknown := now.Unaccounted + notRun(next)
		c.warn(now.Undecided > 0, "%s: %d undecided handoffs count against the new run", edge, now.Undecided)
		c.warn(unknown > 0, "%s: %d trials that are unaccounted for or were not run count against the new run", edge, unknown)
		c.warn(neverChecked(was, now), "%s: the new run never checked an item that the base did", edge)
		c.warn(now.NotReached*base.Trials.Observed > was.NotReached*next.Trials.Observed,
			"%s: %d of the new run's %d trials never reached it, against %d of %d", edge, now.NotReached, next.Trials.Observed, was.NotReached, base.Trials.Observed)
	}
	for _, item := range now.Items {
		i := slices.IndexFunc(was.Items, item.sameAs)
		if i < 0 {
			continue
		}
		old, alone := was.Items[i], contrast{c.Paired, c.Margin, c.Confidence}
		ic := ItemChange{item.Item, alone.change(old.measured(was), item.measured(now), rise), Change{Verdict: notCompared}}
		if d, f := old.Detection, item.Detection; d != nil && f != nil && d.Fault == f.Fault && old.item.Noticed == item.item.Noticed {
			ic.Detection = detection.change(d.measured(was), f.measured(now), fall)
		}
		e.Items, c.Verdict = append(e.Items, ic), worse(c.Verdict, ic.Detection.outcome())
	}
	c.Edges = append(c.Edges, e)
}

func (e EdgeReport) measured() measure {
	return e.measure.or(count{e.Lost, e.Undecided, e.Handoffs}, e.Unaccounted, e.EffectiveN)
}

// measured takes the handoffs of an item that was read from JSON to be as correlated as its edge's.
func (it ItemReport) measured(e EdgeReport) measure {
	return it.measure.or(count{it.Missing, it.Undecided, it.Handoffs}, 0, float64(it.Handoffs)*e.EffectiveN/float64(max(e.Handoffs, 1)))
}

func (d *Detection) measured(e EdgeReport) measure {
	return d.measure.or(count{d.Noticed, d.Outcomes[Undecided], d.Injected}, 0, min(float64(d.Injected), e.EffectiveN))
}

func (s *Success) measured() measure {
	return s.measure.or(count{s.Count, s.Undecided, s.N}, 0, float64(s.N))
}

func sameContract(a, b EdgeReport) bool {
	return len(a.Items) == len(b.Items) && !slices.ContainsFunc(a.Items, func(it ItemReport) bool { return !slices.ContainsFunc(b.Items, it.sameAs) })
}

// sameAs reports whether two runs looked for the same thing under this name.
func (it ItemReport) sameAs(other ItemReport) bool {
	a, b := it.item, other.item
	if a.Name == "" || b.Name == "" { // read from JSON, which has only the claim
		return it.Item == other.Item && it.Claim == other.Claim
	}
	a.Noticed, b.Noticed = "", ""
	if a.HasRule() {
		a.Claim, b.Claim = "", "" // it only describes the rule
	}
	return reflect.DeepEqual(a, b)
}

func neverChecked(was, now EdgeReport) bool {
	return slices.ContainsFunc(now.Items, func(it ItemReport) bool {
		return it.Handoffs == 0 && slices.ContainsFunc(was.Items, func(old ItemReport) bool { return old.Item == it.Item && old.Handoffs > 0 })
	})
}
