package report

import (
	"cmp"
	"io"
	"strconv"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

func edgeRows(r *profiler.Report) (rows []row) {
	for _, v := range r.ByVariant() {
		for _, e := range v.Edges {
			rows = append(rows, edgeRow(v, e))
		}
	}
	return rows
}

func itemRows(r *profiler.Report) (rows []row) {
	for _, v := range r.ByVariant() {
		for _, e := range v.Edges {
			for _, it := range e.Items {
				rows = append(rows, itemRow(v, e, it))
			}
		}
	}
	return rows
}

func edgeRow(report *profiler.Report, e profiler.EdgeReport) (r row) {
	r.text("edge", e.Edge)
	r.text("from", e.From)
	r.text("to", e.To)
	r.count("handoffs", e.Handoffs)
	r.count("not_reached", e.NotReached)
	r.count("failed_before", e.FailedBefore)
	r.only(hasContract(e), func() { r.count("not_required", e.NotRequired) })
	r.only(hasContract(e) && e.Handoffs > 0, func() {
		r.loss("lost", e.Loss, e.Late, e.NotCarried, e.Causes)
		r.only(e.LossRate != nil, func() { r.rate("effective_n", &e.EffectiveN) })
		r.count("unnoticed", e.Unnoticed)
		own := cmp.Or(e.Own, &profiler.Loss{})
		r.count("own_lost", own.Lost)
		r.rate("own_rate", own.LossRate)
		r.rate("own_rate_max", own.LossRateMax)
		r.interval("own_wilson", own.Wilson)
		r.count("unknown_cause", e.UnknownCause)
	})
	r.only(e.Corrected != nil, func() {
		c := cmp.Or(e.Corrected, &profiler.Corrected{})
		r.count("labels", c.Labels)
		r.rate("corrected_rate", &c.LossRate)
		r.interval("corrected", &c.Interval)
	})
	r.detection(e.Detection)
	gate := cmp.Or(e.Gate, &profiler.Gate{})
	r.text("gate", string(gate.Verdict))
	r.text("gate_unit", gate.Unit)
	r.rate("max_loss", gate.MaxLoss)
	r.rate("min_detection", gate.MinDetection)
	r.about(report)
	r.count("unaccounted", e.Unaccounted)
	r.harm(e.Harm)
	r.only(e.Restart != nil, func() {
		restart := cmp.Or(e.Restart, &profiler.Restart{})
		r.count("restart_survived", restart.Survived)
		r.count("restart_redone", restart.Redone)
		r.count("restart_lost", restart.Lost)
		r.count("restart_undecided", restart.Undecided)
		r.rate("restart_rate", restart.Rate)
		r.interval("restart", restart.Interval)
	})
	r.only(hasContract(e) && e.Handoffs > 0, func() { r.count("first_lost", cmp.Or(e.FirstLost, &profiler.Loss{}).Lost) })
	return r
}

func itemRow(report *profiler.Report, e profiler.EdgeReport, it profiler.ItemReport) (r row) {
	r.text("edge", e.Edge)
	r.text("item", it.Item)
	r.text("claim", it.Claim)
	r.count("handoffs", it.Handoffs)
	r.only(it.Handoffs > 0, func() { r.loss("missing", itemLoss(it), it.Late, it.NotCarried, it.Causes) })
	r.detection(it.Detection)
	r.about(report)
	r.harm(it.Harm)
	return r
}

func (r *row) harm(h *profiler.Harm) {
	r.only(h != nil, func() {
		h := cmp.Or(h, &profiler.Harm{})
		r.count("harm_pairs", h.Pairs)
		r.count("hurt", h.Hurt)
		r.count("helped", h.Helped)
		r.count("hurt_unnoticed", h.Unnoticed)
		r.rate("harm", h.Difference)
		r.interval("harm", h.Interval)
	})
}

func (r *row) loss(lost string, l profiler.Loss, late, notCarried int, counts map[profiler.Cause]int) {
	r.count(lost, l.Lost)
	r.count("undecided", l.Undecided)
	r.rate("loss_rate", l.LossRate)
	r.rate("loss_rate_max", l.LossRateMax)
	r.interval("wilson", l.Wilson)
	r.interval("clopper_pearson", l.ClopperPearson)
	r.count("late", late)
	r.count("not_carried", notCarried)
	r.causes(counts)
}

func (r *row) causes(counts map[profiler.Cause]int) {
	for _, cause := range causes {
		r.count("cause_"+string(cause), counts[cause])
	}
}

func (r *row) detection(d *profiler.Detection) {
	r.only(d != nil, func() {
		d := cmp.Or(d, &profiler.Detection{})
		r.text("fault", d.Fault)
		r.count("injected", d.Injected)
		r.count("void", d.Void)
		r.count("noticed", d.Noticed)
		r.count("recovered", d.Outcomes[profiler.Recovered])
		r.count("invented", d.Outcomes[profiler.Invented])
		r.count("silent", d.Outcomes[profiler.Silent])
		r.count("twins_undecided", d.Outcomes[profiler.Undecided])
		r.rate("detection_share", d.Share)
		r.rate("detection_share_max", d.ShareMax)
		r.interval("bootstrap", d.Bootstrap)
		r.interval("detection", d.Interval)
		r.count("false_alarms", d.FalseAlarms)
		r.count("controls_undecided", d.ControlsUndecided)
		r.rate("net", d.Net)
		r.interval("net", d.NetInterval)
	})
}

func (r *row) about(report *profiler.Report) {
	r.rate("confidence", &report.Confidence)
	r.text("cluster", report.Cluster)
	r.flag("scripted", report.Scripted)
	r.late("variant", Cell(report.Variant))
}

func (r *row) aboutTrial(t *traces.Trial) {
	r.count("trial", t.Number)
	r.text("case", t.Case)
	r.text("source", t.Source)
}

func handoffRow(t *traces.Trial, number int, h profiler.ScoredHandoff) (r row) {
	r.aboutTrial(t)
	r.count("handoff", number)
	r.text("edge", h.String())
	r.text("via", string(h.Via))
	r.text("verdict", string(h.Verdict))
	verdicts, counts := map[contract.Verdict]int{}, map[profiler.Cause]int{}
	for _, it := range h.Items {
		name := Line(it.Item.Name)
		r.late("item_"+name, string(it.Verdict))
		r.late("cause_of_"+name, string(it.Cause))
		r.late("noticed_"+name, answer(it.Noticed))
		verdicts[it.Verdict]++
		counts[it.Cause]++
	}
	r.count("required", len(h.Items))
	r.only(len(h.Items) > 0, func() {
		r.count("missing", verdicts[contract.Missing])
		r.count("undecided", verdicts[contract.Undecided])
		r.causes(counts)
	})
	return r
}

func trialRow(s *profiler.Scored) (r row) {
	r.aboutRun(s.Trial)
	r.handoffs(s)
	r.twin(s.Twin)
	r.text("success", successWords[s.Success.Verdict])
	r.text("twin_success", successWords[cmp.Or(s.Twin, &profiler.ScoredTwin{}).Success.Verdict])
	return r
}

var successWords = map[contract.Verdict]string{contract.Present: "yes", contract.Missing: "no", contract.Undecided: "undecided"}

// armRows has a row for each time that the workflow ran.
func armRows(s *profiler.Scored) (rows []row) {
	add := func(t *traces.Trial, twin *profiler.ScoredTwin, success profiler.ScoredSuccess) {
		var r row
		r.aboutRun(t)
		r.text("arm", string(t.Arm))
		r.text("success", successWords[success.Verdict])
		r.only(t == s.Trial, func() { r.handoffs(s) })
		r.twin(twin)
		r.guarding(s, t)
		r.calls(t)
		rows = append(rows, r)
	}
	add(s.Trial, nil, s.Success)
	if s.Twin != nil {
		add(s.Twin.Trial, s.Twin, s.Twin.Success)
	}
	if s.Guarded != nil {
		add(s.Guarded, nil, profiler.ScoredSuccess{})
	}
	return rows
}

func (r *row) aboutRun(t *traces.Trial) {
	r.aboutTrial(t)
	r.only(t.Source == "", func() { r.put("seed", strconv.FormatInt(t.Seed, 10)) })
	r.text("failure", t.Failure)
}

func (r *row) handoffs(s *profiler.Scored) {
	verdicts, handoffs := map[contract.Verdict]int{}, 0
	for _, h := range s.Handoffs {
		if h.Chosen {
			verdicts[h.Verdict]++
			handoffs++
		}
	}
	r.count("handoffs", handoffs)
	r.only(handoffs > verdicts[""], func() {
		r.count("lost", verdicts[contract.Missing])
		r.count("undecided", verdicts[contract.Undecided])
	})
	r.flag("loop", s.Looped)
	r.flag("unclear_ownership", s.UnclearOwnership)
}

func (r *row) twin(twin *profiler.ScoredTwin) {
	r.only(twin != nil, func() {
		twin := cmp.Or(twin, &profiler.ScoredTwin{Trial: &traces.Trial{Injection: &traces.Injection{}}})
		r.text("fault", twin.Trial.Injection.Fault)
		r.text("injected_edge", twin.Trial.Injection.Edge.String())
		r.text("injected_item", twin.Trial.Injection.Item)
		r.text("outcome", string(twin.Outcome))
		r.text("void", twin.Void)
		r.text("agent", twin.Agent)
		r.only(twin.Outcome == profiler.Noticed && twin.Hops >= 0, func() { r.count("hops", twin.Hops) })
		r.only(twin.Outcome == profiler.Invented, func() { r.count("travelled", twin.Travelled) })
		controlled := twin.Control == contract.Present || twin.Control == contract.Missing
		r.only(controlled, func() { r.flag("false_alarm", twin.Control == contract.Present) })
	})
}

// guarding counts an arm's handoffs by the guard's measure, which takes the contract and the claim together.
func (r *row) guarding(s *profiler.Scored, t *traces.Trial) {
	var checked, lossy, caught, whole, wronglyStopped, silent int
	for _, g := range s.Guarding {
		if g.Guarded == (t == s.Guarded) {
			isLossy, isWhole := g.Truth == contract.Missing, g.Truth == contract.Present
			checked, silent = checked+1, silent+oneIf(g.Silent == contract.Present)
			lossy, caught = lossy+oneIf(isLossy), caught+oneIf(isLossy && g.Stopped)
			whole, wronglyStopped = whole+oneIf(isWhole), wronglyStopped+oneIf(isWhole && g.Stopped)
		}
	}
	r.only(s.Guarded != nil && t.Injection == nil, func() {
		r.count("guard_handoffs", checked)
		r.count("guard_lossy", lossy)
		r.count("guard_caught", caught)
		r.count("guard_whole", whole)
		r.count("guard_wrongly_stopped", wronglyStopped)
		r.count("guard_silent", silent)
	})
}

func (r *row) calls(t *traces.Trial) {
	var calls, replayed, input, output int
	for _, call := range t.Calls {
		if call.API != traces.StandIn {
			calls, replayed = calls+1, replayed+oneIf(call.Replayed)
			input, output = input+call.InputTokens, output+call.OutputTokens
		}
	}
	r.count("calls", calls)
	r.count("replayed_calls", replayed)
	r.count("input_tokens", input)
	r.count("output_tokens", output)
}

func writeComparisonCSV(w io.Writer, c *profiler.Comparison, o Options) error {
	var rows []row
	for _, e := range c.Edges {
		rows = append(rows, comparisonRow(c, e.Edge, "", "loss", e.Change, e.Verdict))
		for _, it := range e.Items {
			rows = append(rows, comparisonRow(c, e.Edge, it.Item, "loss", it.Loss, ""),
				comparisonRow(c, e.Edge, it.Item, "detection", it.Detection, it.Detection.Verdict))
		}
	}
	if c.Success != nil {
		rows = append(rows, comparisonRow(c, "", "", "success", *c.Success, c.Success.Verdict))
	}
	return writeRows(w, o, comparisonRow(c, "", "", "", profiler.Change{}, ""), rows)
}

func comparisonRow(c *profiler.Comparison, edge, item, measure string, change profiler.Change, verdict string) (r row) {
	r.text("edge", edge)
	r.text("item", item)
	r.text("measure", measure)
	r.rate("base", change.Base)
	r.count("base_n", change.BaseN)
	r.rate("new", change.New)
	r.count("new_n", change.NewN)
	r.rate("difference", change.Difference)
	r.interval("difference", change.Interval)
	r.text("verdict", verdict)
	r.rate("confidence", &c.Confidence)
	return r
}
