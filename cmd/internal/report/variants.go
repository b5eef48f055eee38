package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/fumbleprof/fumble/profiler"
)

// gain is how much a variant seems to mend: in success if that is measured, and then in loss.
func gain(v profiler.VariantReport) (success, loss float64) {
	if v.Against.Success != nil {
		success = orZero(v.Against.Success.Difference)
	}
	for _, e := range v.Against.Edges {
		loss -= orZero(e.Difference)
	}
	return success, loss
}

// ranked lists the variants other than the reference: those that mend first, then by how much, then the cheaper.
func ranked(r *profiler.Report) []profiler.VariantReport {
	if len(r.Variants) == 0 {
		return nil
	}
	return slices.SortedStableFunc(slices.Values(r.Variants[1:]), func(a, b profiler.VariantReport) int {
		aSuccess, aLoss := gain(a)
		bSuccess, bLoss := gain(b)
		return cmp.Or(oneIf(b.Mends)-oneIf(a.Mends), len(b.Beats)-len(a.Beats),
			cmp.Compare(bSuccess, aSuccess), cmp.Compare(bLoss, aLoss), cmp.Compare(expense(a), expense(b)))
	})
}

func expense(v profiler.VariantReport) float64 {
	if v.Cost != nil {
		return v.Cost.PerTrial
	}
	return v.TokensPerTrial
}

// Money has no sign, since the prices may be in any currency.
func Money(amount float64) string {
	if amount >= 1 || amount == 0 {
		return strconv.FormatFloat(amount, 'f', 2, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(amount, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func (d *document) addVariants(r *profiler.Report) {
	if len(r.Variants) < 2 {
		return
	}
	s := table("Variants", "variant", "measure", "rate", "count", "change", "Newcombe", "verdict")
	costs := table("What each variant takes", "variant", "calls a trial", "tokens a trial", "cost a trial", "live calls")
	for _, v := range slices.Concat(r.Variants[:1], ranked(r)) {
		s.addVariant(v, mayStopEarly(r))
		cost := cell{}
		if v.Cost != nil {
			cost = words(Money(v.Cost.PerTrial))
		}
		if v.CallsPerTrial > 0 {
			costs.row(words(v.Variant), words(fmt.Sprintf("%.1f", v.CallsPerTrial)), words(fmt.Sprintf("%.0f", v.TokensPerTrial)),
				cost, words(fmt.Sprint(v.ModelCalls.Live)))
		}
	}
	s.note("Changes are in points from %s, on the same trials, with %s confidence over all the variants together. "+
		"`fumble report --variant NAME` gives one in full.", r.Variant, level(r.Confidence))
	d.add(s)
	d.add(costs)
}

func (s *section) addVariant(v profiler.VariantReport, leans bool) {
	row := func(measure string, rate cell, c *profiler.Change) {
		cells := []cell{words(v.Variant), words(measure), {Text: rate.Text, Trials: rate.Trials}, rate.count(), {}, {}, {}}
		if c != nil {
			cells[4], cells[5], cells[6] = words(points(c.Difference)), intervalCell(c.Interval), changeVerdict(*c)
			if leans {
				cells[6] = cell{}
			} else if cells[6].Tone == "" && c.Interval != nil {
				cells[6] = words("not shown")
			}
		}
		s.row(cells...)
	}
	against := cmp.Or(v.Against, &profiler.Comparison{})
	if v.Success != nil {
		success := successCell(v.Success)
		success.Trials = Filter{Kind: graded, Variant: v.Variant}
		row("success", success, against.Success)
	}
	for _, e := range v.Edges {
		if !hasContract(e) {
			continue
		}
		var change *profiler.Change
		var items []profiler.ItemChange
		if i := slices.IndexFunc(against.Edges, func(c profiler.EdgeChange) bool { return c.Edge == e.Edge }); i >= 0 {
			change, items = &against.Edges[i].Change, against.Edges[i].Items
		}
		at := Filter{Edge: e.Edge, Variant: v.Variant}
		row("loss on "+e.Edge, lossCell(e.Loss, at), change)
		if e.Detection != nil {
			row("  detection", shareCell(e.Detection, at), nil)
		}
		for _, it := range items {
			if c := it.Detection; c.Verdict == regression || c.Verdict == improved {
				row("  detection of "+it.Item, words(rateRange(c.New, nil)), &c)
			}
		}
		if h := e.Harm; h != nil {
			row("  harm", cell{Text: points(h.Difference), Under: plural(h.Pairs, "pair"), Trials: at.of(injected).where(bothGraded)}, nil)
		}
	}
}

// bestVariant names a variant only if it is shown to mend, and says which others it cannot be told from.
func bestVariant(r *profiler.Report) []fact {
	all := ranked(r)
	if all == nil {
		return nil
	}
	var repairs []profiler.VariantReport
	var facts []fact
	for _, v := range all {
		switch {
		case v.Mends && v.Ideal:
			facts = append(facts, say("At best", "With nothing lost, "+v.Variant+" "+mended(v)+"."))
		case v.Mends:
			repairs = append(repairs, v)
		}
	}
	switch {
	case mayStopEarly(r):
		return []fact{say("Variants", "A run that may stop early cannot rank them; run a fixed number of trials.")}
	case repairs == nil:
		return append(facts, say("Variants", "No repair is shown to be better than "+r.Variant+
			", so the data cannot rank them. `fumble plan` says how many trials would."))
	}
	best := repairs[0]
	text := best.Variant + " " + mended(best) + atCost(r.Variants[0], best) + "."
	var rivals []string
	for _, v := range repairs[1:] {
		if !slices.Contains(best.Beats, v.Variant) {
			rivals = append(rivals, v.Variant)
		}
	}
	if rivals != nil {
		cheapest := slices.MinFunc(repairs, func(a, b profiler.VariantReport) int {
			return cmp.Or(oneIf(slices.Contains(best.Beats, a.Variant))-oneIf(slices.Contains(best.Beats, b.Variant)), cmp.Compare(expense(a), expense(b)))
		})
		text += " The data cannot rank it against " + list(rivals...) + "."
		if expense(cheapest) < expense(best) {
			text += " Of these, " + cheapest.Variant + " costs least."
		}
	}
	return append([]fact{{Label: "Best variant", Tone: good, Cells: []cell{words(text)}}}, facts...)
}

func mayStopEarly(r *profiler.Report) bool { return r.Runs != nil && r.Runs[0].Settings.StopEarly }

func mended(v profiler.VariantReport) string {
	var gains []string
	if c := v.Against.Success; c != nil && c.Verdict == improved {
		gains = append(gains, "success by "+points(c.Difference)+" points "+Interval(c.Interval))
	}
	for _, e := range v.Against.Edges {
		if e.Verdict == improved {
			gains = append(gains, "loss on "+e.Edge+" by "+points(e.Difference)+" points "+Interval(e.Interval))
		}
	}
	return "changes " + list(gains...)
}

func atCost(reference, v profiler.VariantReport) string {
	switch {
	case reference.Cost != nil && v.Cost != nil:
		return ", and costs " + Money(v.Cost.PerTrial) + " a trial against " + Money(reference.Cost.PerTrial)
	case v.TokensPerTrial > 0:
		return fmt.Sprintf(", and takes %.0f tokens a trial against %.0f", v.TokensPerTrial, reference.TokensPerTrial)
	}
	return ""
}
