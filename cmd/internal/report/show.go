package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

// A Pick says which of a trial's evidence to show. Its zero value shows all.
type Pick struct {
	// Any one of the Kinds and of the Edges will do.
	Kinds []string
	Edges []traces.Edge
	Item  string
	// Full keeps long messages whole.
	Full  bool
	Color bool
}

// ShowLegend explains the marks in what Show returns.
const ShowLegend = "«…» is evidence, {?…?} a made-up value, [-…-] deleted by the fault, and {+…+} put in by it."

// Show returns a trial's evidence for a terminal: one text for each handoff or twin that is picked.
func Show(s *profiler.Scored, pick Pick) (texts []string) {
	const screenful = 2000
	for _, entry := range entries(s) {
		if !pick.takes(entry) {
			continue
		}
		e, t := entry.exhibit(), terminal{color: pick.Color}
		if !pick.Full {
			e = e.clip(screenful)
		}
		if isWholeTrial := len(pick.Kinds)+len(pick.Edges) == 0 && pick.Item == ""; isWholeTrial && texts != nil {
			e.Course = nil // the first exhibit has it
		}
		t.exhibit(e)
		texts = append(texts, t.String())
	}
	return texts
}

func (p Pick) takes(e entry) bool {
	if len(p.Edges) == 0 && len(p.Kinds) > 0 && !e.chosen {
		return false // examples are of what the report counted
	}
	return slices.ContainsFunc(e.hits, func(h hit) bool {
		// A trial as a whole has no edge of its own, but some kinds count it under one.
		isOn := func(edge traces.Edge) bool { return edge.Covers(e.edge) || len(p.Kinds) > 0 && edge.String() == h.Edge }
		return h.Item == p.Item && (len(p.Kinds) == 0 || slices.Contains(p.Kinds, h.Kind)) &&
			(len(p.Edges) == 0 || slices.ContainsFunc(p.Edges, isOn))
	})
}

func (t *terminal) exhibit(e exhibit) {
	name := fmt.Sprint("Trial ", e.Trial)
	if e.Case != "" {
		name += aside("case " + e.Case)
	}
	if e.Variant != "" {
		name += ", variant " + e.Variant
	}
	t.paragraph("", cell{Text: name + ", " + e.Title + ": ", Tone: strong}, e.Verdict)
	for _, l := range e.Leads {
		e.Facts = append(e.Facts, say("see", l.Text))
	}
	t.facts("  ", e.Facts)
	for _, p := range e.Panes {
		t.gap()
		t.paragraph("  ", cell{Text: p.Title, Tone: strong}, cell{Text: aside(p.Note), Tone: faint})
		for _, passage := range p.Passages {
			t.passage(passage)
		}
	}
	if e.Course == nil {
		return
	}
	t.gap()
	t.paragraph("  ", cell{Text: e.Course.Title, Tone: strong})
	for _, s := range e.Course.Steps {
		line := []cell{words(fmt.Sprintf("%d. %s -> %s", s.Number, s.From, s.To))}
		if s.Verdict.Text != "" {
			line = append(line, words(": "), s.Verdict)
		}
		if s.Here {
			line = append(line, cell{Text: " (this one)", Tone: strong})
		}
		t.paragraph("    ", line...)
	}
}

// looks has the brackets and the colour that a terminal gives each mark.
var looks = map[mark]struct {
	open, close string
	shade       tone
}{
	found: {"«", "»", good}, dropped: {"«", "»", bad}, pointed: {"«", "»", strong}, invented: {"{?", "?}", bad},
	deleted: {"[-", "-]", bad}, inserted: {"{+", "+}", doubt}, omitted: {"[", "]", faint},
}

// passage sets a workflow's text behind a bar, so that none of it can pass for fumble's own.
func (t *terminal) passage(p passage) {
	if p.Label != "" {
		t.paragraph("    ", cell{Text: p.Label, Tone: faint})
	}
	var line []cell
	for _, r := range p.Runs {
		look := looks[r.Mark]
		text := strings.ReplaceAll(r.Text, "\r\n", "\n")
		if inner := strings.Trim(text, "\n"); inner != "" {
			text = strings.Replace(text, inner, look.open+inner+look.close, 1)
		}
		for i, text := range strings.Split(text, "\n") {
			if i > 0 {
				t.paragraph("    | ", line...)
				line = nil
			}
			line = append(line, cell{Text: text, Tone: look.shade})
		}
	}
	if (fact{Cells: line}).text() != "" {
		t.paragraph("    | ", line...)
	}
}
