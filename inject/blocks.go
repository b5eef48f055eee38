package inject

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/text"
)

// eraseBlocks takes the places out of their blocks, and hides the gaps that whole blocks leave.
func (e *eraser) eraseBlocks(places []text.Span) {
	e.gone = map[*text.Block]bool{}
	for i, share := range text.Share(e.Blocks, places) {
		if share != nil {
			e.block = e.Blocks[i]
			e.gone[e.block] = e.eraseBlock(share)
		}
	}
	e.dropUnderlines()
	e.dropOptions()
	e.dropEnclosures()
	e.dropOpeners()
	e.handOnBullets()
	for from, to := range e.goneRuns() {
		e.cutLines(from, to)
	}
	e.outdent()
	e.renumber()
}

// eraseBlock cuts the places out of the current block, or reports that it must go whole.
func (e *eraser) eraseBlock(places []text.Span) (gone bool) {
	b := e.block
	scope := b.Body
	switch value := between(b.Value, b.Body.End); {
	case b.Kind == text.Fence:
		e.cut(b.Body)
		return false
	case places[0].End <= b.Body.Start: // it is in the bullet or the number
		return true
	case b.Kind == text.Row && !b.Code:
		return e.eraseRow(places)
	case b.Value > 0 && places[0].End > b.Value:
		// YAML needs its key. In a note, "Budget:" before a bare value is part of what is said.
		statement := between(b.Value, min(places[0].End, b.Body.End))
		if !startsUpper(b.Body.Of(e.Text)) || e.hasTopic(statement, places) {
			scope = value
		}
	}
	return e.erase(scope, nil, places)
}

// eraseRow takes a table's row. It only empties the cell in a header or beside another item,
// and takes a sentence from a cell that has more.
func (e *eraser) eraseRow(places []text.Span) (gone bool) {
	row, mark := e.block, len(e.cuts)
	stays := row.Header || e.holdsKept(row.Span)
	for i, share := range text.Share(row.Cells, places) {
		cell := row.Cells[i]
		switch {
		case share == nil:
		case (e.holdsKept(cell) || len(e.Sentences(cell)) > 1) && !e.erase(cell, nil, share):
		case stays:
			e.cut(cell)
		default:
			e.cuts = e.cuts[:mark]
			return true
		}
	}
	return len(e.cuts) == mark
}

// goneRuns yields the range of each run of blocks that go.
func (e *eraser) goneRuns() iter.Seq2[int, int] {
	marks := make([]bool, len(e.Blocks))
	for i, b := range e.Blocks {
		marks[i] = e.gone[b]
	}
	return runs(marks)
}

// continued reports whether there is a block i, and it is a line of code that goes on in the next.
func (e *eraser) continued(i int) bool {
	return i >= 0 && e.Blocks[i].Code && strings.HasSuffix(e.Blocks[i].Of(e.Text), `\`)
}

// underline makes a heading of the line above it. Three dashes more often part YAML's documents.
var underline = lazy.Regexp(`^(?:={3,}|-{4,})$`)

func (e *eraser) dropUnderlines() {
	for i, b := range e.Blocks {
		underGone := i > 0 && e.gone[e.Blocks[i-1]] && !b.AfterBlank
		if underGone && underline().MatchString(b.Of(e.Text)) {
			e.gone[b] = true
		}
	}
}

// dropOptions takes the further lines of a command that goes. A setting before a command goes alone.
func (e *eraser) dropOptions() {
	dropping := false
	for i, b := range e.Blocks {
		if e.continued(i - 1) {
			dropping = dropping && b.Code && !e.holdsKept(b.Span)
			e.gone[b] = e.gone[b] || dropping
		} else {
			firstWord, _, _ := strings.Cut(b.Body.Of(e.Text), " ")
			dropping = e.gone[b] && !strings.ContainsAny(firstWord, "=:")
		}
	}
}

// dropEnclosures takes the fences around code that is all gone, and such an element's tags if they name the topic.
func (e *eraser) dropEnclosures() {
	for from, to := range e.goneRuns() {
		if from == 0 || to == len(e.Blocks) {
			continue
		}
		above, below := e.Blocks[from-1], e.Blocks[to]
		fenced := e.Blocks[from].Code && above.Kind == text.Fence && below.Kind == text.Fence
		whole, inside := between(above.Body.Start, below.Body.End), between(above.Body.End, below.Body.Start)
		pair := e.PairAround(whole)
		tagged := pair != nil && pair.Span == whole && pair.Inside == inside
		pointless := fenced || tagged && e.namesTopic(above)
		if pointless && !e.holdsKept(whole) {
			e.gone[above], e.gone[below] = true, true
		}
	}
}

// dropOpeners takes a heading or opening line that has nothing left under it, if it would point at the gap.
// In code it would not even parse.
func (e *eraser) dropOpeners() {
	lost, kept := map[*text.Block]bool{}, map[*text.Block]bool{}
	for _, b := range slices.Backward(e.Blocks) {
		emptied := b.Opens && lost[b] && !kept[b]
		pointless := emptied && (b.Code || e.namesTopic(b))
		if pointless && !e.holdsKept(b.Span) {
			e.gone[b] = true
		}
		lost[b.Parent] = lost[b.Parent] || e.gone[b]
		kept[b.Parent] = kept[b.Parent] || kept[b] || !e.gone[b]
	}
}

func (e *eraser) namesTopic(b *text.Block) bool {
	inTopic := func(word string) bool { return slices.Contains(e.topic, word) }
	return slices.ContainsFunc(text.Topic(b.Body.Of(e.Text)), inTopic)
}

// handOnBullets leaves the bullet of a list's entry to the entry's next line, as YAML needs.
func (e *eraser) handOnBullets() {
	for from, to := range e.goneRuns() {
		if to == len(e.Blocks) {
			continue
		}
		heir, run := e.Blocks[to], e.Blocks[from:to]
		i := slices.Index(run, heir.Parent)
		lacksBullet := heir.Kind == text.Line && !heir.Listed
		if i < 0 || !run[i].Listed || !lacksBullet {
			continue
		}
		column := run[i].Body.Start - run[i].Start
		e.cut(between(run[i].Body.Start, heir.Start+min(column, heir.Indent)))
		for _, b := range run[i:] {
			e.gone[b] = false
		}
	}
}

// cutLines takes Blocks[from:to] with a line break, and a blank line if two would be left together.
func (e *eraser) cutLines(from, to int) {
	lines := between(e.Blocks[from].Start, e.Blocks[to-1].End)
	if e.Orphans(lines) != nil { // the line stays for a bracket that another line needs
		e.cut(between(e.Blocks[from].Start+e.Blocks[from].Indent, lines.End))
		return
	}
	if e.continued(from-1) && !e.continued(to-1) { // the command now ends a line sooner
		above := e.Blocks[from-1]
		e.cut(between(above.Start+len(strings.TrimRight(above.Of(e.Text), `\ `)), above.End))
	}
	before := e.Text[:lines.Start]
	_, after, hasBreak := strings.Cut(e.Text[lines.End:], "\n")
	switch {
	case !hasBreak:
		lines.Start = len(strings.TrimRight(before, "\r\n"))
	case before == "" || e.Blocks[from].AfterBlank:
		after = strings.TrimPrefix(strings.TrimPrefix(after, "\r"), "\n")
	}
	e.cut(between(lines.Start, len(e.Text)-len(after)))
}

// outdent moves what was nested under a line that is gone up to that line's level, or it would join the line above.
func (e *eraser) outdent() {
	shifts, steps := map[*text.Block]int{}, map[*text.Block]int{}
	for _, b := range e.Blocks {
		parent := b.Parent
		shifts[b] = shifts[parent]
		if e.gone[parent] && nestsByIndent(parent) {
			if _, known := steps[parent]; !known {
				steps[parent] = b.Indent - parent.Indent
			}
			shifts[b] += min(steps[parent], b.Indent-parent.Indent)
		}
		if shifts[b] <= 0 || e.gone[b] {
			continue
		}
		start := b.Start
		for line := range strings.Lines(b.Of(e.Text)) {
			indent := len(line) - len(strings.TrimLeft(line, " \t"))
			e.cuts = append(e.cuts, remove(start, start+min(shifts[b], indent)))
			start += len(line)
		}
	}
}

func nestsByIndent(b *text.Block) bool { return b.Listed || b.Opens && b.Kind != text.Heading }

// renumber closes the gaps in lists that count upwards.
func (e *eraser) renumber() {
	type list struct{ last, lost int }
	lists := map[int]list{} // by indent
	for _, b := range e.Blocks {
		if b.Number.Empty() || b.Code {
			continue
		}
		n, _ := strconv.Atoi(b.Number.Of(e.Text))
		lost := lists[b.Indent].lost
		if n != lists[b.Indent].last+1 {
			lost = 0
		}
		if e.gone[b] {
			lost++
		} else if lost > 0 {
			e.cuts = append(e.cuts, cut{b.Number, strconv.Itoa(n - lost)})
		}
		lists[b.Indent] = list{n, lost}
	}
}
