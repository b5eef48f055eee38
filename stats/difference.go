package stats

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// Pairs is a cluster of N pairs: B were positive only when treated, and C only in the control.
type Pairs struct{ B, C, N int }

// A PairedSample counts the clusters of pairs of each shape.
type PairedSample map[Pairs]int

// Difference returns (B-C)/N over all clusters, with its Bonett-Price interval.
func (s PairedSample) Difference(confidence float64) (float64, Interval) {
	var b, c, n float64
	for p, count := range s {
		b += float64(p.B * count)
		c += float64(p.C * count)
		n += float64(p.N * count)
	}
	if n == 0 {
		return 0, Interval{-1, 1}
	}
	d := (b - c) / n
	var spread, size float64
	for _, p := range slices.SortedFunc(maps.Keys(s), func(x, y Pairs) int { return cmp.Or(x.N-y.N, x.B-y.B, x.C-y.C) }) {
		count, m := float64(s[p]), float64(p.N)
		spread += count * math.Pow(float64(p.B-p.C)-d*m, 2)
		size += count * m * m / n
	}
	effect := designEffect(spread, b+c-n*d*d, size)
	b, c, n = b/effect, c/effect, n/effect

	u, v := (b+1)/(n+2), (c+1)/(n+2)
	half := zScore(confidence) * math.Sqrt((u+v-(u-v)*(u-v))/(n+2))
	return d, Interval{max(u-v-half, -1), min(u-v+half, 1)}
}

// Newcombe returns the hybrid score interval for k1/n1 - k0/n0, from independent samples.
func Newcombe(k1, n1, k0, n0, confidence float64) Interval {
	return PairedNewcombe(k1, n1, k0, n0, 0, confidence)
}

// PairedNewcombe is Newcombe for two samples that share their clusters, with their Correlation r.
func PairedNewcombe(k1, n1, k0, n0, r, confidence float64) Interval {
	if n1 <= 0 || n0 <= 0 {
		return Interval{-1, 1}
	}
	p1, p0 := k1/n1, k0/n0
	w1, w0 := Wilson(k1, n1, confidence), Wilson(k0, n0, confidence)
	reach := func(a, b float64) float64 { return math.Sqrt(a*a + b*b - 2*r*a*b) }
	return Interval{p1 - p0 - reach(p1-w1.Lo(), w0.Hi()-p0), p1 - p0 + reach(w1.Hi()-p1, p0-w0.Lo())}
}

// Correlation returns that of two samples' rates, from each cluster as both have it; one may have none of it.
// Each variance is padded as in Effective, which keeps the result from 1.
func Correlation(clusters [][2]Cluster) float64 {
	var k, n, squares [2]float64
	for _, both := range clusters {
		for i, c := range both {
			k[i], n[i], squares[i] = k[i]+float64(c.K), n[i]+float64(c.N), squares[i]+float64(c.N*c.N)
		}
	}
	if n[0] == 0 || n[1] == 0 {
		return 0
	}
	var covariance float64
	var variance [2]float64
	for i := range variance {
		size := squares[i] / n[i]
		variance[i] = size * size / 2
	}
	for _, both := range clusters {
		var errs [2]float64
		for i, c := range both {
			errs[i] = float64(c.K) - k[i]/n[i]*float64(c.N)
			variance[i] += errs[i] * errs[i]
		}
		covariance += errs[0] * errs[1]
	}
	return covariance / math.Sqrt(variance[0]*variance[1])
}
