package stats

import (
	"iter"
	"math"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"
)

// A Power is the chance that n independent observations give some result.
type Power func(n int) float64

// WidthPower is that of a Clopper-Pearson interval no wider than width, at a true rate p.
func WidthPower(p, width, confidence float64) Power {
	return func(n int) float64 {
		return chance(n, p, func(k float64) bool {
			interval := ClopperPearson(k, float64(n), confidence)
			return interval.Hi()-interval.Lo() <= width
		})
	}
}

// GatePower is that of a Clopper-Pearson interval wholly on p's side of the threshold.
func GatePower(p, threshold, confidence float64) Power {
	return func(n int) float64 {
		return chance(n, p, func(k float64) bool {
			interval := ClopperPearson(k, float64(n), confidence)
			if p < threshold {
				return interval.Hi() <= threshold
			}
			return interval.Lo() > threshold
		})
	}
}

// DifferencePower is that of a Newcombe interval that shows p1 to be on its side of p0, with n observations of each.
func DifferencePower(p1, p0, confidence float64) Power {
	high, low := max(p1, p0), min(p1, p0)
	return func(n int) (power float64) {
		size := float64(n)
		for k, weight := range likely(n, low) {
			least := sort.Search(n+1, func(j int) bool { return Newcombe(float64(j), size, k, size, confidence).Lo() > 0 })
			power += weight * chance(n, high, func(j float64) bool { return j >= float64(least) })
		}
		return power
	}
}

// mostObservations is more than any run could pay for.
const mostObservations = 1 << 20

// Needs returns how many observations have the wanted power, or 0 if a million do not.
// Power climbs in a sawtooth, so a few more may have a little less.
func (power Power) Needs(wanted float64) int {
	enough := 1
	for ; power(enough) < wanted; enough *= 2 {
		if enough >= mostObservations {
			return 0
		}
	}
	few := enough / 2
	return few + 1 + sort.Search(enough-few-1, func(i int) bool { return power(few+1+i) >= wanted })
}

func chance(n int, p float64, holds func(k float64) bool) (sum float64) {
	for k, weight := range likely(n, p) {
		if holds(k) {
			sum += weight
		}
	}
	return sum
}

// likely yields the binomial counts within five standard deviations, each with its probability.
func likely(n int, p float64) iter.Seq2[float64, float64] {
	b := distuv.Binomial{N: float64(n), P: p}
	return func(yield func(k, weight float64) bool) {
		if p == 0 || p == 1 {
			yield(b.Mean(), 1)
			return
		}
		reach := 5*b.StdDev() + 2
		for k := max(math.Floor(b.Mean()-reach), 0); k <= min(b.Mean()+reach, b.N); k++ {
			if !yield(k, b.Prob(k)) {
				return
			}
		}
	}
}
