package stats_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/fumbleprof/fumble/stats"
)

func paired(clusters [][2]stats.Cluster, confidence float64) stats.Interval {
	samples := [2]stats.Sample{{}, {}}
	for _, both := range clusters {
		samples[0][both[0]]++
		samples[1][both[1]]++
	}
	k0, n0 := samples[0].Effective()
	k1, n1 := samples[1].Effective()
	return stats.PairedNewcombe(k1, n1, k0, n0, stats.Correlation(clusters), confidence)
}

func TestPairedNewcombeGivesKnownAnswers(t *testing.T) {
	var uneven, forty [][2]stats.Cluster
	for i, m := range []int{2, 1, 4, 3, 5, 1} {
		uneven = append(uneven, [2]stats.Cluster{{K: []int{0, 0, 3, 0, 1, 0}[i], N: m}, {K: []int{1, 0, 4, 1, 2, 0}[i], N: m}})
	}
	for i := range 40 {
		forty = append(forty, map[bool][2]stats.Cluster{true: {{5, 5}, {5, 5}}, false: {{0, 5}, {1, 5}}}[i < 12])
	}
	for want, clusters := range map[stats.Interval][][2]stats.Cluster{{-0.103136, 0.512731}: uneven, {0.073828, 0.184359}: forty} {
		if got := paired(clusters, 0.95); math.Abs(got.Lo()-want.Lo())+math.Abs(got.Hi()-want.Hi()) > 2e-6 {
			t.Errorf("%v, want %v", got, want)
		}
	}
}

// Each pair shares its draw with the chance `alike`, and is otherwise independent.
func TestPairedIntervalsCover(t *testing.T) {
	const runs = 5000
	random, worst := rand.New(rand.NewPCG(7, 0)), [2]float64{1, 1}
	for _, n := range []int{20, 100} {
		for _, rates := range [][2]float64{{0.1, 0.1}, {0.3, 0.05}, {0.5, 0.5}, {0.9, 0.6}} {
			for _, alike := range []float64{0, 0.5, 0.9} {
				var covered [2]float64
				for range runs {
					clusters, pairs := make([][2]stats.Cluster, n), stats.PairedSample{}
					for i := range clusters {
						draws := [2]float64{random.Float64(), random.Float64()}
						if random.Float64() < alike {
							draws[1] = draws[0]
						}
						for arm, draw := range draws {
							clusters[i][arm] = stats.Cluster{K: int(1 - draw + rates[arm]), N: 1}
						}
						d := clusters[i][1].K - clusters[i][0].K
						pairs[stats.Pairs{B: max(d, 0), C: max(-d, 0), N: 1}]++
					}
					_, harm := pairs.Difference(0.95)
					for i, interval := range []stats.Interval{paired(clusters, 0.95), harm} {
						if truth := rates[1] - rates[0]; interval.Lo() <= truth && truth <= interval.Hi() {
							covered[i] += 1.0 / runs
						}
					}
				}
				worst = [2]float64{min(worst[0], covered[0]), min(worst[1], covered[1])}
			}
		}
	}
	if t.Logf("worst coverage: Newcombe %.3f, Bonett-Price %.3f", worst[0], worst[1]); min(worst[0], worst[1]) < 0.925 { // 93%, less the simulation's error
		t.Fail()
	}
}

func TestPlannedSizesHaveTheirPower(t *testing.T) {
	const runs, wanted = 3000, 0.8
	random := rand.New(rand.NewPCG(8, 0))
	draw := func(n int, p float64) (k int) {
		for range n {
			k += int(random.Float64() + p)
		}
		return k
	}
	exact := func(n int, p float64) stats.Interval {
		return stats.ClopperPearson(float64(draw(n, p)), float64(n), 0.95)
	}
	for name, c := range map[string]struct {
		power stats.Power
		met   func(n int) bool
	}{
		"width": {stats.WidthPower(0.12, 0.1, 0.95), func(n int) bool { i := exact(n, 0.12); return i.Hi()-i.Lo() <= 0.1 }},
		"pass":  {stats.GatePower(0.01, 0.05, 0.95), func(n int) bool { return exact(n, 0.01).Hi() <= 0.05 }},
		"fail":  {stats.GatePower(0.15, 0.05, 0.95), func(n int) bool { return exact(n, 0.15).Lo() > 0.05 }},
		"difference": {stats.DifferencePower(0.1, 0.3, 0.975), func(n int) bool {
			clusters := make([][2]stats.Cluster, n)
			for i := range clusters {
				clusters[i] = [2]stats.Cluster{{K: draw(1, 0.3), N: 1}, {K: draw(1, 0.1), N: 1}}
			}
			return paired(clusters, 0.975).Hi() < 0
		}},
	} {
		n, power := c.power.Needs(wanted), 0.0
		for range runs {
			if c.met(n) {
				power += 1.0 / runs
			}
		}
		if t.Logf("%s: %d trials, power %.3f", name, n, power); power < wanted-0.02 || power > wanted+0.12 {
			t.Fail()
		}
	}
	if n := stats.GatePower(0, 0.05, 0.95).Needs(wanted); n != 72 {
		t.Errorf("a clean edge passes 5%% in %d", n)
	}
}
