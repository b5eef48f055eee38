package score

import (
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

// success never blames the workflow for a task that an outage may have spoiled.
func (r *record) success() Success {
	var f contract.Finding
	switch success, grade := r.Config.Success, r.Trial.Grade; {
	case success == nil:
		return Success{}
	case r.Trial.Source != "":
		return Success{} // a trace has no stdout, and was not graded
	case success.Command.Empty():
		f = r.outputHolds(success.Requires)
	case grade == nil, r.OtherGrader:
		f = incomplete("the trial was not graded by this `success.command`; start a new run").over(f)
	case grade.Doubt != "":
		f = incomplete(grade.Doubt).over(f)
	case grade.Done:
		f.Verdict = contract.Present
	default:
		f.Verdict = contract.Missing
	}
	if f.Verdict == contract.Missing && r.failedForGood() {
		return Success{contract.Undecided, "a call failed for good; " + settlesOutage}
	}
	if f.Verdict != contract.Undecided {
		f.Reason = ""
	}
	return Success{f.Verdict, f.Reason}
}

// outputHolds returns the worst finding of the items in the trial's output. Those that its case lacks are not required.
func (r *record) outputHolds(names []string) (worst contract.Finding) {
	output, cut := r.Config.FinalOutput(r.Trial), ""
	if strings.Contains(output, traces.OutputCut) {
		cut = "the trial's stdout was too long to keep whole; grade it with `success.command`"
	}
	for _, name := range names {
		item, _ := r.config.Item(name)
		item, empty := item.Fill(r.Trial.Values)
		if empty != nil {
			continue
		}
		for _, value := range r.valuesAt(&flow.Crossing{Handoff: traces.Handoff{At: r.Trial.End}}, []contract.Item{item}) {
			if f := r.find(value, []traces.Message{traces.Say(traces.Assistant, output)}, cut); worst.Verdict.Worse(f.Verdict) != worst.Verdict {
				worst = f
			}
		}
	}
	if worst.Verdict == "" {
		return incomplete("the trial has none of the columns or values that `success.requires` uses").over(worst)
	}
	return worst
}
