package judge

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/judge/local"
	"github.com/fumbleprof/fumble/internal/text/english"
	"github.com/fumbleprof/fumble/traces"
)

const byLocal = "local"

// A scorer says what the local judge's heads make of each pair.
type scorer func(context.Context, []local.Pair) ([]scores, error)

// A localQuestion is one claim, put to the local judge's model for one task.
type localQuestion struct {
	score scorer
	task  local.Task
	claim string
}

// localClaims is a contract.Judge that reads every passage for a claim, and lets the last word on it count.
type localClaims struct{ score scorer }

// Find implements contract.Judge.
func (m localClaims) Find(ctx context.Context, item contract.Item, messages []traces.Message) contract.Finding {
	q := localQuestion{m.score, local.Claims, item.Claim}
	f := q.finding(ctx, messages, q.stated)
	// The heads take a guess for no statement, and this item is meant to arrive as one.
	if item.Assumed && f.Verdict != contract.Present {
		switch plain := (contract.Offline{}).Find(ctx, item, messages); plain.Verdict {
		case contract.Present:
			return plain
		case contract.Undecided:
			f.Verdict, f.Reason = contract.Undecided, cmp.Or(f.Reason, "it may be there as a guess in other words; give the item a rule")
		}
	}
	return f
}

// localNotices is a contract.Judge for which an item is present in output that misses its claim.
type localNotices struct{ score scorer }

// Find implements contract.Judge.
func (m localNotices) Find(ctx context.Context, item contract.Item, output []traces.Message) contract.Finding {
	q := localQuestion{m.score, local.Notices, item.Claim}
	f := q.finding(ctx, output, q.noticed)
	if f.Verdict == contract.Missing && english.SaysSomethingIsLacking(ctx, output) {
		f.Verdict, f.Reason = contract.Undecided, "an agent says that something is missing, and not what; give the item a `noticed` rule"
	}
	return f
}

type decider func(context.Context, []excerpt, []ruling) (contract.Finding, error)

// finding reads all the passages, and has decide sum them up. Nothing is missing from text that the model cannot read.
func (q localQuestion) finding(ctx context.Context, messages []traces.Message, decide decider) (f contract.Finding) {
	defer func() { f.By = byLocal }()
	if strings.TrimSpace(q.claim) == "" || len(q.claim) > q.task.PassageBytes {
		return undecided("the local judge needs a `claim` of one short sentence")
	}
	passages := excerptsOf(ctx, messages, q.task.PassageBytes)
	rulings, err := q.read(ctx, passages)
	if err == nil {
		f, err = decide(ctx, passages, rulings)
	}
	switch {
	case err != nil:
		return undecided(err.Error())
	case f.Verdict != contract.Missing:
	case hasAttachment(messages) && q.task == local.Claims:
		return undecided("the local judge cannot read the attachment that may hold it; give the item a rule")
	case english.HasForeign(ctx, q.claim) || hasForeign(ctx, messages):
		return undecided("the local judge reads only English; give the item a rule, or use a model `judge`")
	}
	return f
}

func undecided(reason string) contract.Finding {
	return contract.Finding{Verdict: contract.Undecided, Reason: reason}
}

func hasForeign(ctx context.Context, messages []traces.Message) bool {
	return slices.ContainsFunc(messages, func(m traces.Message) bool {
		return slices.ContainsFunc(m.Parts, func(p traces.Part) bool { return english.HasForeign(ctx, p.Text) })
	})
}

func (q localQuestion) stated(ctx context.Context, passages []excerpt, rulings []ruling) (contract.Finding, error) {
	statements, err := q.narrow(ctx, only(passages, rulings, stated))
	denials := only(passages, rulings, denied)
	switch {
	case err != nil:
		return contract.Finding{}, err
	case statements != nil:
	case slices.Contains(rulings, unclear):
		return undecided("the local judge could not tell; reword the claim, or give the item a rule"), nil
	case denials != nil:
		return overruled("the text says otherwise", denials), nil
	default:
		return contract.Finding{Verdict: contract.Missing}, nil
	}

	// Each later passage that bears on the claim is read after its last statement, to see which stands.
	var later, joined []excerpt
	for i := len(passages) - 1; rulings[i] != stated; i-- {
		if rulings[i] != absent {
			later, joined = append(later, passages[i]), append(joined, statements[len(statements)-1].before(passages[i]))
		}
	}
	switch rulings, err := q.read(ctx, joined); {
	case err != nil:
		return contract.Finding{}, err
	case slices.Contains(rulings, denied):
		return overruled("it is stated, and then overruled", only(later, rulings, denied)), nil
	case slices.Contains(rulings, unclear), slices.Contains(rulings, absent):
		return undecided("it is stated, but what follows may change it; give the item a rule"), nil
	}
	// One sentence may hold several items, and a fault is to cut only this one.
	clauses, err := q.narrow(ctx, statements)
	return contract.Finding{Verdict: contract.Present, Spans: slices.Concat(clauses...).spans()}, err
}

func overruled(reason string, by []excerpt) contract.Finding {
	return contract.Finding{Verdict: contract.Missing, Reason: reason, Against: slices.Concat(by...).spans()}
}

// only returns the excerpts that have the ruling.
func only(excerpts []excerpt, rulings []ruling, want ruling) (some []excerpt) {
	for i, r := range rulings {
		if r == want {
			some = append(some, excerpts[i])
		}
	}
	return some
}

// noticed takes one notice as enough, and needs every passage to be silent.
func (q localQuestion) noticed(_ context.Context, passages []excerpt, rulings []ruling) (contract.Finding, error) {
	switch notices := only(passages, rulings, stated); {
	case notices != nil:
		return contract.Finding{Verdict: contract.Present, Spans: slices.Concat(notices...).spans()}, nil
	case slices.Contains(rulings, unclear):
		return undecided("the local judge could not tell whether an ask is about the item; give the item a `noticed` rule"), nil
	}
	return contract.Finding{Verdict: contract.Missing}, nil
}

// narrow takes excerpts that state the claim, and returns the units of each that do so alone, or else the fewest in a row.
func (q localQuestion) narrow(ctx context.Context, excerpts []excerpt) (least []excerpt, err error) {
	for _, e := range excerpts {
		units := e.units()
		if len(units) < 2 {
			least = append(least, e)
			continue
		}
		alone := slices.Collect(slices.Chunk(units, 1))
		rulings, err := q.read(ctx, alone)
		stating := only(alone, rulings, stated)
		if stating == nil && err == nil {
			units, err = q.trim(ctx, units)
			stating = []excerpt{units}
		}
		if err != nil {
			return nil, err
		}
		least = append(least, stating...)
	}
	return least, nil
}

// trim drops units from each end for as long as the rest state the claim. None does alone.
func (q localQuestion) trim(ctx context.Context, e excerpt) (excerpt, error) {
	for _, front := range []int{1, 0} {
		for len(e) > 2 {
			shorter := e[front : len(e)-1+front]
			rulings, err := q.read(ctx, []excerpt{shorter})
			if err != nil {
				return nil, err
			}
			if rulings[0] != stated {
				break
			}
			e = shorter
		}
	}
	return e, nil
}

// A score beyond cut is yes, and one under -cut no. deniesCut is lower, since a passage that passes it is only read again.
const cut, deniesCut = 0.2, -0.4

// read returns what each excerpt says of the claim.
func (q localQuestion) read(ctx context.Context, excerpts []excerpt) ([]ruling, error) {
	pairs := make([]local.Pair, len(excerpts))
	for i, e := range excerpts {
		pairs[i] = q.task.Pair(q.claim, e.pieces())
	}
	all, err := q.score(ctx, pairs)
	rulings := make([]ruling, len(all))
	for i, s := range all {
		yes := s.States
		if q.task == local.Notices {
			yes = s.Notices
		}
		switch {
		case yes > cut:
			rulings[i] = stated
		case yes > -cut:
			rulings[i] = unclear
		case s.Denies > deniesCut:
			rulings[i] = denied
		default:
			rulings[i] = absent
		}
	}
	return rulings, err
}
