package stats

import "math"

// Boundary returns, for each n up to limit, the largest count that shows a rate
// under threshold, or -1. Checking it after every trial errs with probability
// at most alpha, of which alpha·√(n/limit) is spent by trial n.
//
// For the opposite test, pass 1-threshold and compare the count of negatives.
func Boundary(threshold, alpha float64, limit int) []int {
	bound := make([]int, limit+1)
	bound[0] = -1
	// alive[k] is the chance of having count k without having stopped. Only
	// [low, high] holds any mass that a float can represent.
	alive := make([]float64, limit+2)
	alive[0] = 1
	low, high, spent := 0, 0, 0.0
	for n := 1; n <= limit; n++ {
		high++
		for k := high; k > low; k-- {
			alive[k] = alive[k]*(1-threshold) + alive[k-1]*threshold
		}
		alive[low] *= 1 - threshold
		for high > low && alive[high] < 1e-200 {
			alive[high] = 0
			high--
		}
		budget := alpha * math.Sqrt(float64(n)/float64(limit)) * (1 + 1e-9) // exact ties stop
		for low <= high && spent+alive[low] <= budget {
			spent += alive[low]
			low++
		}
		bound[n] = low - 1
	}
	return bound
}

// TrialsToPass returns the fewest trials that can show a rate at or under
// threshold, which they do only if none is positive.
func TrialsToPass(threshold, confidence float64) int {
	return max(int(math.Ceil(math.Log((1-confidence)/2)/math.Log1p(-threshold))), 1)
}
