package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/profiler"
)

// verdicts says whether the run passed, and why. The gates that decided it come first.
func verdicts(r *profiler.Report) []fact {
	var deciding, others []fact
	add := func(v profiler.Verdict, text string) {
		if v == r.Verdict {
			deciding = append(deciding, verdictFact(v, text))
		} else {
			others = append(others, verdictFact(v, text))
		}
	}
	if r.Verdict == profiler.Unmeasured && r.Problem != "" {
		deciding = []fact{{Label: "Not measured", Tone: doubt, Cells: []cell{words(r.Problem)}}}
	}
	for _, v := range r.ByVariant() {
		for _, e := range v.Edges {
			if g := e.Gate; g != nil {
				add(g.Verdict, within(v, e.Edge)+aside(thresholds(g))+": "+g.Reason+".")
			}
		}
		if v.Baseline != nil {
			add(v.Baseline.Verdict, within(v, "baseline")+": "+comparisonReason(v.Baseline)+".")
		}
	}
	slices.SortStableFunc(others, func(a, b fact) int { return oneIf(a.Tone == good) - oneIf(b.Tone == good) })
	var overall []fact
	switch gates := len(deciding) + len(others); {
	case r.Verdict == profiler.Inconclusive:
		overall = []fact{say("Gate", "Not passed, though not failed either (exit 3). It needs more trials, which `fumble plan` can size, or fewer that are undecided.")}
	case r.Verdict == profiler.Fail && others != nil:
		overall = []fact{say("Gate", fmt.Sprintf("Failed, on %d of its %d checks.", len(deciding), gates))}
	case r.Verdict == "" && len(contracted(r)) > 0:
		overall = []fact{say("Gate", "None was applied, so nothing passed or failed. `--max-loss 5%` sets one.")}
	}
	return slices.Concat(overall, deciding, others)
}

// within puts the report's variant, if it has one, before a name.
func within(r *profiler.Report, name string) string {
	if r.Variant == "" {
		return name
	}
	return r.Variant + ", " + name
}

func verdictFact(v profiler.Verdict, text string) fact {
	f := say(strings.ToUpper(string(v)), text)
	f.Tone = toneOf(v)
	return f
}

func thresholds(g *profiler.Gate) string {
	var loss, detection, decided string
	if g.MaxLoss != nil {
		loss = "max loss " + level(*g.MaxLoss) + " of " + g.Unit + "s"
	}
	if g.MinDetection != nil {
		detection = "min detection " + level(*g.MinDetection)
	}
	if g.DecidedAt > 0 {
		decided = fmt.Sprint("decided at trial ", g.DecidedAt, " by a test made for stopping early")
	}
	return list(loss, detection, decided)
}
