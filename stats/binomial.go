// Package stats gives intervals for rates: two-sided, equal-tailed, and [0, 1]
// where there is no data. Counts may be fractional, as effective counts are.
package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// An Interval is a lower and an upper end.
type Interval [2]float64

// Lo returns the lower end.
func (i Interval) Lo() float64 { return i[0] }

// Hi returns the upper end.
func (i Interval) Hi() float64 { return i[1] }

// Wilson returns the score interval for k of n. Its coverage dips at rare
// rates, so gates use ClopperPearson.
func Wilson(k, n, confidence float64) Interval {
	if n <= 0 {
		return Interval{0, 1}
	}
	k = min(max(k, 0), n)
	z := zScore(confidence)
	s := k + z*z/2 + z*math.Sqrt(k*(n-k)/n+z*z/4)
	i := Interval{k * k / (n * s), s / (n + z*z)}
	if k == n {
		i[1] = 1
	}
	return i
}

// ClopperPearson returns the exact interval for k of n.
func ClopperPearson(k, n, confidence float64) Interval {
	i := Interval{0, 1}
	k = min(max(k, 0), n)
	tail := (1 - confidence) / 2
	if k > 0 {
		i[0] = mathext.InvRegIncBeta(k, n-k+1, tail)
	}
	if k < n {
		i[1] = mathext.InvRegIncBeta(k+1, n-k, 1-tail)
	}
	return i
}

func zScore(confidence float64) float64 { return math.Sqrt2 * math.Erfinv(confidence) }
