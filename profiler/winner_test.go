package profiler

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/run"
	"github.com/fumbleprof/fumble/traces"
)

func TestWithNoTrueDifferenceAWinnerIsSeldomNamed(t *testing.T) {
	const runs, trials = 600, 60
	o := Options{Settings: Settings{Trials: trials, NoInject: true, Variants: []string{"a", "b", "c", "d"}}, ConfigText: `
items: {x: {match: x}}
edges: {p->q: {requires: [x]}, q->r: {requires: [x]}}
variants: {a: {}, b: {}, c: {}, d: {}}`}
	p, err := o.plan()
	if err != nil {
		t.Fatal(err)
	}
	random, named := rand.New(rand.NewPCG(3, 0)), 0
	draw := func(missing float64) contract.Verdict {
		return []contract.Verdict{contract.Present, contract.Missing}[oneIf(random.Float64() < missing)]
	}
	for range runs {
		f, _ := o.fold(t.Context(), p)
		for number := 1; number <= trials; number++ {
			var all []*Scored
			for _, variant := range p.Variants {
				s := &Scored{Trial: &traces.Trial{Number: number, Variant: variant, Varied: true}, Success: ScoredSuccess{Verdict: draw(0.4)}}
				for _, e := range p.Chosen {
					item := ScoredItem{Item: p.Config.Items[0], Finding: contract.Finding{Verdict: draw(0.3)}}
					s.Handoffs = append(s.Handoffs, ScoredHandoff{Handoff: traces.Handoff{Edge: e.Edge.Edge}, Verdict: item.Verdict, Items: []ScoredItem{item}})
				}
				all = append(all, s)
			}
			all[0].Variants = all[1:]
			_ = f.Add(all[0])
		}
		r := f.finish(run.Account{Runs: []Manifest{{}}})
		named += oneIf(slices.ContainsFunc(r.Variants, func(v VariantReport) bool { return v.Mends }))
	}
	if t.Logf("%d of %d", named, runs); named == 0 || named > runs*5/100 {
		t.Fail()
	}
}
