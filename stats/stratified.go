package stats

import "math"

// A Stratum is the Size cases that a judge gave one verdict. N of them were
// drawn at random and labelled, and K of those are truly positive.
type Stratum struct{ Size, K, N float64 }

// Stratified returns the true rate over all strata, free of the judge's error. The interval
// allows for the labels being a sample, and for the strata's sizes being one too.
// A stratum with no labels counts as one half, and could be anything.
func Stratified(strata []Stratum, confidence float64) (float64, Interval) {
	if len(strata) == 0 {
		return 0.5, Interval{0, 1}
	}
	first, a := strata[0], 0.5
	if first.N > 0 {
		a = first.K / first.N
	}
	aRange := Wilson(first.K, first.N, confidence)
	total := 0.0
	for _, s := range strata {
		total += s.Size
	}
	if len(strata) == 1 || total == 0 {
		return a, aRange
	}
	// The other strata together stand as the second of two.
	b, bRange := Stratified(strata[1:], confidence)
	q, qRange := first.Size/total, Wilson(first.Size, total, confidence)
	e1, e2 := (a-b)*(qRange.Lo()-q), (a-b)*(qRange.Hi()-q)
	p := q*a + (1-q)*b
	below := math.Hypot(math.Hypot(q*(a-aRange.Lo()), (1-q)*(b-bRange.Lo())), min(e1, e2))
	above := math.Hypot(math.Hypot(q*(aRange.Hi()-a), (1-q)*(bRange.Hi()-b)), max(e1, e2))
	return p, Interval{max(p-below, 0), min(p+above, 1)}
}
