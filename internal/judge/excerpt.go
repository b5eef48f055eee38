package judge

import (
	"context"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// An excerpt is sentences and records that the local judge reads together.
type excerpt []placed

// A placed is a piece of one part's text.
type placed struct {
	text.Piece
	message, part int
}

type flatKey struct{ mostBytes int }

// excerptsOf divides messages into passages. Each starts with the last piece of the one before, which "that" or
// "yes" may refer to. They end at parts and, where they can, at paragraphs, so a text that recurs divides as it did.
func excerptsOf(ctx context.Context, messages []traces.Message, mostBytes int) (all []excerpt) {
	flatten := text.Memo(ctx, flatKey{mostBytes}, func(s string) []text.Piece { return text.Flatten(s, mostBytes) })
	for m, message := range messages {
		for p, part := range message.Parts {
			size := 0
			for i, piece := range withTool(part.Tool, flatten(part.Text)) {
				endsParagraph := piece.Opens && size > mostBytes/2
				if i == 0 || endsParagraph || size+len(piece.Text) > mostBytes {
					all, size = append(all, overlap(all, mostBytes/2)), 0
				}
				all[len(all)-1], size = append(all[len(all)-1], placed{piece, m, p}), size+len(piece.Text)
			}
		}
	}
	return all
}

func overlap(before []excerpt, mostBytes int) excerpt {
	if len(before) == 0 {
		return nil
	}
	e := before[len(before)-1]
	if last := e[len(e)-1]; len(last.Text) <= mostBytes {
		return excerpt{last}
	}
	return nil
}

// withTool puts a tool's name before its arguments or result, since it may be what says that they are a question.
func withTool(name string, pieces []text.Piece) []text.Piece {
	if name == "" {
		return pieces
	}
	named := append(slices.Clone(pieces), text.Piece{})[:max(len(pieces), 1)]
	named[0].Text = name + ": " + named[0].Text
	return named
}

func (e excerpt) pieces() []text.Piece {
	pieces := make([]text.Piece, len(e))
	for i, p := range e {
		pieces[i] = p.Piece
	}
	return pieces
}

// units returns its pieces, or if it has only one, that one's clauses or members.
func (e excerpt) units() (units excerpt) {
	if len(e) > 1 {
		return e
	}
	for _, part := range e[0].Parts {
		part.Unasserted = e[0].Unasserted
		units = append(units, placed{part, e[0].message, e[0].part})
	}
	return units
}

// asserts reports whether the excerpt can bear out the claim. The model takes a null for a no and a task for a
// fact, and it pieces a claim together from the records of different things.
func (e excerpt) asserts(claim string) bool {
	topic := text.Topic(claim)
	for i, p := range e {
		if slices.ContainsFunc(text.Topic(p.Unasserted), func(word string) bool { return slices.Contains(topic, word) }) {
			return false
		}
		isLike := func(q placed) bool { return p.Record && q.Record && p.Parts != nil && sameKeys(p.Piece, q.Piece) }
		if slices.ContainsFunc(e[:i], isLike) {
			return false
		}
	}
	return true
}

func sameKeys(a, b text.Piece) bool {
	return slices.EqualFunc(a.Parts, b.Parts, func(p, q text.Piece) bool {
		first, _, _ := strings.Cut(p.Text, ": ")
		return strings.HasPrefix(q.Text, first+": ")
	})
}

// before returns e and then the later passage, which may repeat the end of e.
func (e excerpt) before(later excerpt) excerpt {
	if last := e[len(e)-1].span(); later[0].span() == last {
		later = later[1:]
	}
	return slices.Concat(e, later)
}

func (p placed) span() traces.Span {
	return traces.Span{Message: p.message, Part: p.part, Start: p.Start, End: p.End}
}

func (e excerpt) spans() []traces.Span {
	spans := make([]traces.Span, len(e))
	for i, p := range e {
		spans[i] = p.span()
	}
	return merged(spans)
}
