package report

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/fumbleprof/fumble/traces"
)

// diff marks what was deleted from messages, and what was put in. It compares
// the texts, since a fault's own edits may not be all that the receiver missed.
func diff(before, after []traces.Message) []passage {
	was, now := passages(before, nil), passages(after, nil)
	var out, gone []passage
	flush := func(n int) {
		for _, p := range gone[:n] {
			out = append(out, whole(p.Label, p.text(), deleted))
		}
		gone = gone[n:]
	}
	for _, step := range compare(passageKeys(was), passageKeys(now)) {
		switch step.how {
		case diffmatchpatch.DiffDelete:
			gone, was = slices.Concat(gone, was[:step.n]), was[step.n:]
		case diffmatchpatch.DiffInsert:
			for _, p := range now[:step.n] {
				if i := likest(gone, p); i >= 0 {
					flush(i)
					p.Runs, gone = diffWords(gone[0].text(), p.text()), gone[1:]
				} else {
					p = whole(p.Label, p.text(), inserted)
				}
				out = append(out, p)
			}
			now = now[step.n:]
		default:
			flush(len(gone))
			out, was, now = append(out, now[:step.n]...), was[step.n:], now[step.n:]
		}
	}
	flush(len(gone))
	return out
}

func passageKeys(all []passage) (keys []string) {
	for _, p := range all {
		keys = append(keys, p.Label+"\x00"+p.text())
	}
	return keys
}

// likest returns the passage that p is most likely an edit of, or -1.
func likest(candidates []passage, p passage) int {
	const reach = 50 // edits keep their order, so the original is among the first unless that many were dropped
	best, most, differ := -1, -1, diffmatchpatch.New()
	for i, c := range candidates[:min(len(candidates), reach)] {
		shared := differ.DiffCommonPrefix(c.text(), p.text()) + differ.DiffCommonSuffix(c.text(), p.text())
		if c.Label == p.Label && shared > most {
			best, most = i, shared
		}
	}
	return best
}

func diffWords(before, after string) (runs []run) {
	was, now := tokens(strings.ToValidUTF8(before, "\ufffd")), tokens(strings.ToValidUTF8(after, "\ufffd"))
	var diffs []diffmatchpatch.Diff
	for _, step := range compare(was, now) {
		d := diffmatchpatch.Diff{Type: step.how}
		if step.how != diffmatchpatch.DiffInsert {
			d.Text, was = strings.Join(was[:step.n], ""), was[step.n:]
		}
		if step.how != diffmatchpatch.DiffDelete {
			d.Text, now = strings.Join(now[:step.n], ""), now[step.n:]
		}
		diffs = append(diffs, d)
	}
	// A deletion can often slide along the text. This slides it to the ends of a sentence or a line.
	marks := map[diffmatchpatch.Operation]mark{diffmatchpatch.DiffDelete: deleted, diffmatchpatch.DiffInsert: inserted}
	for _, d := range diffmatchpatch.New().DiffCleanupSemanticLossless(diffs) {
		runs = append(runs, run{Text: d.Text, Mark: marks[d.Type]})
	}
	return runs
}

// tokens splits text into words, and the single characters between them.
func tokens(text string) (all []string) {
	standsAlone := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.Nd) || unicode.Is(unicode.Han, r) }
	for text != "" {
		end := strings.IndexFunc(text, standsAlone)
		if end < 0 {
			end = len(text)
		} else if end == 0 {
			_, end = utf8.DecodeRuneInString(text)
		}
		all, text = append(all, text[:end]), text[end:]
	}
	return all
}

// A step is n tokens that were kept, deleted or inserted.
type step struct {
	how diffmatchpatch.Operation
	n   int
}

// compare diffs tokens. The library diffs characters, so each distinct token stands as one.
func compare(was, now []string) (steps []step) {
	const first = 0xe000 // past the surrogates
	letters := map[string]rune{}
	spell := func(tokens []string) (runes []rune) {
		for _, token := range tokens {
			if letters[token] == 0 {
				letters[token] = first + rune(len(letters))
			}
			runes = append(runes, letters[token])
		}
		return runes
	}
	for _, d := range diffmatchpatch.New().DiffMainRunes(spell(was), spell(now), false) {
		steps = append(steps, step{d.Type, utf8.RuneCountInString(d.Text)})
	}
	return steps
}
