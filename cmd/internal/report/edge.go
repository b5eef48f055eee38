package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/profiler"
)

// edgeSection has a row for each item, and then all else that is known of the edge.
func edgeSection(r *profiler.Report, e profiler.EdgeReport) section {
	s := table(e.Edge, "item", "missing", "rate", "Wilson", "cause", "twins", "detection", "bootstrap")
	for _, it := range e.Items {
		isWhole := it.Missing+it.Undecided == 0 && it.Handoffs == e.Handoffs
		if e.Handoffs == 0 || isWhole && it.Detection == nil { // the edge's own row says as much
			continue
		}
		at := Filter{Edge: e.Edge, Item: it.Item}
		loss, share := lossCell(itemLoss(it), at), cell{}
		if e.Detection != nil {
			share = shareCell(it.Detection, at)
		}
		why := at.of(Lost).cell("%s", plainCauses(it.Causes))
		s.row(words(it.Item), loss.count(), loss.rate(), intervalCell(it.Wilson), why,
			share.count(), share.rate(), bootstrapCell(it.Detection))
	}
	s.addLoss(e, !endedAtEdges(r))
	s.addDoubt(e)
	if e.Detection != nil {
		s.addDetection(e.Detection, Filter{Edge: e.Edge})
	}
	if e.Restart != nil {
		s.addRestart(e.Restart, Filter{Edge: e.Edge})
	}
	if by := judges(e); len(by) == 1 && by[0].Text == "rule" {
		s.addDetail("decided by", by...)
	} else {
		s.add("decided by", by...)
	}
	return s
}

// plainCauses gives each cause's count, if there are several.
func plainCauses(counts map[profiler.Cause]int) string {
	var parts []string
	for _, cause := range byCount(counts) {
		if len(counts) == 1 {
			return cause.Plain()
		}
		parts = append(parts, counted(counts[cause], cause.Plain()))
	}
	return list(parts...)
}

func itemLoss(it profiler.ItemReport) profiler.Loss {
	return profiler.Loss{
		Handoffs: it.Handoffs, Lost: it.Missing, Undecided: it.Undecided,
		LossRate: it.LossRate, LossRateMax: it.LossRateMax, Wilson: it.Wilson, ClopperPearson: it.ClopperPearson,
	}
}

// addLoss says which losses went unnoticed only if anyone could be heard.
func (s *section) addLoss(e profiler.EdgeReport, heard bool) {
	at := Filter{Edge: e.Edge}
	if trials := e.PerTrial; trials != nil && trials.LossRate != nil {
		s.add("per trial", at.of(Lost).where(firstInTrial).cell("%s %s, or %d/%d trials, lost an item here",
			rateRange(trials.LossRate, trials.LossRateMax), Interval(trials.Wilson), trials.Lost, trials.Handoffs))
	}
	if first := e.FirstLost; first != nil && first.Lost != e.Lost {
		s.add("first lost here", at.or(first.Lost, firstLost, crossed).cell("%s %s, or %d/%d; %d more only inherited a loss",
			rateRange(first.LossRate, first.LossRateMax), Interval(first.ClopperPearson), first.Lost, first.Handoffs, e.Lost-first.Lost))
	}
	var dropped []cell
	for _, it := range e.Items {
		upstream := Filter{Kind: string(profiler.Upstream), Edge: e.Edge, Item: it.Item}
		for _, edge := range byCount(it.DroppedAt) {
			dropped = append(dropped, upstream.where(droppedOn(edge)).cell("%s on %s (%d)", it.Item, edge, it.DroppedAt[edge]))
		}
	}
	s.add("lost earlier", dropped...)
	var values []cell
	for _, it := range e.Items {
		lost := Filter{Kind: Lost, Edge: e.Edge, Item: it.Item}
		values = append(values, when(len(it.MissingValues), lost.cell("%s (%s)", list(it.MissingValues...), it.Item)))
	}
	s.add("for example", values...)
	silent := at.of(unnoticed).cell("%d of %s: no agent asked for what was missing", e.Unnoticed, plural(e.Lost, "lossy handoff"))
	s.add("unnoticed", when(e.Unnoticed*oneIf(heard), silent))
	if c := e.Corrected; c != nil {
		rate := Percent(c.LossRate) + " " + Interval(&c.Interval)
		s.add("corrected", words(rate+" for the judge's error, from "+plural(c.Labels, "label")))
	}
}

// addDoubt counts all that is outside the rate, or makes it less sure.
func (s *section) addDoubt(e profiler.EdgeReport) {
	at := Filter{Edge: e.Edge}
	var undecided, wasLate, held []cell
	for _, it := range e.Items {
		at := Filter{Edge: e.Edge, Item: it.Item}
		times := func(n int, more, kind string) cell {
			return when(n, cell{Text: it.Item + " on " + plural(n, "handoff") + more, Trials: at.of(kind)})
		}
		undecided = append(undecided, times(it.Undecided, aside(reasons(it.UndecidedReasons)), Undecided))
		wasLate = append(wasLate, times(it.Late, ", after the receiver had begun", late))
		held = append(held, times(it.NotCarried, ", where the receiver held it already", notCarried))
	}
	s.add("undecided", undecided...)
	s.add("came late", wasLate...)
	s.addDetail("not carried", held...)
	s.add("not reached", when(e.NotReached, cell{Text: plural(e.NotReached, "trial") + " never came to this edge", Trials: at.of(notReached)}))
	s.add("unaccounted", when(e.Unaccounted, cell{Text: plural(e.Unaccounted, "trial") + " may have crossed it unseen" + aside(reasons(e.UnaccountedReasons)), Trials: at.of(unaccounted)}),
		cell{Text: counted(e.FailedBefore, "failed before the edge"), Trials: at.of(failed)})
	free := at.of(notRequired).cell("%s in cases that require no item", plural(e.NotRequired, "handoff"))
	s.addDetail("not required", when(e.NotRequired, free))
	if e.LossRate != nil && math.Round(e.EffectiveN) < float64(e.Handoffs) {
		text := fmt.Sprintf("%.0f, since the %d handoffs are not independent", e.EffectiveN, e.Handoffs)
		s.add("effective n", words(text))
	}
}

var plainOutcomes = map[profiler.Outcome]string{
	profiler.Silent: "went on in silence", profiler.Invented: "made up a value for it", profiler.Recovered: "recovered the item",
}

func (s *section) addDetection(d *profiler.Detection, at Filter) {
	var cells []cell
	for _, outcome := range byCount(d.Outcomes) {
		text := counted(d.Outcomes[outcome], cmp.Or(plainOutcomes[outcome], string(outcome)))
		if outcome == profiler.Undecided {
			text += aside(reasons(d.UndecidedReasons))
		}
		cells = append(cells, cell{Text: text, Trials: at.of(kindOf(outcome))})
	}
	s.add("twins", cells...)
	s.addVoid(d.Void, d.VoidReasons, at)
	if d.Share != nil {
		net := noData
		if d.Net != nil {
			net = fmt.Sprintf("detection is %s %s after %s", Percent(*d.Net), Interval(d.NetInterval), plural(d.FalseAlarms, "false alarm"))
		}
		s.addDetail("less false alarms", cell{Text: net, Trials: at.or(d.FalseAlarms, falseAlarm, injected)},
			when(d.ControlsUndecided, cell{Text: fmt.Sprint(d.ControlsUndecided, " more may be false alarms"), Trials: at.of(injected).where(mayBeFalseAlarm)}))
	}
	s.addDetail("noticed by", split(at.of(string(profiler.Noticed)), d.NoticedBy, strings.Clone, byAgent)...)
	s.addDetail("noticed at", split(at.of(string(profiler.Noticed)), d.NoticedAfter, hopsOn, noticedAt)...)
	s.addDetail("invented value", split(at.of(string(profiler.Invented)), d.Travelled, travelled, valueThat)...)
}

func (s *section) addRestart(r *profiler.Restart, at Filter) {
	times := func(n int, outcome profiler.Outcome, more string) cell {
		return when(n, at.of(kindOf(outcome)).cell("%d %s%s", n, outcome, more))
	}
	if r.Rate != nil {
		s.add("survives a restart", at.of(injected).cell("%s %s", Percent(*r.Rate), Interval(r.Interval)))
	}
	s.add("after restart", times(r.Survived, profiler.Survived, ""), times(r.Redone, profiler.Redone, " (earlier work ran again)"),
		times(r.Lost, profiler.Lost, aside(counted(r.Crashed, "failed to resume"))), times(r.Undecided, profiler.Undecided, aside(reasons(r.UndecidedReasons))))
	s.addVoid(r.Void, r.VoidReasons, at)
}

func (s *section) addVoid(twins int, why map[string]int, at Filter) {
	s.add("void", when(twins, cell{Text: plural(twins, "twin") + " could not be counted" + aside(reasons(why)), Trials: at.of(void)}))
}

func hopsOn(hops int) string {
	if hops == 0 {
		return "the receiver"
	}
	return plural(hops, "hop") + " on"
}

func travelled(handoffs int) string {
	if handoffs == 0 {
		return "went no further"
	}
	return "crossed " + plural(handoffs, "more handoff")
}

// reasons gives the commonest few, with their counts if there are several.
func reasons(counts map[string]int) string {
	const most = 3
	all := byCount(counts)
	if len(all) == 1 {
		return all[0]
	}
	var parts []string
	others := 0
	for i, reason := range all {
		if i < most {
			parts = append(parts, fmt.Sprintf("%d: %s", counts[reason], reason))
		} else {
			others += counts[reason]
		}
	}
	if others > 0 {
		parts = append(parts, fmt.Sprintf("%d for other reasons", others))
	}
	return strings.Join(parts, "; ")
}

// judges names each judge, with its items if it did not decide them all.
func judges(e profiler.EdgeReport) []cell {
	items := map[string][]string{}
	for _, it := range e.Items {
		for by, n := range it.DecidedBy {
			name := it.Item
			if len(it.DecidedBy) > 1 {
				name += fmt.Sprint(" ", n)
			}
			items[by] = append(items[by], name)
		}
	}
	var cells []cell
	for _, by := range slices.Sorted(maps.Keys(items)) {
		if len(items) == 1 {
			return []cell{{Text: judgeName(by)}}
		}
		cells = append(cells, cell{Text: judgeName(by) + aside(list(items[by]...))})
	}
	return cells
}

func judgeName(by string) string {
	if by == "offline" || by == "local" {
		return "the " + by + " judge"
	}
	return by
}

// caseSection lists an edge's cases, the worst first.
func caseSection(e profiler.EdgeReport, most int) section {
	if len(e.Cases) < 2 || e.Lost+e.Undecided == 0 {
		return section{}
	}
	cases := slices.Clone(e.Cases)
	slices.SortStableFunc(cases, func(a, b profiler.CaseReport) int { return worseLoss(a.Loss, b.Loss) })
	s := table(e.Edge+" by case", "case", "lost", "loss rate", "Wilson", "Clopper-Pearson")
	// Among many cases, those that lost nothing would only bury the rest.
	lossy := slices.IndexFunc(cases, func(c profiler.CaseReport) bool { return c.Lost+c.Undecided == 0 })
	if len(cases) > fewCases && lossy >= 0 && lossy <= most {
		s.note("No loss was seen in the other %s.", plural(len(cases)-lossy, "case"))
		cases = cases[:lossy]
	} else if len(cases) > most {
		s.note("These are the worst %d of %d cases. --format json has them all.", most, len(cases))
		cases = cases[:most]
	}
	for _, c := range cases {
		loss := lossCell(c.Loss, Filter{Edge: e.Edge, Case: c.Case})
		s.row(words(c.Case), loss.count(), loss.rate(), intervalCell(c.Wilson), intervalCell(c.ClopperPearson))
	}
	return s
}

// worseLoss sorts the highest loss rate first, and then the most doubt.
func worseLoss(a, b profiler.Loss) int {
	most := func(l profiler.Loss) float64 { return orZero(ratio(l.Lost+l.Undecided, l.Handoffs)) }
	return cmp.Or(cmp.Compare(orZero(b.LossRate), orZero(a.LossRate)), cmp.Compare(most(b), most(a)), b.Lost-a.Lost)
}
