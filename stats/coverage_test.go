package stats

import (
	"math/rand/v2"
	"testing"
)

func holds(i Interval, p float64) int {
	if i.Lo() <= p && p <= i.Hi() {
		return 1
	}
	return 0
}

// draw makes clusters whose members all copy one outcome with probability rho.
func draw(rng *rand.Rand, clusters, size int, p, rho float64) Sample {
	s := Sample{}
	for range clusters {
		c := Cluster{N: size}
		together, shared := rng.Float64() < rho, rng.Float64() < p
		for range size {
			if together && shared || !together && rng.Float64() < p {
				c.K++
			}
		}
		s[c]++
	}
	return s
}

func TestClopperPearsonCoversCorrelatedHandoffs(t *testing.T) {
	const runs = 2000
	rng := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		clusters, size int
		p, rho         float64
	}{{100, 1, .05, 0}, {500, 1, .3, 0}, {20, 5, .05, .7}, {10, 20, .05, .3}, {200, 5, .2, .7}} {
		padded, plain := 0, 0
		for range runs {
			s := draw(rng, c.clusters, c.size, c.p, c.rho)
			k, n := s.Effective()
			padded += holds(ClopperPearson(k, n, .95), c.p)
			lost, all := s.Total()
			plain += holds(Wilson(float64(lost), float64(all), .95), c.p)
		}
		if padded < runs*94/100 {
			t.Errorf("%+v: covered %d of %d", c, padded, runs)
		}
		if c.rho > 0 && plain > runs*85/100 {
			t.Errorf("%+v: ignoring clusters covered %d of %d, so this setting tests nothing", c, plain, runs)
		}
	}
}

func TestWidenedBootstrapCovers(t *testing.T) {
	const runs = 2000
	rng := rand.New(rand.NewPCG(3, 4))
	for _, p := range []float64{.01, .3, .5, .95} {
		covered, byCount := 0, map[int]Interval{}
		for range runs {
			s := draw(rng, 50, 1, p, 0)
			k, _ := s.Total()
			if _, ok := byCount[k]; !ok {
				b, w := s.Bootstrap(.95), Wilson(float64(k), 50, .95)
				byCount[k] = Interval{min(b.Lo(), w.Lo()), max(b.Hi(), w.Hi())}
			}
			covered += holds(byCount[k], p)
		}
		if covered < runs*93/100 {
			t.Errorf("p = %v: covered %d of %d", p, covered, runs)
		}
	}
}

func TestBootstrapResamplesWholeClusters(t *testing.T) {
	single := Sample{{1, 1}: 144, {0, 1}: 336}.Bootstrap(.95)
	if !absolute(single, .259, .341, .005) {
		t.Errorf("144 of 480: %v", single)
	}
	lumped := Sample{{48, 48}: 3, {0, 48}: 7}.Bootstrap(.95)
	if lumped.Hi()-lumped.Lo() < .45 {
		t.Errorf("the same share in 10 clusters: %v", lumped)
	}
}

func TestPairedDifferenceCovers(t *testing.T) {
	const runs = 2000
	rng := rand.New(rand.NewPCG(5, 6))
	covered := 0
	for range runs {
		s := PairedSample{}
		for range 50 {
			switch u := rng.Float64(); {
			case u < .3:
				s[Pairs{1, 0, 1}]++
			case u < .35:
				s[Pairs{0, 1, 1}]++
			default:
				s[Pairs{0, 0, 1}]++
			}
		}
		_, i := s.Difference(.95)
		covered += holds(i, .25)
	}
	if covered < runs*935/1000 {
		t.Errorf("covered %d of %d", covered, runs)
	}
}
