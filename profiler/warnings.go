package profiler

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/run"
	"github.com/fumbleprof/fumble/internal/wire/proxy"
	"github.com/fumbleprof/fumble/traces"
)

// problem says why the report measures nothing of what was asked, or returns "".
func (s *summary) problem(r *Report, a run.Account) string {
	switch {
	case a.Limit != nil && !s.plan.Gated():
		return fmt.Sprintf("%v before its last trial", a.Limit)
	case a.GaveUp:
		return fmt.Sprintf("stopped after the first %d trials: %s", r.Trials.Observed, s.whyUnseen(r))
	case s.audit != nil && s.audit.foundNothing(r):
		return "the records were read, but none is a model call, an agent or a handoff that fumble can place. For spans it knows the conventions of " +
			"OpenTelemetry GenAI, OpenInference, OpenLLMetry, the Vercel AI SDK and Google ADK"
	case s.listing():
		return "" // one agent is a finding too
	}
	return s.whyUndecided(r)
}

// listing reports whether an audit has no edge to check, and only lists what it finds.
func (s *summary) listing() bool { return s.audit != nil && len(s.plan.Config.Edges) == 0 }

func (s *summary) whyUndecided(r *Report) string {
	if r.Trials.Observed == 0 {
		return "no trial was completed"
	}
	decided, contracted := false, false
	for _, e := range r.Edges {
		asked := len(s.plan.Edges) > 0 || e.Gate != nil
		switch seen := e.Handoffs+e.NotRequired > 0; {
		case !seen && asked && s.plan.Shards <= 1:
			return fmt.Sprintf("%s was never seen: %s", e.Edge, s.whyUnseen(r))
		case len(e.Items) > 0:
			decided, contracted = decided || e.LossRate != nil, contracted || seen
		}
	}
	switch {
	case decided || !s.plan.HasContract() && len(s.signs.edges) > 0:
		return ""
	case !contracted:
		return "no edge with a contract was seen: " + s.whyUnseen(r)
	}
	reasons := map[string]int{}
	for _, e := range r.Edges {
		for _, item := range e.Items {
			for reason, n := range item.UndecidedReasons {
				reasons[reason] += n
			}
		}
	}
	hasWhen := slices.ContainsFunc(s.plan.Chosen, func(e plan.Edge) bool { return e.When != nil })
	if len(reasons) == 0 && hasWhen {
		return "no brief matches the edge's `when`, or no case requires any item"
	} else if len(reasons) == 0 {
		return "no case requires any item; fill in the columns that the items use"
	}
	return "no handoff could be decided: " + commonest(reasons)
}

func (s *summary) whyUnseen(r *Report) string {
	signs, hint := &s.signs, proxy.UsualHint
	for _, run := range r.Runs {
		hint = cmp.Or(run.Hint, hint)
	}
	switch {
	case r.Trials.Failed == r.Trials.Observed:
		signs.failureTold = true
		why := "every trial failed"
		if signs.traffic == 0 && hint != proxy.UsualHint {
			why += ", and no model call reached fumble: " + hint
		}
		return fmt.Sprintf("%s. Trial %d: %s", why, signs.failure.trial, signs.failure.text)
	case len(signs.unread) > 0 && (signs.traffic > 0 || hint == proxy.UsualHint):
		return "fumble could not read " + commonest(signs.unread)
	case signs.traffic == 0:
		return "no model call or tap reached fumble: " + hint + ". Or post each handoff to $FUMBLE_URL/handoff"
	case r.ModelCalls.Ambiguous > 0:
		return fmt.Sprintf("calls matched several agents, such as the one whose prompt starts %q; tell them apart under `agents`", signs.ambiguous.text)
	case r.ModelCalls.Unmatched > 0:
		return fmt.Sprintf("calls matched no agent, such as the one whose prompt starts %q; describe it under `agents`", signs.unmatched.text)
	case len(signs.edges) > 0:
		return "the edges seen were " + strings.Join(sortedKeys(signs.edges), ", ")
	}
	return "no agent handed work to another"
}

func (s *summary) warn(r *Report, tallies []*edgeTally) {
	add := func(when bool, format string, args ...any) {
		if when {
			r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
		}
	}
	signs, calls := &s.signs, r.ModelCalls
	add(r.Trials.Observed < r.Trials.Planned && r.Stopped != plan.StoppedDecided,
		"only %d of %d trials are here, and those that finish first may not be typical", r.Trials.Observed, r.Trials.Planned)
	add(r.Stopped == plan.StoppedDecided, "the run stopped early, so its rates lean toward the verdict")
	add(r.Trials.Failed > 0 && !signs.failureTold,
		"%d of %d observed trials failed. Trial %d: %s", r.Trials.Failed, r.Trials.Observed, signs.failure.trial, signs.failure.text)
	add(r.Trials.Retried > 0, "%d failed trials were retried; if failing goes with losing, the rates now read too low", r.Trials.Retried)
	add(calls.RateLimited+calls.ServerErrors > 0, "the model answered 429 to %d calls and 5xx to %d; none of them counts as a loss", calls.RateLimited, calls.ServerErrors)
	add(calls.Unmatched > 0 && (len(s.plan.Config.Agents) > 0 || len(signs.edges) == 0),
		"%d model calls matched no agent, such as the one whose prompt starts %q; an agent that is not described hides its edges", calls.Unmatched, signs.unmatched.text)
	add(calls.Ambiguous > 0, "%d model calls matched several agents and were left out, such as the one whose prompt starts %q", calls.Ambiguous, signs.ambiguous.text)
	for _, what := range sortedKeys(signs.unread) {
		add(true, "fumble could not read %s (in %d trials)", what, signs.unread[what])
	}
	if success := r.Success; success != nil {
		add(success.Undecided > 0, "success is undecided in %d trials: %s", success.Undecided, commonest(success.UndecidedReasons))
	}
	isPriced := len(s.plan.Config.Prices) > 0
	add(isPriced && len(s.cost.unpriced) > 0, "there is no cost, since `prices` lacks %s", strings.Join(sortedKeys(s.cost.unpriced), ", "))
	add(r.Cost != nil && s.cost.estimated > 0, "%d replies gave no token count, so their cost takes four bytes of text for a token", s.cost.estimated)
	add(len(signs.unedited) > 0, "the variant could not be applied to some calls: %s", commonest(signs.unedited))
	add(s.plan.Config.Slip != nil, "the config may be misread: %v", s.plan.Config.Slip)
	for _, tool := range s.plan.Config.Workflow.StopAt {
		seen := slices.ContainsFunc(sortedKeys(signs.tools), func(name string) bool { return traces.NamesTool(name, tool) })
		add(!seen && calls.Live > 0, "`stop_at` names %s, which no model was offered", tool)
	}
	same := signs.sameness.repeated()
	add(same != "", "%s are the same word for word, so they are one sample; turn off any cache, or vary them with $FUMBLE_SEED", same)
	add(signs.fromLog, "this judges the messages in the log, not what each receiver's model saw")
	trial, from := signs.sharedState()
	add(trial > 0, "the trials are not independent: trial %d's first request holds ids from trial %d. Keep sessions and memory in $FUMBLE_WORKDIR", trial, from)
	for i, e := range r.Edges {
		for _, warning := range s.edgeWarnings(r, e, tallies[i]) {
			add(true, "%s: %s", e.Edge, warning)
		}
	}
	if s.audit != nil {
		r.Warnings = append(r.Warnings, s.audit.warnings(s.listing())...)
	}
}

func (s *summary) edgeWarnings(r *Report, e EdgeReport, tally *edgeTally) (warnings []string) {
	add := func(when bool, format string, args ...any) {
		if when {
			warnings = append(warnings, fmt.Sprintf(format, args...))
		}
	}
	if len(e.Items) == 0 {
		return nil
	}
	add(e.NotReached > 0, "%d of %d trials never reached this edge, and are outside its rate", e.NotReached, r.Trials.Observed)
	for _, reason := range sortedKeys(e.UnaccountedReasons) {
		add(true, "%d trials are unaccounted for: %s", e.UnaccountedReasons[reason], reason)
	}
	add(e.Harm != nil && e.PerTrial != nil, "twins damage only a trial's first crossing, so a loss on a later one may do more harm than is shown")
	restores := slices.ContainsFunc(s.plan.Config.Variant(r.Variant).Restore, func(edge traces.Edge) bool { return edge.Covers(tally.pair) })
	add(restores && e.Lost > 0, "%d handoffs still lose an item that was restored, so a perfect edge may buy more; "+
		"give it a `claim` that its rule accepts", e.Lost)
	add(e.NotCarried > 0, "on %d handoffs an item was present only because the receiver held it already", e.NotCarried)
	add(e.Late > 0 && !tally.declared.WindowVisit,
		"on %d handoffs a missing item came later, as from a file or a tool; `window: visit` on the edge accepts that", e.Late)
	unseen := s.signs.unseenAuthors[e.Edge]
	add(unseen > 0, "%d briefs are prose that no recorded agent wrote, so an agent may be out of sight", unseen)
	clusters := tally.loss.clusters()
	add(clusters < 20 && clusters < e.Handoffs, "the handoffs come from only %d %ss, so the intervals are wide and approximate", clusters, r.Cluster)
	var judged []string
	for _, item := range e.Items {
		if it, _ := s.plan.Config.Item(item.Item); !it.HasRule() {
			judged = append(judged, item.Item)
		}
		add(item.Handoffs == 0 && e.Handoffs > 0, "%s was never checked, since no case, record or message had a value for it", item.Item)
		add(item.Undecided > 0, "%s is undecided on %d handoffs: %s", item.Item, item.Undecided, commonest(item.UndecidedReasons))
		if d := item.Detection; d != nil {
			add(d.Void > 0, "%d twins for %s are void: %s", d.Void, item.Item, commonest(d.VoidReasons))
		}
	}
	add(e.Gate != nil && len(judged) > 0, "the gate rests on a judge for %s, so it holds for the rate as judged; `fumble calibrate` measures the judge's error",
		strings.Join(judged, ", "))
	if restart := e.Restart; restart != nil {
		add(restart.Crashed > 0, "the workflow failed as it resumed in %d twins, which count as lost; "+
			"check `workflow.resume` against `fumble show --kind lost-twin`", restart.Crashed)
	}
	if d := e.Detection; d != nil {
		add(d.Outcomes[Undecided] > 0, "%d of %d injected trials are undecided: %s", d.Outcomes[Undecided], d.Injected, commonest(d.UndecidedReasons))
	}
	if e.LossRate != nil {
		worst := slices.IndexFunc(e.Cases, func(c CaseReport) bool { return c.LossRate != nil && c.ClopperPearson.Lo() > e.ClopperPearson.Hi() })
		if worst >= 0 {
			c := e.Cases[worst]
			add(true, "case %s lost %d of %d handoffs, well above the average", c.Case, c.Lost, c.Handoffs)
		}
	}
	return warnings
}
