package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/traces"
)

func TestChoosingEdgesNeverChangesAContract(t *testing.T) {
	var edges []traces.Edge
	for _, from := range []string{"a", "b", "*"} {
		for _, to := range []string{"x", "y", "*"} {
			edges = append(edges, traces.Edge{From: from, To: to})
		}
	}
	random, checked := rand.New(rand.NewPCG(1, 2)), 0
	for range 500 {
		items, declared := "items:\n", "edges:\n"
		for _, i := range random.Perm(len(edges))[:1+random.IntN(4)] {
			items += fmt.Sprintf("  i%d: {match: x}\n", i)
			declared += fmt.Sprintf("  %q: {requires: [i%d]}\n", edges[i], i)
		}
		c, err := config.Parse("config", ".", items+declared)
		if err != nil {
			t.Fatal(err)
		}
		var named []string
		for range random.IntN(3) {
			named = append(named, edges[random.IntN(len(edges))].String())
		}
		p, err := New(c, Settings{Edges: named})
		if err != nil {
			continue // an edge that the config does not know
		}
		for _, pair := range []traces.Edge{{From: "a", To: "x"}, {From: "a", To: "y"}, {From: "b", To: "x"}, {From: "c", To: "z"}} {
			want, _ := c.Edge(pair)
			got, chosen := p.Contract(pair)
			covered := slices.ContainsFunc(p.Chosen, func(e Edge) bool { return e.Covers(pair) })
			if covered && !chosen || chosen && !slices.Equal(got.Requires, want.Requires) {
				t.Fatalf("%s--edge %v gives %s %v, chosen %v; want %v", declared, named, pair, got.Requires, chosen, want.Requires)
			}
			if covered && !slices.Contains(p.Targets, Target{got.Edge, got.Requires[0]}) {
				t.Fatalf("%s--edge %v never injects on %s", declared, named, pair)
			}
			if covered {
				checked++
			}
		}
	}
	if checked < 300 {
		t.Errorf("only %d pairs were checked", checked)
	}
}
