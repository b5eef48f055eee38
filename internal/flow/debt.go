package flow

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// A debt is a crossing that is owed to a thread, whenever that next listens: a child's return, or a message.
type debt struct {
	*Crossing
	to *thread
	// answers is the errand whose result a return may come in. A message has none.
	answers *errand
	message *errand
	// whole is its longest passage, and pieces are its sentences, both squeezed.
	words func() (whole string, pieces squeezed)
	// since is where the news starts that came after it.
	since int
	// settled says that its words have arrived. One that has a Receiver without that is provisional.
	settled, cancelled bool
}

func (t *Tracker) owe(from *visit, call *traces.Call, to *thread, message *errand) *debt {
	d := &debt{Crossing: leaving(from, call, to.agent), to: to, message: message, since: len(to.news)}
	parts := append(partsOf(call.Output, traces.Text), ToolCalls(call.Output)...) // it may reply through any tool
	if written := writtenActions(call); written != nil {
		parts = written
	}
	if message != nil {
		d.Tool, parts = message.tool, []traces.Part{*message.tool}
	} else {
		d.answers = from.thread.errand
	}
	d.words = sync.OnceValues(func() (string, squeezed) { return t.wordsOf(parts, d.answers) })
	to.owed, to.unsettled = append(to.owed, d), append(to.unsettled, d)
	return d
}

// wordsOf leaves out a sentence that only repeats the errand, since an acknowledgement may repeat it too.
func (t *Tracker) wordsOf(parts []traces.Part, asked *errand) (whole string, pieces squeezed) {
	const minPiece = 20 // squeezed; a shorter sentence, such as "All tests pass", is in many replies
	for _, p := range parts {
		for _, l := range text.Layers(p.Text) {
			if own := text.Squeeze(l.Text); len(own) > len(whole) && (p.Kind == traces.Text || l.Parent != nil) {
				whole = own
			}
			for _, sentence := range text.Sentences(l.Text) {
				piece := text.Squeeze(sentence.Of(l.Text))
				if len(piece) >= minPiece && (asked == nil || !asked.words().holds(piece)) {
					pieces = append(pieces, piece)
				}
			}
		}
	}
	return whole, pieces
}

// hadItsChance reports whether the debt has arrived, or the sender has stopped and the receiver has called since.
func (d *debt) hadItsChance() bool {
	hasStopped := isFinal(d.SentBy) || d.SentBy.Error != ""
	return d.settled || hasStopped && len(d.to.news) > d.since
}

func (d *debt) cancel() {
	d.cancelled = true
	d.depart()
}

// settle returns the debts that arrive with the call. Each stretch of new text pays one debt only.
func (th *thread) settle(call *arrival) (arrived []*Crossing) {
	th.unsettled = slices.DeleteFunc(th.unsettled, func(d *debt) bool { return d.settled || d.cancelled })
	isRetry := call.before != nil && call.retries(call.before) // which can bring nothing new
	if len(th.unsettled) == 0 || isRetry {
		return nil
	}
	th.news = append(th.news, call)
	unpaid := map[*traces.Part]squeezed{}
	for _, part := range call.fresh() {
		unpaid[part] = call.texts.all([]traces.Message{{Parts: []traces.Part{*part}}})
	}
	// Most returns come whole in their own results, and then need not be looked for in all the others.
	for _, pairs := range []func(*debt, *traces.Part) bool{(*debt).isResult, nil} {
		for _, p := range th.payments(call, unpaid, pairs) {
			isDue := !p.debt.settled && (pairs == nil || p.whole)
			if isDue && p.spend(unpaid[p.part]) {
				arrived = append(arrived, p.settle(call))
			}
		}
	}
	// A tool's result without the words may be them in other words, or only say that the child has started.
	for _, d := range th.unsettled {
		results := only(call.fresh(), d.isResult)
		if !d.settled && d.Receiver == nil && results != nil {
			d.Provisional, d.Parts = true, partSet{}.add(results)
			arrived = append(arrived, d.Crossing)
		}
	}
	return only(arrived, func(c *Crossing) bool { return c.From != c.To })
}

// A payment is some of a debt's words, in a new part of its receiver's context.
type payment struct {
	*debt
	part  *traces.Part
	found string
	whole bool
}

// payments returns those among the pairs, or among all if that is nil, that have the most to show first.
// All of a reply comes before a piece of one, and an errand's own result before another's.
func (th *thread) payments(call *arrival, unpaid map[*traces.Part]squeezed, pairs func(*debt, *traces.Part) bool) (all []payment) {
	for _, d := range slices.Backward(th.unsettled) {
		for _, part := range call.fresh() {
			if d.settled || pairs != nil && !pairs(d, part) {
				continue
			}
			found, whole := d.wordsIn(unpaid[part], d.isResult(part))
			// Which copy took which errand may have been a guess, so all of a reply counts wherever it is.
			if found != "" && (whole || !th.isAnothersResult(part, d)) {
				all = append(all, payment{d, part, found, whole})
			}
		}
	}
	rank := func(p payment) []int { return []int{oneIf(p.whole), oneIf(p.isResult(p.part)), len(p.found)} }
	slices.SortStableFunc(all, func(a, b payment) int { return slices.Compare(rank(b), rank(a)) })
	return all
}

// spend takes the payment's words out of the part's text. If they have paid another debt, it makes do with what is left.
func (p *payment) spend(unpaid squeezed) bool {
	if !unpaid.holds(p.found) {
		p.found, p.whole = p.wordsIn(unpaid, p.isResult(p.part))
	}
	for i, layer := range unpaid {
		unpaid[i] = strings.Replace(layer, p.found, " ", oneIf(p.found != ""))
	}
	return p.found != ""
}

func (p payment) settle(call *arrival) *Crossing {
	p.depart()
	p.settled, p.Whole, p.Provisional, p.Parts = true, p.whole, false, partSet{p.part: true}
	if !p.whole && p.answers != nil && p.answers.tool.CallID != "" {
		p.Parts.add(only(call.fresh(), p.isResult))
	}
	if p.message != nil {
		p.message.takers = append(p.message.takers, p.to)
	}
	return p.Crossing
}

func (d *debt) wordsIn(texts squeezed, isResult bool) (words string, isWhole bool) {
	whole, pieces := d.words()
	switch {
	case !isResult && !tells(whole):
		return "", false
	case texts.holds(whole):
		return whole, true
	}
	if n := texts.longest(squeezed{whole}); n > 0 {
		words = whole[:n]
	}
	if d.message == nil && !isFinal(d.SentBy) {
		return words, false // a sentence of an ordinary tool's arguments may be anywhere
	}
	for _, piece := range pieces {
		if len(piece) > len(words) && texts.holds(piece) {
			words = piece
		}
	}
	return words, false
}

// tells reports whether squeezed words are unlikely to be anywhere by chance: they are many, or a code or figure.
func tells(words string) bool {
	const shortestCode = 5
	return len(words) >= minTelling || len(words) >= shortestCode && hasDigit(words)
}

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

func (d *debt) isResult(part *traces.Part) bool {
	if d.answers != nil && d.answers.written {
		return isObservation(part) && len(d.to.calls) == d.answers.age
	}
	return d.answers != nil && part.Kind == traces.ToolResult && mayAnswer(*part, *d.answers.tool)
}

// isAnothersResult reports whether the part answers an errand that another child took.
func (th *thread) isAnothersResult(part *traces.Part, d *debt) bool {
	return part.Kind == traces.ToolResult && !d.isResult(part) && th.started[part.CallID]
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// closeDebts returns the crossings that were owed to a thread. One whose words never came is judged on all that did.
func (t *Tracker) closeDebts(th *thread) (crossings []*Crossing) {
	ids := sync.OnceValue(th.childIDs)
	for _, d := range th.owed {
		later := th.news[d.since:]
		// A background child whose last call asked for a tool was cut off, or has a result that no request shows.
		askedForTool := d.SentBy.Error == "" && !isFinal(d.SentBy)
		midTask := askedForTool && d.message == nil && d.Receiver == nil
		switch {
		case d.cancelled, d.From == d.To:
			continue
		case d.settled:
		case len(later) > 0 && !midTask:
			t.gather(d, later, ids())
		case !t.declares(d.From, d.To):
			continue
		case midTask:
			d.Incomplete = "the trial ended before the sender did"
		default:
			d.Incomplete = "the receiver made no call after it was sent"
		}
		crossings = append(crossings, d.Crossing)
	}
	return crossings
}

// childIDs returns the ids by which the harness speaks of the thread's children: each is in one errand's result alone.
func (th *thread) childIDs() map[string]*errand {
	const longestReceipt = 60 // words; a longer result is the child's own
	ids, shared := map[string]*errand{}, map[string]bool{}
	for _, d := range th.owed {
		if d.answers == nil || d.cancelled {
			continue
		}
		receipt := d.answers.receipt()
		for _, word := range receipt {
			isID := len(word) > 1 && hasDigit(word) && occurrences(d.Sent, word) == 0
			if isID && len(receipt) <= longestReceipt {
				shared[word] = shared[word] || ids[word] != nil && ids[word] != d.answers
				ids[word] = d.answers
			}
		}
	}
	maps.DeleteFunc(ids, func(word string, _ *errand) bool { return shared[word] })
	return ids
}

// isAboutAnother reports whether a part has the id of another child, and not that of the debt's own.
func (d *debt) isAboutAnother(part *traces.Part, ids map[string]*errand) (another bool) {
	for _, word := range namesIn(part.Text) {
		if e := ids[word]; e != nil && e == d.answers {
			return false
		} else if e != nil {
			another = true
		}
	}
	return another && d.message == nil && !d.isResult(part)
}

// gather gives a debt all that its receiver got afterwards, less what is plainly another child's.
func (t *Tracker) gather(d *debt, later []*arrival, ids map[string]*errand) {
	if d.Receiver == nil {
		d.arrive(t.visitOf[later[0].Call], later[0])
	}
	d.Received, d.Parts, d.Provisional, d.Whole = slices.Clip(d.Received), partSet{}, true, false
	for _, call := range later {
		d.Parts.add(only(call.fresh(), func(part *traces.Part) bool {
			return !d.to.isAnothersResult(part, d) && !d.isAboutAnother(part, ids)
		}))
		if !call.Start.Equal(d.At) {
			d.Received = append(d.Received, call.messagesWith(d.Parts)...)
		}
		if d.Incomplete == "" {
			d.Incomplete = call.Incomplete
		}
	}
}
