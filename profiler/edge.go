package profiler

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/traces"
)

// An edgeTally gathers one real pair's handoffs and twins.
type edgeTally struct {
	pair     traces.Edge
	declared config.Edge
	counts   EdgeReport
	// reached counts the trials with a handoff here, and reachedFailed those of them that failed.
	reached, reachedFailed int
	seen                   int
	loss, perTrial         tally
	own, firstLost         tally
	cases                  map[string]*tally
	items                  map[string]*itemTally
	guesses                guessTally
	detection              detectionTally
	restart                restartTally
	harm                   harmTally
	// These count successes, among the trials that lost an item here and among those that lost none.
	whenLost, whenWhole tally
	guard               guardTally
	// Of the trials with a gap, some crossed the edge anyway, and of those some may have crossed it again.
	crossedAnyway, partial gaps
	seemsToRepeat          bool
	// Once all are in, those that did not cross it are absent. They and, if the edge can repeat, the partial ones are unaccounted.
	absent, unaccounted gaps
}

type itemTally struct {
	counts    ItemReport
	loss      tally
	detection detectionTally
	harm      harmTally
}

func newEdgeTally(pair traces.Edge, declared config.Edge) *edgeTally {
	e := &edgeTally{pair: pair, declared: declared, cases: map[string]*tally{}, items: map[string]*itemTally{}}
	e.counts.Causes, e.crossedAnyway, e.partial, e.guesses = map[Cause]int{}, gaps{}, gaps{}, guessTally{}
	for _, name := range declared.Requires {
		e.items[name] = &itemTally{counts: ItemReport{Item: name, Causes: map[Cause]int{}, DecidedBy: map[string]int{}}}
	}
	return e
}

// add takes one trial's handoffs on this edge.
func (e *edgeTally) add(scored *Scored, in unit, handoffs []ScoredHandoff) {
	t, cluster := scored.Trial, in.name
	e.reached++
	e.reachedFailed += oneIf(t.Failure != "")
	e.seen += len(handoffs)
	var loss, own, first count
	items := map[string]count{}
	for _, h := range handoffs {
		if e.guesses.add(t.Source, h); h.Verdict == "" {
			e.counts.NotRequired += oneIf(len(e.items) > 0)
			continue
		}
		loss.add(one(h.Verdict, contract.Missing))
		own.add(e.addHandoff(h))
		first.add(firstLost(h))
		for _, si := range h.Items {
			c := items[si.Item.Name]
			c.add(one(si.Verdict, contract.Missing))
			items[si.Item.Name] = c
			e.items[si.Item.Name].add(si)
		}
	}
	e.loss.addPaired(in, loss)
	e.addGaps(scored, cluster, loss)
	e.own.add(cluster, own)
	e.firstLost.add(cluster, first)
	e.perTrial.add(cluster, loss.any())
	for name, c := range items {
		e.items[name].loss.addPaired(in, c)
	}
	switch success := scored.Success.Verdict; {
	case success == "":
	case loss.yes > 0:
		e.whenLost.add(cluster, one(success, contract.Present))
	case loss.n > 0 && loss.undecided == 0:
		e.whenWhole.add(cluster, one(success, contract.Present))
	}
	if t.Case != "" {
		if e.cases[t.Case] == nil {
			e.cases[t.Case] = &tally{}
		}
		e.cases[t.Case].add("", loss)
	}
}

// addHandoff counts what is particular to a handoff, and returns whether the edge itself lost anything.
func (e *edgeTally) addHandoff(h ScoredHandoff) count {
	some := func(holds func(ScoredItem) bool) bool { return slices.ContainsFunc(h.Items, holds) }
	for _, si := range h.Items {
		if si.Cause != "" {
			e.counts.Causes[si.Cause]++
		}
	}
	e.counts.Late += oneIf(some(func(si ScoredItem) bool { return si.Late }))
	e.counts.NotCarried += oneIf(some(func(si ScoredItem) bool { return si.NotCarried }))
	e.counts.Unnoticed += oneIf(h.Verdict == contract.Missing &&
		!some(func(si ScoredItem) bool { return si.Verdict == contract.Missing && si.Noticed != contract.Missing }))
	switch {
	case some(func(si ScoredItem) bool { return si.Cause == Transit || si.Cause == Withheld }):
		return count{yes: 1, n: 1}
	case some(func(si ScoredItem) bool { return si.Cause == Unknown }):
		e.counts.UnknownCause++
		return count{undecided: 1, n: 1}
	}
	return count{undecided: oneIf(some(func(si ScoredItem) bool { return si.Verdict == contract.Undecided })), n: 1}
}

// firstLost counts whether a handoff lacked an item that had come as far as its sender.
func firstLost(h ScoredHandoff) count {
	if slices.ContainsFunc(h.Items, func(si ScoredItem) bool { return si.Verdict == contract.Missing && !si.Inherited }) {
		return count{yes: 1, n: 1}
	}
	isOpen := func(si ScoredItem) bool { return si.Verdict == contract.Undecided || si.Cause == Unknown }
	return count{undecided: oneIf(slices.ContainsFunc(h.Items, isOpen)), n: 1}
}

func (it *itemTally) add(si ScoredItem) {
	c := &it.counts
	c.Late += oneIf(si.Late)
	c.NotCarried += oneIf(si.NotCarried)
	if si.Verdict == contract.Undecided {
		countReason(&c.UndecidedReasons, cmp.Or(si.Reason, "the judge could not tell"))
		return
	}
	c.DecidedBy[si.By]++
	if si.Cause != "" {
		c.Causes[si.Cause]++
		c.FirstLost += oneIf(!si.Inherited)
	}
	for _, v := range si.Values {
		const few = 3
		if v.Verdict == contract.Missing { // sorted, since trials come in any order
			all := slices.Compact(slices.Sorted(slices.Values(append(c.MissingValues, v.Example()))))
			c.MissingValues = all[:min(len(all), few)]
		}
	}
	if si.DroppedAt != "" {
		increment(&c.DroppedAt, si.DroppedAt)
	}
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (e *edgeTally) report(p *plan.Plan, trials TrialCounts) EdgeReport {
	r := e.counts
	r.Edge, r.From, r.To = e.pair.String(), e.pair.From, e.pair.To
	r.NotReached = trials.Observed + trials.Skipped - e.reached - e.absent.total()
	r.FailedBefore, r.Unaccounted = trials.Failed-e.reachedFailed, e.unaccounted.total()
	for g, n := range e.unaccounted {
		if r.UnaccountedReasons == nil {
			r.UnaccountedReasons = map[string]int{}
		}
		r.UnaccountedReasons[g.reason] += n
	}
	r.Loss, r.Items = e.loss.loss(p.Confidence), []ItemReport{}
	if len(e.items) == 0 {
		r.Handoffs, r.Guesses = e.seen, e.guesses.report()
		return r
	}
	r.Own, r.Detection = new(e.own.loss(p.Confidence)), e.detection.report(p.Confidence)
	r.FirstLost = new(e.firstLost.loss(p.Confidence))
	r.Restart = e.restart.report(p.Confidence)
	if e.loss.n > e.perTrial.n {
		r.PerTrial = new(e.perTrial.loss(p.Confidence))
	}
	r.Guard, r.Harm = e.guard.report(p.Confidence), e.harm.report(p.Confidence, len(p.Chosen))
	r.SuccessWhenLost, r.SuccessWhenWhole = e.whenLost.success(p.Confidence), e.whenWhole.success(p.Confidence)
	for _, name := range e.declared.Requires {
		it := e.items[name]
		item, _ := p.Config.Item(name)
		ir, loss := it.counts, it.loss.loss(p.Confidence)
		ir.Claim, ir.Handoffs, ir.Missing, ir.Undecided = claimOf(item), loss.Handoffs, loss.Lost, loss.Undecided
		ir.LossRate, ir.LossRateMax, ir.Wilson, ir.ClopperPearson = loss.LossRate, loss.LossRateMax, loss.Wilson, loss.ClopperPearson
		ir.item, ir.measure = item, it.loss.measure()
		ir.Detection, ir.Harm = it.detection.report(p.Confidence), it.harm.report(p.Confidence, len(p.Targets))
		r.Items = append(r.Items, ir)
	}
	for _, name := range slices.SortedFunc(maps.Keys(e.cases), byNumberOrName) {
		r.Cases = append(r.Cases, CaseReport{name, e.cases[name].loss(p.Confidence)})
	}
	return r
}

// claimOf puts an item with `every` and no claim into words.
func claimOf(item contract.Item) string {
	if item.Claim != "" || item.Every == "" {
		return item.Claim
	}
	return "Each match of `" + item.Every + "`" + cmp.Or(map[string]string{"held": " that the sender held", "sent": " that was sent"}[item.In], " that the user gave")
}

func byNumberOrName(a, b string) int {
	m, _ := strconv.Atoi(a)
	n, _ := strconv.Atoi(b)
	return cmp.Or(cmp.Compare(m, n), cmp.Compare(a, b))
}
