package text

import (
	"slices"
	"strings"
	"testing"
)

func textsOf(s string, spans []Span) (texts []string) {
	for _, span := range spans {
		texts = append(texts, span.Of(s))
	}
	return texts
}

// In each example, ¦ stands where a sentence ends.
func TestSentences(t *testing.T) {
	for _, marked := range []string{
		"Ask Sgt. Okafor and Mrs. Day.¦ They know.",
		"J. R. Patel signed it.¦ Take option B.¦ Ship today.",
		"I heard that W. Chen agreed.¦ It is 20 °C.¦ Dress up.",
		"The U.S. Navy buys 3.5 t, e.g. Steel, at 9 a.m. on Jan. 5.¦ Fine.",
		"Ship it to the U.K.¦ The rest stays.",
		"We pay Acme Inc.¦ Invoices are due.¦ Acme Inc. pays no fee.",
		"See fig. 3 and No. 12 for the mgmt. fee.¦ The answer is no.¦ Stop.",
		"It took 40 ms.¦ Retry at example.com/a?b=c now!¦ Why?¦ Because.",
		"build it.¦ test it.¦ ship it",
		`"Ready?" she asked.¦ "Go."¦ (So we went.)¦ **Done.**¦ Yes... it is.`,
		"Es sind z. B. neun Tage.¦ Warte…¦ Los!¦Jetzt.",
		"先测试。¦再发布！¦「好吗？」¦好",
		"पहले जाँचें।¦ फिर भेजें।",
		"هل انتهيت؟¦ نعم.",
		"Սա է։¦ ይህ ነው።¦ ختم۔¦ End.",
		"ทดสอบก่อน¦ แล้วส่ง",
		"Run `a. B` first.¦ Stop.",
		`<p title="A. Be. Go">One</p>¦<p>Two.</p>¦Three<br>¦Four`,
		"The ceiling that all of us agreed on for this project is\nnine days.¦ Go.",
		"Use these settings on every host that we have unless a test says\notherwise:",
		"memo: use these settings on every host that we have or may ever rent¦\nhosts:",
		"Owner: Ann¦\nDue: Friday",
		"2027-01-02 10:00:01 the worker took the job and will finish it if it can¦\n2027-01-02 10:00:02 done",
	} {
		s, want := strings.ReplaceAll(marked, "¦", ""), strings.Split(marked, "¦")
		for i := range want {
			want[i] = strings.TrimSpace(want[i])
		}
		if got := textsOf(s, Sentences(s)); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestClauses(t *testing.T) {
	const s = `Pay 1,200 (tax, fees), pack and ship; say "a, b" — or wait.`
	p := Parse(Layers(s)[0])
	for at, want := range map[Joints]string{
		AtStops:  `Pay 1,200 (tax, fees), pack and ship|say "a, b"|or wait`,
		AtCommas: `Pay 1,200 (tax, fees)|pack and ship|say "a, b"|or wait`,
		AtAnd:    `Pay 1,200 (tax, fees)|pack|ship|say "a, b"|or wait`,
	} {
		if got := strings.Join(textsOf(s, p.Clauses(Span{0, len(s)}, at)), "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBlocksKnowTheirParents(t *testing.T) {
	const s = "    # Plan\n    Risks:\n    - rain\n      - mud\n\n    ```sh\n    # no heading\n    ```\n    ## Next\n    a,b\n    1,\"2, 3\"\n"
	var got []string
	for _, b := range Parse(Layers(s)[0]).Blocks {
		line := b.Body.Of(s) + strings.Repeat("|", len(b.Cells))
		if b.Parent != nil {
			line += "<" + b.Parent.Body.Of(s)
		}
		got = append(got, line)
	}
	want := []string{
		"Plan", "Risks:<Plan", "rain<Risks:", "mud<rain", "sh<Plan", "# no heading<Plan", "<Plan",
		"Next<Plan", "a,b||<Next", `1,"2, 3"||<Next`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// FuzzParse checks that every unit lies in the one above it, and that the blocks leave out no word.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"# A\n- b (c, \"d\"). E\n  f\n```md\n> g\n```\n|a|b|\n|-|-|\n", `<a b="c">d {"e": [1]} <br> f.</a>`, "k: 'v''s' # c\r\n甲。乙",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		p := Parse(Layers(s)[0])
		inOrder := func(outer Span, spans ...Span) {
			for _, span := range spans {
				if !outer.Holds(span) || span.Start > span.End {
					t.Fatalf("%v is not in %v", span, outer)
				}
				outer.Start = span.End
			}
		}
		var blocks []Span
		for _, b := range p.Blocks {
			blocks = append(blocks, b.Span)
			inOrder(b.Span, b.Body)
			inOrder(b.Span, b.Cells...)
			inOrder(b.Body, p.Sentences(b.Body)...)
			for _, sentence := range p.Sentences(b.Body) {
				inOrder(sentence, p.Clauses(sentence, AtAnd)...)
			}
		}
		inOrder(Span{0, len(s)}, blocks...)
		if gaps := strings.Join(textsOf(s, Span{0, len(s)}.Without(blocks)), ""); strings.TrimSpace(gaps) != "" {
			t.Fatalf("%q is in no block", gaps)
		}
		for pairs := slices.Clone(p.Pairs()); len(pairs) > 0; pairs = append(pairs[1:], pairs[0].Children...) {
			inOrder(pairs[0].Span, pairs[0].Inside)
		}
	})
}
