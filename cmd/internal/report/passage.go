package report

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/traces"
)

// A pane is messages as they stood at one point of a handoff.
type pane struct {
	Title    string    `json:"title"`
	Note     string    `json:"note,omitempty"`
	Passages []passage `json:"passages,omitempty"`
}

// A passage is a stretch of a message's text: one of its parts, or as much of that as there is room for.
type passage struct {
	Label string `json:"label,omitempty"`
	Runs  []run  `json:"runs,omitempty"`
}

// A run is text that has one mark, or none.
type run struct {
	Text string `json:"text"`
	Mark mark   `json:"mark,omitempty"`
	Item string `json:"item,omitempty"`
}

type mark string

const (
	found    mark = "found"   // an item that arrived
	dropped  mark = "dropped" // an item that did not arrive
	pointed  mark = "pointed" // other words that decide: a notice, a cut, an item that came late or is in doubt
	invented mark = "invented"
	deleted  mark = "deleted"
	inserted mark = "inserted"
	omitted  mark = "omitted" // our own words, in place of text that is left out
)

type marked struct {
	traces.Span
	how  mark
	item string
}

// whole returns a passage whose text all has the one mark, or none.
func whole(label, text string, how mark) passage {
	return passage{label, []run{{Text: text, Mark: how}}}
}

func (p passage) text() string {
	var out strings.Builder
	for _, r := range p.Runs {
		out.WriteString(r.Text)
	}
	return out.String()
}

// passages splits messages at the marks. Where marks overlap, the earlier wins.
func passages(messages []traces.Message, marks []marked) []passage {
	slices.SortStableFunc(marks, func(a, b marked) int {
		return cmp.Or(a.Message-b.Message, a.Part-b.Part, a.Start-b.Start)
	})
	var all []passage
	tools := map[string]string{}
	for m, message := range messages {
		for i, part := range message.Parts {
			if part.CallID != "" {
				part.Tool = cmp.Or(part.Tool, tools[part.CallID])
				tools[part.CallID] = part.Tool
			}
			p, at := passage{Label: partLabel(message, part)}, 0
			for ; len(marks) > 0 && marks[0].Message == m && marks[0].Part == i; marks = marks[1:] {
				if start, end := max(at, marks[0].Start), min(marks[0].End, len(part.Text)); start < end {
					shown := run{part.Text[start:end], marks[0].how, marks[0].item}
					p.Runs, at = append(p.Runs, run{Text: part.Text[at:start]}, shown), end
				}
			}
			p.Runs = append(p.Runs, run{Text: part.Text[at:]})
			if part.Text != "" || part.Kind != traces.Text {
				all = append(all, p)
			}
		}
	}
	return all
}

func partLabel(m traces.Message, part traces.Part) string {
	who := string(m.Role) + aside(m.Name)
	switch part.Kind {
	case traces.ToolCall:
		return who + " calls " + cmp.Or(part.Tool, "a tool")
	case traces.ToolResult:
		return "result of " + cmp.Or(part.Tool, "a tool")
	case traces.Thinking:
		return who + " thinks"
	case traces.Attachment:
		return who + " attaches " + part.Media
	}
	return who
}

// clip shortens an exhibit to about room bytes a pane, and says what it left out.
func (e exhibit) clip(room int) exhibit {
	const factRoom = 600
	for _, f := range e.Facts {
		for i, c := range f.Cells {
			if len(c.Text) > factRoom {
				f.Cells[i].Text = c.Text[:runeStart(c.Text, factRoom)] + "…"
			}
		}
	}
	for i, l := range e.Leads {
		e.Leads[i].Text = shortened(l.Text, factRoom)
	}
	for i, p := range e.Panes {
		e.Panes[i].Passages = clip(p.Passages, room)
	}
	return e
}

// clip keeps what is marked, and the first and last passages, for as long as it can.
func clip(all []passage, room int) []passage {
	const leastText = 120
	kept := all
	for most := room; size(kept) > room && most >= leastText; most /= 2 {
		kept = shorten(all, most)
	}
	for most := 32; size(kept) > room && most > 0; most /= 2 {
		kept = shorten(thin(all, most), leastText)
	}
	return kept
}

func size(all []passage) int {
	n := 0
	for _, p := range all {
		n += len(p.Label)
		for _, r := range p.Runs {
			n += len(r.Text) + 1
		}
	}
	return n
}

// shorten takes the middle out of each run that is over most bytes.
// The last passage, which is often the brief, gets more.
func shorten(all []passage, most int) []passage {
	out := make([]passage, len(all))
	for i, p := range all {
		half := most / 2 * (1 + 2*oneIf(i == len(all)-1))
		out[i].Label = p.Label[:runeStart(p.Label, min(len(p.Label), most))]
		for _, r := range p.Runs {
			if len(r.Text) <= 2*half+40 {
				out[i].Runs = append(out[i].Runs, r)
				continue
			}
			from, to := runeStart(r.Text, half), runeStart(r.Text, len(r.Text)-half)
			middle := gap(utf8.RuneCountInString(r.Text[from:to]), "character")
			out[i].Runs = append(out[i].Runs, run{r.Text[:from], r.Mark, r.Item}, middle, run{r.Text[to:], r.Mark, r.Item})
		}
	}
	return out
}

// thin keeps the first passage, the last few, and the first few marks of each item.
func thin(all []passage, few int) []passage {
	var out []passage
	seen, skipped := map[run]int{}, 0
	for i, p := range all {
		var runs []run
		from := 0
		for n, r := range p.Runs {
			if kind := (run{Mark: r.Mark, Item: r.Item}); r.Mark != "" && seen[kind] < few {
				seen[kind]++
				runs, from = append(runs, merge(p.Runs[from:n]), r), n+1
			}
		}
		if from == 0 && i > 0 && i < len(all)-few {
			skipped++
			continue
		}
		if skipped > 0 {
			out, skipped = append(out, passage{Runs: []run{gap(skipped, "passage")}}), 0
		}
		out = append(out, passage{p.Label, append(runs, merge(p.Runs[from:]))})
	}
	return out
}

// merge makes one run of several. Deleted text is left out, since without its mark it would read as if it had arrived.
func merge(runs []run) run {
	text := passage{Runs: runs}.text()
	if slices.ContainsFunc(runs, func(r run) bool { return r.Mark == deleted || r.Mark == inserted }) {
		return gap(utf8.RuneCountInString(text), "character")
	}
	return run{Text: text}
}

func gap(n int, unit string) run {
	return run{Text: " … " + plural(n, unit) + " … ", Mark: omitted}
}

func runeStart(text string, at int) int {
	for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}
