package score

import (
	"cmp"

	"github.com/fumbleprof/fumble/contract"
)

// A doubt is why scoring cannot tell. Logic looks at its kind, and only a verdict's reason has its words.
type doubt struct {
	kind doubtKind
	// detail is a judge's or the record's own account.
	detail string
}

type doubtKind int

const (
	noDoubt doubtKind = iota
	judgeUndecided
	recordIncomplete
	itemRedacted
	modelOutage
	trialFailed
	noOutput
	outputCut
	callUnattributed
)

func (d doubt) String() string {
	switch d.kind {
	case judgeUndecided:
		return cmp.Or(d.detail, "the judge could not tell")
	case itemRedacted:
		return "what the item looks for was redacted; a run's own config can still measure it if it is a phrase or a claim"
	case modelOutage:
		return "a call failed (" + d.detail + "), and the workflow went on without its reply; " + settlesOutage
	case trialFailed:
		return "the trial failed or timed out; if it halts for a missing item, give the item a `noticed` rule"
	case noOutput:
		return "no output followed the handoff; report the receiver's with the tap"
	case outputCut:
		return "the output was too long to keep whole; report the receiver's with the tap"
	case callUnattributed:
		return "a later model call could not be attributed or read; describe its agent under `agents`"
	}
	return d.detail
}

// incomplete returns the doubt that a record states, if it states one.
func incomplete(why string) doubt {
	if why == "" {
		return doubt{}
	}
	return doubt{recordIncomplete, why}
}

// over returns the finding as undecided, if there is a doubt.
func (d doubt) over(f contract.Finding) contract.Finding {
	if d.kind != noDoubt {
		f.Verdict, f.Reason = contract.Undecided, d.String()
	}
	return f
}
