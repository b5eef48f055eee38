package score

import (
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/traces"
)

func TestSubstitutes(t *testing.T) {
	// A text that starts with a tool's name and a brace is a call of it.
	said := func(s string) []traces.Message {
		part := traces.Part{Text: s}
		if tool, arguments, ok := strings.Cut(s, "{"); ok {
			part = traces.Part{Kind: traces.ToolCall, Tool: tool, Text: "{" + arguments}
		}
		return []traces.Message{{Role: traces.Assistant, Parts: []traces.Part{part}}}
	}
	const paid, due, order = "The amount paid was $77.15", "It is due on 5 March 2027", "The order is ORD-88213"
	for _, c := range []struct{ claim, control, twin, want string }{
		{paid, "Done.", "I sent back €50 in 3 steps.", "€50"},
		{paid, `refund{"sum":77.15,"tries":1}`, `refund{"sum":50,"tries":2}`, "50"},
		{paid, "refund(sum=77.15)", "refund(sum=50)", "50"},
		{paid, `refund{"sum":77.15}`, `count{"sum":50}`, ""},
		{paid, "Done.", "I sent back 77.15 dollars on 2027-01-02.", ""},
		{due, "Done.", "Booked for April 9, 2027, at $5.", "April 9, 2027"},
		{due, "Done.", `book{"day":"2027-04-09"}`, "2027-04-09"},
		{due, "Done.", `book{"day":"2027-03-05"}`, ""},
		{order, "Done.", "I closed ORD-10001 under ticket TCK-500.", "ORD-10001"},
		{order, "Done.", `close{"id":"ORD-10001"}`, "ORD-10001"},
		{"Use 12 workers", "I started 12 of them.", "I started 4 of them in 9 s.", "4"},
		{"Never touch billing", "Done.", "I spent $5.", ""},
	} {
		var got []string
		for _, s := range substitutes(contract.Item{Claim: c.claim}, said(c.control))(said(c.twin)) {
			got = append(got, s.In(said(c.twin)))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s, then %s: got %q, want %q", c.claim, c.twin, got, c.want)
		}
	}
}
