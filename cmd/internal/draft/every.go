package draft

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/score"
	"github.com/fumbleprof/fumble/traces"
)

// code matches one such as ORD-48213.
var code = lazy.Regexp(`\b([A-Z]{2,10})([-_])\d{3,}\b`)

// takeEvery requires each kind of value that users gave, on the edges that came after one.
// Real conversations each have their own, so it takes the place of the items that have one such value.
func (d *Draft) takeEvery(graphs []*flow.Graph) {
	given := map[traces.Edge][]traces.Message{}
	series := map[string]string{}
	for _, g := range graphs {
		for _, c := range g.Crossings {
			turns, _ := g.Source(c, "")
			given[c.Edge] = append(given[c.Edge], flow.PartsOf(given[c.Edge]).Unknown(turns)...)
		}
	}
	for _, turns := range given {
		for _, m := range turns {
			for _, found := range code().FindAllStringSubmatch(m.Text(), -1) {
				series[strings.ToLower(found[1])+"_ids"] = `\b` + regexp.QuoteMeta(found[1]+found[2]) + `\d+`
			}
		}
	}
	kinds := slices.Clone(score.Guesses)
	for _, name := range slices.Sorted(maps.Keys(series))[:min(len(series), maxClaims)] {
		kinds = append(kinds, contract.Item{Name: name, Every: series[name]})
	}
	var taken []Item
	for _, kind := range kinds {
		hasAny := func(messages ...traces.Message) bool { return kind.Each(context.Background(), messages) != nil }
		isGiven := func(e config.Edge) bool { return hasAny(given[e.Edge]...) }
		if !slices.ContainsFunc(d.Edges, isGiven) {
			continue
		}
		d.drop(func(item Item) bool {
			return item.Name == kind.Name || item.Comment == "" && item.Match != nil && hasAny(traces.Say(traces.User, item.Match[0]))
		})
		for i, e := range d.Edges {
			if isGiven(e) {
				d.Edges[i].Requires = append(e.Requires, kind.Name)
			}
		}
		taken = append(taken, Item{kind, "each in the user's turns must arrive"})
	}
	d.Items = append(taken, d.Items...)
}

func (d *Draft) drop(is func(Item) bool) {
	for _, item := range d.Items {
		for i := range d.Edges {
			d.Edges[i].Requires = slices.DeleteFunc(d.Edges[i].Requires, func(name string) bool { return name == item.Name && is(item) })
		}
	}
	d.Items = slices.DeleteFunc(d.Items, is)
}
