package stats

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// A Cluster is N observations that may be correlated, K of them positive.
type Cluster struct{ K, N int }

// A Sample counts the clusters of each shape. It stays small however many
// clusters it holds, and their order cannot change a result.
type Sample map[Cluster]int

// Total returns the sums over all clusters.
func (s Sample) Total() (k, n int) {
	for c, count := range s {
		k += c.K * count
		n += c.N * count
	}
	return k, n
}

// shapes returns the keys in a fixed order, so that sums of floats repeat exactly.
func (s Sample) shapes() []Cluster {
	return slices.SortedFunc(maps.Keys(s), func(a, b Cluster) int { return cmp.Or(a.N-b.N, a.K-b.K) })
}

// Effective returns the counts that independent observations would need to be
// as informative. Half an imaginary all-positive cluster pads the variance, so
// a sample with no positives is worth about its number of clusters.
func (s Sample) Effective() (k, n float64) {
	positives, total := s.Total()
	if total == 0 {
		return 0, 0
	}
	k, n = float64(positives), float64(total)
	p := k / n
	var spread, size float64
	for _, c := range s.shapes() {
		count, m := float64(s[c]), float64(c.N)
		spread += count * math.Pow(float64(c.K)-p*m, 2)
		size += count * m * m / n
	}
	effect := designEffect(spread, n*p*(1-p), size)
	return k / effect, n / effect
}

func designEffect(spread, independent, size float64) float64 {
	effect := (spread + size*size/2) / (independent + size/2)
	if effect < 1+1e-9 { // rounding must not turn 500 into 499.99999
		return 1
	}
	return effect
}

// Bootstrap returns the percentile interval of the share, from whole clusters
// resampled with a fixed seed. It has no width when the share is 0 or 1, so
// report it widened to Wilson.
func (s Sample) Bootstrap(confidence float64) Interval {
	clusters := 0
	for _, count := range s {
		clusters += count
	}
	if clusters == 0 {
		return Interval{0, 1}
	}
	// Fifty values lie beyond each end, whatever the confidence.
	tail := (1 - confidence) / 2
	shares := make([]float64, min(max(int(math.Round(50/tail)), 2000), 200_000)-1)
	source := rand.NewPCG(0x66756d62, 0x6c65)
	shapes := s.shapes()
	for i := range shares {
		shares[i] = s.resample(shapes, clusters, source)
	}
	slices.Sort(shares)
	rank := max(int(math.Round(tail*float64(len(shares)+1))), 1)
	return Interval{shares[rank-1], shares[len(shares)-rank]}
}

// resample draws how many clusters of each shape a resample holds, one binomial
// after another, which costs the same for any number of clusters.
func (s Sample) resample(shapes []Cluster, clusters int, source rand.Source) float64 {
	var k, n float64
	toDraw, pool := float64(clusters), clusters
	for _, c := range shapes {
		drawn := toDraw
		if s[c] < pool && toDraw > 0 {
			drawn = distuv.Binomial{N: toDraw, P: float64(s[c]) / float64(pool), Src: source}.Rand()
		}
		k += drawn * float64(c.K)
		n += drawn * float64(c.N)
		toDraw -= drawn
		pool -= s[c]
	}
	return k / max(n, 1)
}
