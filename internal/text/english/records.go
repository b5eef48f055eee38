package english

import (
	"context"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/text"
)

// A document is a text's statements, in order.
type document struct {
	statements []statement
}

type statementsKey struct{ text string }

// statementsOf reads a text once for all the items that are looked for in it.
func statementsOf(ctx context.Context, s string) []statement {
	return text.Cached(ctx, statementsKey{s}, func() []statement {
		var d document
		d.layer(text.Layers(s)[0], nil)
		return d.statements
	})
}

func (d *document) layer(l *text.Layer, heads []clause) {
	prose := proseReader{document: d, heads: heads, openers: map[*text.Block]clause{}}
	read := func(p *text.Prose, stretch text.Span) {
		prose.Prose = p
		prose.read(stretch)
	}
	l.Stretches(read, func(l *text.Layer, n *text.Node) { d.node(l, n, heads) })
}

func (d *document) node(l *text.Layer, n *text.Node, heads []clause) {
	if n.Key != "" {
		heads = append(slices.Clip(heads), clause{terms: keyTerms(n.Key)})
	}
	heads = heads[max(len(heads)-3*maxHeads, 0):]
	if n.Kind == text.JSONString {
		d.layer(n.Inner, heads)
		return
	}
	record := statement{heads: heads, listed: true, record: true}
	var nested []*text.Node
	for _, child := range n.Children {
		c, ok := member(l, child)
		switch {
		case !ok:
			nested = append(nested, child)
		case n.Kind == text.JSONArray:
			record.clauses = []clause{c}
			d.statements = append(d.statements, record)
		default:
			record.clauses = append(record.clauses, c)
		}
	}
	if n.Kind == text.JSONObject && len(record.clauses) > 0 {
		d.statements = append(d.statements, record)
		// The first members say what an object is, and so what its parts are about.
		heads = append(slices.Clip(heads), record.clauses[:min(len(record.clauses), maxHeads)]...)
	}
	for _, child := range nested {
		d.node(l, child, heads)
	}
}

// member reads a short value and its key as one clause.
func member(l *text.Layer, n *text.Node) (clause, bool) {
	s, isShort := l.Short(n)
	if !isShort {
		return clause{}, false
	}
	c := field(n.Key, s, l.Raw(n.MemberStart), l.Raw(n.End))
	c.locate(func(start, end int) (int, int) {
		if n.Kind == text.JSONString {
			return n.Inner.Plain().Raw(start), n.Inner.Plain().Raw(end)
		}
		return l.Raw(n.Start), c.end
	})
	return c, true
}

// keyTerms reads a key or a column's name. Its terms have no place.
func keyTerms(key string) []term {
	terms := unmarked(termsOf(key, true))
	for i := range terms {
		terms[i].start, terms[i].capital = -1, false
	}
	return terms
}

func unmarked(terms []term) []term {
	return slices.DeleteFunc(terms, func(t term) bool { return t.mark })
}

// field joins a key and its value. A bare number takes its unit from the key, as in timeout_ms.
func field(key, text string, start, end int) clause {
	label, terms := keyTerms(key), unmarked(termsOf(text, false))
	if len(terms) == 1 && terms[0].value != nil {
		v := terms[0].value
		for i, t := range label {
			mayBeUnit := v.dimension == count && (i > 0 || len(label) == 1) // "min" in min_count is none
			if u, ok := units()[t.word]; ok && mayBeUnit {
				v.unit, label[i].cues = u, plain
			} else if period, ok := strings.CutPrefix(t.word, "per "); ok {
				v.per = units()[period].factor
			}
		}
		if v.dimension == count && v.number == 0 {
			terms = append(terms, term{meaning: *vocabulary().word("empty"), end: len(text)})
		}
	}
	return settled(clause{append(label, terms...), start, end})
}

// locate gives a field's terms their places in the original text. Those of its key stand for the whole field.
func (c clause) locate(raw func(start, end int) (int, int)) {
	for i := range c.terms {
		if t := &c.terms[i]; t.start < 0 {
			t.start, t.end = c.start, c.end
		} else {
			t.start, t.end = raw(t.start, t.end)
		}
	}
}
