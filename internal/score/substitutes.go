package score

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// substitutes returns a finder of values of the item's kind that are not its own, whatever words surround them: amounts, dates
// and ids of the same shape. A bare number counts where the control, which had the item, put
// the item's, and for an amount, right after a word of the claim or a word for an amount.
func substitutes(item contract.Item, control []traces.Message) func(output []traces.Message) []traces.Span {
	own := valuesIn(traces.Part{Text: item.Claim + "\n" + strings.Join(item.Match, "\n")})
	isOwn := func(v value) bool { return slices.ContainsFunc(own, func(o value) bool { return o.text == v.text }) }
	sought := map[string]bool{}
	for _, v := range own {
		sought[v.kind] = v.kind != bareNumber
	}
	for _, m := range control {
		for _, p := range m.Parts {
			for _, v := range valuesIn(p) {
				sought[v.place] = sought[v.place] || v.place != "" && isOwn(v)
			}
		}
	}
	topic := text.Topic(item.Claim + " " + item.Name)
	standsForAmount := func(v value) bool {
		return sought["money"] && v.kind == bareNumber && !v.counts && (v.label == "amount" || slices.Contains(topic, v.label))
	}
	return func(output []traces.Message) (spans []traces.Span) {
		for i, m := range output {
			for j, p := range m.Parts {
				for _, v := range valuesIn(p) {
					if !isOwn(v) && (sought[v.kind] || sought[v.place] || standsForAmount(v)) {
						spans = append(spans, traces.Span{Message: i, Part: j, Start: v.Start, End: v.End})
					}
				}
			}
		}
		return spans
	}
}

// A value is an amount, a date, an id or a number in a text.
type value struct {
	text.Span
	// text is its plain form, and place the tool and the words that come before it.
	text, kind, place string
	// label is the last word before it that is not a common one. Counts says that such a word follows it, as in "3 nodes".
	label  string
	counts bool
}

const bareNumber = "number"

var (
	valueKinds = map[text.Kind]string{text.Number: bareNumber, text.Money: "money", text.Date: "date"}
	idLike     = lazy.Regexp(`\b[A-Za-z]{2,}[-_]?\d{3,}\b`)
	inShape    = lazy.Regexp(`\d+`)
)

func valuesIn(p traces.Part) (values []value) {
	for _, at := range idLike().FindAllStringIndex(p.Text, -1) {
		id := strings.ToLower(p.Text[at[0]:at[1]])
		values = append(values, value{Span: text.Span{Start: at[0], End: at[1]}, text: id, kind: "id " + inShape().ReplaceAllString(id, "0")})
	}
	ids := len(values)
	// In a tool's arguments one word is a key. In prose it takes two to tell a place.
	var before [2]string
	label, tokens := "", text.Tokens(p.Text)
	isTopic := func(t text.Token) bool { return t.Kind == text.Word && !text.Common(t.Text) }
	for i, t := range tokens {
		if isTopic(t) && t.Text != "set" {
			label = t.Text
		}
		kind := valueKinds[t.Kind]
		isInID := func(id value) bool { return id.Start <= t.Start && t.Start < id.End }
		if t.Kind == text.Word && p.Kind == traces.ToolCall {
			before = [2]string{p.Tool, t.Text}
		} else if t.Kind == text.Word {
			before = [2]string{before[1], t.Text}
		} else if kind != "" && !slices.ContainsFunc(values[:ids], isInID) {
			counts := i+1 < len(tokens) && isTopic(tokens[i+1]) && p.Text[t.End:tokens[i+1].Start] == " "
			values = append(values, value{text.Span{Start: t.Start, End: t.End}, t.Text, kind, "after " + before[0] + " " + before[1], label, counts})
			label = ""
		}
	}
	return values
}
