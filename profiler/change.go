package profiler

import (
	"github.com/fumbleprof/fumble/stats"
)

// A Change is the difference between two rates, new less base. Its interval is Newcombe's, and holds however the doubt on either side falls.
type Change struct {
	Base       *float64        `json:"base"`
	BaseN      int             `json:"base_n"`
	New        *float64        `json:"new"`
	NewN       int             `json:"new_n"`
	Difference *float64        `json:"difference"`
	Interval   *stats.Interval `json:"interval"`
	// Verdict is "regression", "inconclusive", "improved", "within margin", "no regression shown" or "not compared".
	Verdict string `json:"verdict"`
}

const (
	regression  = "regression"
	improved    = "improved"
	notCompared = "not compared"
)

// A measure is what a comparison needs of one rate. The zero value is that of a report that was read from JSON.
type measure struct {
	count
	// ends are the effective counts with all doubt read as negative, and as positive.
	ends [2]struct{ k, n float64 }
	// clusters is empty if they cannot be paired with another's.
	clusters tally
}

func (t tally) measure() measure {
	m := measure{count: t.count, clusters: t}
	least, most := t.samples()
	m.ends[0].k, m.ends[0].n = least.Effective()
	m.ends[1].k, m.ends[1].n = most.Effective()
	return m
}

// allowing widens the measure to a tally that also has what went unseen. That has no trial to pair by.
func (m measure) allowing(all tally) measure {
	if all.n > m.n {
		m.ends, m.clusters = all.measure().ends, tally{}
	}
	return m
}

// or returns the measure, or for a report that was read from JSON, one from its counts. Each unseen trial stands for one observation.
func (m measure) or(c count, unseen int, effective float64) measure {
	if m.n > 0 || c.n == 0 {
		return m
	}
	m.count = c
	for i, k := range []int{c.yes, c.yes + c.undecided + unseen} {
		m.ends[i].k, m.ends[i].n = effective*float64(k)/float64(c.n+unseen), effective
	}
	return m
}

func (m measure) rate() *float64 {
	if m.undecided == m.n {
		return nil
	}
	return ratio(m.yes, m.n)
}

// A contrast is how two runs' measures are set against each other.
type contrast struct {
	paired             bool
	margin, confidence float64
}

// interval is for next less base, each at one of its ends.
func (c contrast) interval(base, next measure, baseEnd, nextEnd int) stats.Interval {
	var clusters [][2]stats.Cluster
	if c.paired && base.clusters.n > 0 && next.clusters.n > 0 {
		for _, both := range base.clusters.beside(next.clusters) {
			b, n := both[0], both[1]
			clusters = append(clusters, [2]stats.Cluster{{K: b.yes + baseEnd*b.undecided, N: b.n}, {K: n.yes + nextEnd*n.undecided, N: n.n}})
		}
	}
	from, to := base.ends[baseEnd], next.ends[nextEnd]
	return stats.PairedNewcombe(to.k, to.n, from.k, from.n, stats.Correlation(clusters), c.confidence)
}

// The ways in which a rate can get worse.
const rise, fall = 1.0, -1.0

// change calls a regression only if the whole interval is worse than the margin.
func (c contrast) change(base, next measure, worse float64) Change {
	ch := Change{Base: base.rate(), BaseN: base.n, New: next.rate(), NewN: next.n, Verdict: notCompared}
	if ch.Base == nil || ch.New == nil {
		if ch.Base != nil && next.n > 0 {
			ch.Verdict = string(Inconclusive)
		}
		return ch
	}
	lowest, highest := c.interval(base, next, 1, 0), c.interval(base, next, 0, 1)
	ch.Difference, ch.Interval = new(*ch.New-*ch.Base), &stats.Interval{lowest.Lo(), highest.Hi()}
	// How much worse it is: at least, at least if all doubt falls badly, and at most.
	least, ifUnlucky, most := lowest.Lo(), highest.Lo(), highest.Hi()
	if worse == fall {
		least, ifUnlucky, most = -highest.Hi(), -lowest.Hi(), -lowest.Lo()
	}
	switch {
	case least > c.margin:
		ch.Verdict = regression
	case ifUnlucky > c.margin: // an outage must not pass, and must not be called a regression
		ch.Verdict = string(Inconclusive)
	case most < 0:
		ch.Verdict = improved
	case most < c.margin:
		ch.Verdict = "within margin"
	default:
		ch.Verdict = "no regression shown"
	}
	return ch
}

// outcome is what the change means for a gate.
func (ch Change) outcome() Verdict {
	switch ch.Verdict {
	case regression:
		return Fail
	case string(Inconclusive):
		return Inconclusive
	case notCompared:
		return ""
	}
	return Pass
}
