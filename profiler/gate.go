package profiler

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/stats"
)

// gate gives each edge that has a threshold its verdict, and the report the worst of them.
func (s *summary) gate(r *Report, tallies []*edgeTally) {
	tests := 0
	for _, e := range tallies {
		tests += oneIf(e.declared.MaxLoss != nil) + oneIf(e.declared.MinDetection != nil)
	}
	if s.plan.Shards > 1 {
		if tests > 0 {
			r.Warnings = append(r.Warnings, "a shard is not gated; `fumble report` over all the shards gives the verdict")
		}
		if s.plan.Baseline != "" {
			r.Warnings = append(r.Warnings, "a shard is not compared; give --baseline to `fumble report` over all the shards")
		}
		return
	}
	// Any one test can fail the run, so they share the chance of a false fail. Passing needs them all, and no correction.
	strict := shared(s.plan.Confidence, tests*len(s.plan.Forms()))
	sharingFrom, _ := s.signs.sharedState()
	for i, e := range tallies {
		g := &Gate{Unit: "handoff", MaxLoss: e.declared.MaxLoss, MinDetection: e.declared.MinDetection}
		switch {
		case g.MaxLoss == nil && g.MinDetection == nil:
			continue
		case s.sequential != nil:
			s.sequential.fill(g, e.declared.Edge)
		case g.MaxLoss != nil:
			g.Verdict, g.Reason = lossVerdict(e.gated(r.Trials.Planned-r.Trials.Observed), *g.MaxLoss, s.plan.Confidence, strict)
		}
		if item := unchecked(e.declared, tallies, wasChecked); g.Verdict == Pass && item != "" {
			g.Verdict, g.Reason = Inconclusive, item+" was never checked; no case, record or message had a value for it"
		}
		if g.MinDetection != nil {
			verdict, reason := detectionVerdict(e, r, *g.MinDetection, strict)
			if item := unchecked(e.declared, tallies, s.wasInjected); verdict == Pass && item != "" {
				verdict, reason = Inconclusive, "no twin for "+item+" was decided; --item chooses the items to inject"
			}
			if worse(g.Verdict, verdict) != g.Verdict {
				g.Verdict, g.Reason = verdict, reason
			} else if verdict == g.Verdict {
				g.Reason += "; " + reason
			}
		}
		if g.Verdict == Pass && sharingFrom > 0 {
			g.Verdict, g.Reason = Inconclusive, "the trials share state, so no interval holds; keep sessions and memory in $FUMBLE_WORKDIR"
		}
		if g.Verdict == Pass && s.audit != nil && s.audit.cutOff {
			g.Verdict, g.Reason = Inconclusive, "a file breaks off, so any number of trials may be missing; mend or remove the one that the warning names"
		}
		r.Edges[i].Gate, r.Verdict = g, worse(r.Verdict, g.Verdict)
	}
}

// shared returns the confidence for each of several tests, so that together they err no more than one would.
func shared(confidence float64, tests int) float64 {
	if tests <= 1 {
		return confidence
	}
	return 1 - (1-confidence)/float64(tests)
}

// unchecked returns an item of the declared edge that has not been checked on any pair under it, or "".
func unchecked(declared config.Edge, tallies []*edgeTally, checked func(e *edgeTally, item string) bool) string {
	for _, item := range declared.Requires {
		if !slices.ContainsFunc(tallies, func(e *edgeTally) bool { return e.declared.Edge == declared.Edge && checked(e, item) }) {
			return item
		}
	}
	return ""
}

func wasChecked(e *edgeTally, item string) bool { return e.items[item].loss.n > 0 }

// wasInjected holds too for an item that was not to be.
func (s *summary) wasInjected(e *edgeTally, item string) bool {
	isTarget := slices.Contains(s.plan.Targets, plan.Target{Edge: e.declared.Edge, Item: item})
	return !isTarget || e.items[item].detection.noticed.decided()
}

func worse(a, b Verdict) Verdict {
	order := []Verdict{"", Pass, Inconclusive, Unmeasured, Fail}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

func lossVerdict(loss tally, threshold, confidence, strict float64) (Verdict, string) {
	var doubt, benefit string
	if loss.undecided > 0 {
		doubt = fmt.Sprintf(", counting %d undecided, unaccounted or not run as lost", loss.undecided)
		benefit = fmt.Sprintf(", even if none of the %d undecided, unaccounted or not run was lost", loss.undecided)
	}
	upper, lower := loss.interval(stats.ClopperPearson, confidence).Hi(), loss.interval(stats.ClopperPearson, strict).Lo()
	lowered := ""
	if loss.yes > 0 {
		lowered = stricter("lower", confidence, strict)
	}
	switch limit := percent(threshold); {
	case !loss.decided():
		return Inconclusive, "no handoff was decided"
	case threshold == 0 && loss.yes > 0:
		return Fail, fmt.Sprintf("%d of %d handoffs were lost, and none may be", loss.yes, loss.n)
	case threshold == 0 && loss.undecided > 0:
		return Inconclusive, fmt.Sprintf("no loss was seen, but %d are undecided, unaccounted or not run", loss.undecided)
	case threshold == 0:
		return Pass, fmt.Sprintf("no loss was seen in %d handoffs; the rate could still be up to %s", loss.n, percent(upper))
	case upper <= threshold:
		return Pass, fmt.Sprintf("the loss rate is at most %s, within %s%s", percent(upper), limit, doubt)
	case lower > threshold:
		return Fail, fmt.Sprintf("the loss rate is at least %s, over %s%s%s", percent(lower), limit, benefit, lowered)
	default:
		return Inconclusive, fmt.Sprintf("the loss rate could be %s to %s, either side of %s%s%s", percent(lower), percent(upper), limit, doubt, lowered)
	}
}

// stricter says why one of a gate's bounds is further out than the report's interval, if it is.
func stricter(bound string, confidence, strict float64) string {
	if strict == confidence {
		return ""
	}
	return fmt.Sprintf(" (the %s bound is at a stricter %.4g%% confidence, since any of several gates could fail by chance)", bound, 100*strict)
}

func detectionVerdict(e *edgeTally, r *Report, threshold, strict float64) (Verdict, string) {
	d := &e.detection
	// A trial that is unaccounted for, or whose handoff is undecided, has had no twin.
	doubtful := float64(e.absent.total()+e.perTrial.undecided) / float64(max(e.reached+e.absent.total(), 1))
	lower := (1 - doubtful) * d.gateInterval(r.Confidence).Lo()
	upper := (1-doubtful)*d.gateInterval(strict).Hi() + doubtful
	share, raised := "detection less false alarms", stricter("upper", r.Confidence, strict)
	if doubtful > 0 {
		share += fmt.Sprintf(", allowing for the %s of trials that are in doubt,", percent(doubtful))
	}
	switch limit := percent(threshold); {
	case !d.noticed.decided():
		return Inconclusive, "no injected trial was decided"
	case r.Trials.Observed < r.Trials.Planned:
		return Inconclusive, "detection is gated only on a whole run"
	case lower >= threshold:
		return Pass, fmt.Sprintf("%s is at least %s, which meets %s", share, percent(lower), limit)
	case upper < threshold:
		return Fail, fmt.Sprintf("%s is at most %s, under %s%s", share, percent(upper), limit, raised)
	default:
		return Inconclusive, fmt.Sprintf("%s could be %s to %s, either side of %s%s", share, percent(lower), percent(upper), limit, raised)
	}
}

// percent keeps three digits, so that a bound just past a threshold does not read as equal to it.
func percent(rate float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(100*rate, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + "%"
}
