package judge

import (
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
	// The heads can take a guess or an offer for no statement, where the offline judge sees the claim's own words.
	if isOverlooked := f.Verdict == contract.Missing && f.Against == nil; isOverlooked || item.Assumed && f.Verdict != contract.Present {
		switch plain := (contract.Offline{}).Find(ctx, item, messages); {
		case item.Assumed && plain.Verdict == contract.Present:
			return plain
		case plain.Verdict == contract.Present, item.Assumed && plain.Verdict == contract.Undecided:
			f.Verdict, f.Reason = contract.Undecided, unsure
		}
	}
	return f
}

const unsure = "the local judge could not tell; reword the claim, or give the item a rule"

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
	last := len(rulings) - 1
	for last >= 0 && rulings[last] == absent {
		last--
	}
	if last >= 0 && !slices.Contains(rulings, stated) {
		_, corrected, err := q.lastWord(ctx, passages[last])
		if err != nil {
			return contract.Finding{}, err
		}
		if corrected != nil {
			passages[last], rulings[last] = corrected, stated
		}
	}
	seeming, err := q.narrow(ctx, only(passages, rulings, stated))
	statements := slices.DeleteFunc(slices.Clone(seeming), func(e excerpt) bool { return !e.asserts(q.claim) })
	switch denials := only(passages, rulings, denied); {
	case err != nil:
		return contract.Finding{}, err
	case len(statements) > 0:
	case seeming != nil, slices.Contains(rulings, unclear):
		return undecided(unsure), nil
	case denials != nil:
		return q.overruled(ctx, "the text says otherwise", denials[len(denials)-1])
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
		return q.overruled(ctx, "it is stated, and then overruled", later[slices.Index(rulings, denied)])
	case slices.Contains(rulings, unclear), slices.Contains(rulings, absent):
		return undecided("it is stated, but what follows may change it; give the item a rule"), nil
	}
	// One sentence may hold several items, and a fault is to cut only this one.
	clauses, err := q.narrow(ctx, statements)
	return contract.Finding{Verdict: contract.Present, Spans: slices.Concat(clauses...).spans()}, err
}

// overruled keeps the sentences of the passage that contradict the claim, or all of it if none does alone.
func (q localQuestion) overruled(ctx context.Context, reason string, by excerpt) (contract.Finding, error) {
	denying, _, err := q.lastWord(ctx, by)
	if denying == nil {
		denying = by
	}
	return contract.Finding{Verdict: contract.Missing, Reason: reason, Against: denying.spans()}, err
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

// A score beyond cut is yes, and one under -cut no. deniesCut is lower, since a passage that passes it is only read again.
// plainCut is higher, since a fault takes out what passes it.
const cut, deniesCut, plainCut = 0.2, -0.4, 0.5

func (q localQuestion) pairs(excerpts []excerpt) []local.Pair {
	pairs := make([]local.Pair, len(excerpts))
	for i, e := range excerpts {
		pairs[i] = q.task.Pair(q.claim, e.pieces())
	}
	return pairs
}

// read returns what each excerpt says of the claim.
func (q localQuestion) read(ctx context.Context, excerpts []excerpt) ([]ruling, error) {
	all, err := q.score(ctx, q.pairs(excerpts))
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
