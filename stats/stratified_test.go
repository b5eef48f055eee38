package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestStratifiedWorkedExample(t *testing.T) {
	p, i := Stratified([]Stratum{{90, 5, 18}, {410, 1, 82}}, 0.95)
	if math.Abs(p-0.06) > 1e-9 || math.Abs(i.Lo()-0.030122) > 1e-6 || math.Abs(i.Hi()-0.121309) > 1e-6 {
		t.Errorf("got %v %v, want 0.06 [0.030122 0.121309]", p, i)
	}
}

func TestStratifiedDoubtsAStratumWithoutLabels(t *testing.T) {
	if _, i := Stratified([]Stratum{{100, 20, 20}, {400, 0, 0}}, 0.95); i.Lo() > 0.2 || i.Hi() < 0.99 {
		t.Errorf("got %v, want 0.2 to 1 inside it", i)
	}
	if _, i := Stratified([]Stratum{{}, {}}, 0.95); i != (Interval{0, 1}) {
		t.Errorf("no data gave %v", i)
	}
}

func TestStratifiedCoverage(t *testing.T) {
	const handoffs, runs = 500, 1500
	rng := rand.New(rand.NewPCG(4, 5))
	worst := 1.0
	for _, rate := range []float64{0.02, 0.1, 0.4} {
		for _, falseLoss := range []float64{0.02, 0.34} {
			for _, undecided := range []float64{0, 0.3} {
				for _, labels := range []float64{50, 200} {
					covered, sum := 0, 0.0
					for range runs {
						var truths [3][]bool // flagged, clean, undecided
						for range handoffs {
							lost, verdict := rng.Float64() < rate, 1
							if draw := rng.Float64(); rng.Float64() < undecided {
								verdict = 2
							} else if lost && draw < 0.9 || !lost && draw < falseLoss {
								verdict = 0
							}
							truths[verdict] = append(truths[verdict], lost)
						}
						p, i := Stratified(labelled(truths[:2+int(math.Ceil(undecided))], labels), 0.95)
						if sum += p; i.Lo() <= rate && rate <= i.Hi() {
							covered++
						}
					}
					coverage := float64(covered) / runs
					if worst = min(worst, coverage); coverage < 0.92 || math.Abs(sum/runs-rate) > 0.01 {
						t.Errorf("rate %v, false loss %v, undecided %v, %v labels: coverage %.3f, mean %.3f", rate, falseLoss, undecided, labels, coverage, sum/runs)
					}
				}
			}
		}
	}
	t.Logf("worst coverage %.3f", worst)
}

// labelled shares the labels by the root of each stratum's size, as `fumble label` does.
func labelled(truths [][]bool, labels float64) []Stratum {
	roots := 0.0
	for _, lost := range truths {
		roots += math.Sqrt(float64(len(lost)))
	}
	var strata []Stratum
	for _, lost := range truths {
		s := Stratum{Size: float64(len(lost))}
		s.N = min(math.Round(labels*math.Sqrt(s.Size)/roots), s.Size)
		for _, truly := range lost[:int(s.N)] {
			if truly {
				s.K++
			}
		}
		strata = append(strata, s)
	}
	return strata
}
