package profiler

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/fumbleprof/fumble/stats"
)

// DefaultMargin is the rise in loss rate that a regression must be shown to exceed.
const DefaultMargin = 0.02

// A Comparison is how a new run differs from a base.
type Comparison struct {
	Format     string  `json:"format"`
	Version    int     `json:"version"`
	Base       string  `json:"base"`
	New        string  `json:"new"`
	Confidence float64 `json:"confidence"`
	Margin     float64 `json:"margin"`
	// Verdict is Fail if any edge regressed, Inconclusive if undecided or failed
	// trials may hide a regression, and Unmeasured if no edge could be compared.
	Verdict Verdict      `json:"verdict"`
	Edges   []EdgeChange `json:"edges"`
	// Differences lists what the two manifests disagree on.
	Differences []string `json:"differences"`
	Warnings    []string `json:"warnings"`
}

// A Change is the difference between two rates, new less base, with Newcombe's interval.
type Change struct {
	Base       *float64        `json:"base"`
	BaseN      int             `json:"base_n"`
	New        *float64        `json:"new"`
	NewN       int             `json:"new_n"`
	Difference *float64        `json:"difference"`
	Interval   *stats.Interval `json:"interval"`
}

// An EdgeChange is the change in one edge's loss rate. Undecided handoffs count
// in the new run's rate, and the interval holds however they fall.
type EdgeChange struct {
	Edge string `json:"edge"`
	Change
	// Verdict is "regression", "inconclusive", "improved", "within margin", "no regression shown" or "not compared".
	Verdict string       `json:"verdict"`
	Items   []ItemChange `json:"items"`
}

// An ItemChange compares one item. Detection is compared only here, since an edge's share depends on which items were injected.
type ItemChange struct {
	Item      string `json:"item"`
	Loss      Change `json:"loss"`
	Detection Change `json:"detection"`
}

const notCompared = "not compared"

// Compare returns how next differs from base, at next's confidence. An edge has
// regressed only if the whole interval of its rise lies above the margin.
func Compare(base, next *Report, margin float64) (*Comparison, error) {
	c := &Comparison{
		Format: "fumble-comparison", Version: 1, Base: runName(base), New: runName(next), Confidence: next.Confidence, Margin: margin,
		Edges: []EdgeChange{}, Differences: []string{}, Warnings: []string{},
	}
	for _, r := range []*Report{base, next} {
		if err := fixedLength(r); err != nil {
			return nil, err
		}
		c.warn(r.Trials.Observed < r.Trials.Planned, "%s has only %d of its %d trials", runName(r), r.Trials.Observed, r.Trials.Planned)
	}
	if len(base.Runs) > 0 && len(next.Runs) > 0 {
		c.Differences = append(c.Differences, base.Runs[0].Differences(next.Runs[0])...)
		c.warn(base.Runs[0].CasesDigest != next.Runs[0].CasesDigest, "the runs had different cases, so a difference may come from those")
	}
	var edges []string
	for _, e := range slices.Concat(next.Edges, base.Edges) {
		if len(e.Items) > 0 && !slices.Contains(edges, e.Edge) {
			edges = append(edges, e.Edge)
		}
	}
	// Any one edge can fail the run, so they share the chance of a false alarm.
	for _, edge := range edges {
		c.add(base, next, edge, shared(c.Confidence, len(edges)))
	}
	if !slices.ContainsFunc(c.Edges, func(e EdgeChange) bool { return e.Interval != nil }) {
		c.Verdict = Unmeasured
	}
	return c, nil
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

func (c *Comparison) add(base, next *Report, edge string, confidence float64) {
	was, now := findEdge(base, edge), findEdge(next, edge)
	wasLeast, wasWorst := sides(was)
	nowLeast, nowWorst := sides(now)
	e := EdgeChange{Edge: edge, Verdict: notCompared, Items: []ItemChange{}}
	e.Change = change(side{was.LossRate, was.Handoffs, was.EffectiveN}, side{now.LossRateMax, now.Handoffs, now.EffectiveN}, confidence)
	if e.Interval != nil {
		e.Interval = bracket(wasLeast, wasWorst, nowLeast, nowWorst, nowWorst, confidence).Interval
	}
	verdict := Pass
	switch {
	case was.LossRate != nil && now.LossRate == nil && len(now.Items) > 0:
		verdict = Inconclusive
		c.warn(true, "%s has a loss rate in the base, and none in the new run", edge)
	case e.Interval == nil:
		verdict = ""
		c.warn(true, "%s has a loss rate in only one of the runs, or in neither", edge)
	case !sameContract(was, now):
		verdict, e.Difference, e.Interval = "", nil, nil
		c.warn(true, "%s has another contract in each run; score both under one with --config", edge)
	case e.Interval.Lo() > c.Margin:
		e.Verdict, verdict = "regression", Fail
	case change(wasLeast, nowWorst, confidence).Interval.Lo() > c.Margin, neverChecked(was, now):
		// An outage must not pass, and must not be called a regression.
		e.Verdict, verdict = string(Inconclusive), Inconclusive
	case e.Interval.Hi() < 0:
		e.Verdict = "improved"
	case e.Interval.Hi() < c.Margin:
		e.Verdict = "within margin"
	default:
		e.Verdict = "no regression shown"
	}
	c.Verdict = worse(c.Verdict, verdict)
	if e.Interval != nil {
		unknown := now.Unaccounted + next.Trials.Planned - next.Trials.Observed
		c.warn(now.Undecided > 0, "%s: %d undecided handoffs count against the new run", edge, now.Undecided)
		c.warn(unknown > 0, "%s: %d trials that are unaccounted for or were not run count against the new run", edge, unknown)
		c.warn(neverChecked(was, now), "%s: the new run never checked an item that the base did", edge)
		c.warn(now.NotReached*base.Trials.Observed > was.NotReached*next.Trials.Observed,
			"%s: %d of the new run's %d trials never reached it, against %d of %d", edge, now.NotReached, next.Trials.Observed, was.NotReached, base.Trials.Observed)
	}
	sameFault := was.Detection != nil && now.Detection != nil && was.Detection.Fault == now.Detection.Fault
	for _, item := range now.Items {
		if i := slices.IndexFunc(was.Items, item.sameAs); i >= 0 {
			e.Items = append(e.Items, c.itemChange(was, now, was.Items[i], item, sameFault))
		}
	}
	c.Edges = append(c.Edges, e)
}

func (c *Comparison) itemChange(base, next EdgeReport, was, now ItemReport, sameFault bool) ItemChange {
	// An item's handoffs are taken to be as correlated as its edge's.
	loss := func(rate *float64, it ItemReport, e EdgeReport) side {
		return side{rate, it.Handoffs, float64(it.Handoffs) * e.EffectiveN / float64(max(e.Handoffs, 1))}
	}
	most := loss(now.LossRateMax, now, next)
	ic := ItemChange{Item: now.Item, Loss: bracket(loss(was.LossRate, was, base), loss(was.LossRateMax, was, base), loss(now.LossRate, now, next), most, most, c.Confidence)}
	sameMeasure := sameFault && was.item.Noticed == now.item.Noticed
	if d, e := was.Detection, now.Detection; sameMeasure && d != nil && e != nil {
		share := func(rate *float64, d *Detection, e EdgeReport) side {
			return side{rate, d.Injected, min(float64(d.Injected), e.EffectiveN)}
		}
		least := share(e.Share, e, next)
		ic.Detection = bracket(share(d.Share, d, base), share(d.ShareMax, d, base), least, least, share(e.ShareMax, e, next), c.Confidence)
	}
	return ic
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

// A side is one run's rate, from n observations that are worth effective independent ones.
type side struct {
	rate      *float64
	n         int
	effective float64
}

// sides returns a loss rate with all doubt as clean, and with all of it as lost.
func sides(e EdgeReport) (least, worst side) {
	loss := e.gated
	if loss.LossRate == nil && e.LossRate != nil { // read from JSON, where each unaccounted trial stands for one handoff
		n := float64(e.Handoffs + e.Unaccounted)
		least, most := float64(e.Lost)/n, float64(e.Lost+e.Undecided+e.Unaccounted)/n
		loss.LossRate, loss.LossRateMax, loss.EffectiveN = &least, &most, e.EffectiveN
	}
	return side{loss.LossRate, e.Handoffs, loss.EffectiveN}, side{loss.LossRateMax, e.Handoffs, loss.EffectiveN}
}

func neverChecked(was, now EdgeReport) bool {
	return slices.ContainsFunc(now.Items, func(it ItemReport) bool {
		return it.Handoffs == 0 && slices.ContainsFunc(was.Items, func(old ItemReport) bool { return old.Item == it.Item && old.Handoffs > 0 })
	})
}

// bracket returns the change from the base's least to shown, with an interval that holds however the doubt on either side falls.
func bracket(baseLeast, baseMost, nextLeast, shown, nextMost side, confidence float64) Change {
	c := change(baseLeast, shown, confidence)
	if c.Interval != nil {
		c.Interval = &stats.Interval{change(baseMost, nextLeast, confidence).Interval.Lo(), change(baseLeast, nextMost, confidence).Interval.Hi()}
	}
	return c
}

func change(base, next side, confidence float64) Change {
	c := Change{Base: base.rate, BaseN: base.n, New: next.rate, NewN: next.n}
	if base.rate != nil && next.rate != nil {
		c.Difference = new(*next.rate - *base.rate)
		c.Interval = new(stats.Newcombe(*next.rate*next.effective, next.effective, *base.rate*base.effective, base.effective, confidence))
	}
	return c
}
