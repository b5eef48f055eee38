package text

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/internal/lazy"
)

// A Piece is a sentence, a table's row or a JSON object's short members, written as plain prose.
type Piece struct {
	// Span is its place in the original text.
	Span
	Text string
	// Under is the headings and keys above it, which it needs if it is read alone.
	Under string
	// Unasserted has the words that it holds and does not assert: keys with no value, an unticked line, or text that is struck out.
	Unasserted string
	// Record says that it is a row or an object, whose neighbours are about other things.
	Record bool
	// Opens says that it starts a paragraph.
	Opens bool
	// Parts are its clauses, cells or members, if it has several.
	Parts []Piece
}

// Flatten writes a text as prose, for a reader that knows no markup: JSON is decoded at every depth, a record
// becomes "key: value; key: value.", and bullets go. No piece is much longer than mostBytes.
func Flatten(s string, mostBytes int) []Piece {
	f := flattener{mostBytes: mostBytes}
	f.layer(Layers(s)[0], "")
	return f.pieces
}

type flattener struct {
	mostBytes int
	pieces    []Piece
}

func (f *flattener) layer(l *Layer, under string) {
	l.Stretches(func(p *Prose, s Span) { f.prose(p, s, under) }, func(l *Layer, n *Node) { f.node(l, n, under) })
}

func (f *flattener) prose(p *Prose, stretch Span, under string) {
	from, to := Touching(p.Blocks, stretch)
	for _, b := range p.Blocks[from:to] {
		first, above := len(f.pieces), nearest(under+openers(p, b))
		switch {
		case b.Kind == Fence:
		case b.Kind == Row && stretch.Holds(b.Span):
			f.addRecord(cells(p, b), "", above)
		default:
			for _, sentence := range p.Sentences(b.Body.Clip(stretch)) {
				f.sentence(p, sentence, above)
			}
		}
		if first < len(f.pieces) {
			f.pieces[first].Opens = b.AfterBlank && (b.Parent == nil || !b.Parent.Opens || !b.Listed)
		}
		if strings.Contains(p.Text[b.Start:max(b.Body.Start, b.Start)], "[ ]") {
			for i := range f.pieces[first:] {
				f.pieces[first+i].Unasserted = f.pieces[first+i].Text
			}
		}
	}
}

func (f *flattener) sentence(p *Prose, s Span, under string) {
	piece := func(s Span) Piece {
		return Piece{Span: Span{p.Raw(s.Start), p.Raw(s.End)}, Text: closed(s.Of(p.Text)), Under: under}
	}
	for s.End-s.Start > f.mostBytes {
		cut := s.Start + f.mostBytes
		for !utf8.RuneStart(p.Text[cut]) && cut > s.Start+f.mostBytes/2 {
			cut--
		}
		// The next piece starts a few words back, so that no value is parted from its name.
		back := cut - f.mostBytes/8
		cut = max(back, back+strings.LastIndexByte(p.Text[back:cut], ' '))
		f.pieces = append(f.pieces, piece(Span{s.Start, cut}))
		s.Start = cut - f.mostBytes/8
		s.Start += strings.IndexByte(p.Text[s.Start:cut], ' ') + 1
	}
	whole := piece(s)
	whole.Unasserted = strings.Join(struckOut().FindAllString(whole.Text, -1), " ")
	if clauses := p.Clauses(s, AtAnd); len(clauses) > 1 {
		for _, clause := range clauses {
			whole.Parts = append(whole.Parts, piece(clause))
		}
	}
	if Squeeze(whole.Text) != "" {
		f.pieces = append(f.pieces, whole)
	}
}

// cells returns a row's, each with the name of its column.
func cells(p *Prose, row *Block) (parts []Piece) {
	for i, cell := range row.Cells {
		value, column := cell.Of(p.Text), row.Top.Cells[i].Of(p.Text)
		isHeader := row != row.Top && !strings.ContainsAny(column, "0123456789")
		if isHeader {
			value = label(column) + value
		}
		if strings.Trim(cell.Of(p.Text), " -:=") != "" {
			parts = append(parts, Piece{Span: Span{p.Raw(cell.Start), p.Raw(cell.End)}, Text: value})
		}
	}
	return parts
}

func (f *flattener) node(l *Layer, n *Node, keys string) {
	keys = nearest(keys + label(n.Key))
	if n.Kind == JSONString {
		first := len(f.pieces)
		f.layer(n.Inner, keys)
		if first < len(f.pieces) && !strings.HasPrefix(f.pieces[first].Text, keys) {
			f.pieces[first].Text, f.pieces[first].Under = keys+f.pieces[first].Text, ""
		}
		return
	}
	var members []Piece
	for _, child := range n.Children {
		value, isShort := l.Short(child)
		if isShort {
			member := Piece{Span: Span{l.Raw(child.MemberStart), l.Raw(child.End)}, Text: label(child.Key) + value}
			if slices.Contains([]string{"null", "{}", `""`}, l.Text[child.Start:child.End]) {
				member.Unasserted = label(child.Key)
			}
			members = append(members, member)
			continue
		}
		f.addRecord(members, keys, "")
		f.node(l, child, keys)
		members = nil
	}
	f.addRecord(members, keys, "")
}

// addRecord joins members into as few pieces as will hold them. The keys open each.
func (f *flattener) addRecord(members []Piece, keys, under string) {
	for len(members) > 0 {
		record, n := Piece{Span: members[0].Span, Text: keys + members[0].Text, Under: under, Record: true}, 1
		for ; n < len(members) && len(record.Text)+len(members[n].Text) < f.mostBytes; n++ {
			record.End, record.Text = members[n].End, record.Text+"; "+members[n].Text
		}
		for _, member := range members[:n] {
			record.Unasserted += member.Unasserted
		}
		for i := 0; n > 1 && i < n; i++ {
			record.Parts = append(record.Parts, Piece{Span: members[i].Span, Text: closed(members[i].Text), Under: under + keys})
		}
		record.Text, members = closed(record.Text), members[n:]
		f.pieces = append(f.pieces, record)
	}
}

// openers returns the lines that a block stands under, up to the nearest heading.
func openers(p *Prose, b *Block) (under string) {
	for ; b.Parent != nil && b.Kind != Heading && len(under) < mostUnder; b = b.Parent {
		if body := b.Parent.Body; body.End-body.Start < mostUnder {
			under = label(body.Of(p.Text)) + under
		}
	}
	return under
}

// mostUnder is room for a few keys or a heading, in bytes.
const mostUnder = 80

// nearest drops the outermost labels, until the rest fit.
func nearest(labels string) string {
	for len(labels) > mostUnder {
		_, labels, _ = strings.Cut(labels, ": ")
	}
	return labels
}

var struckOut = lazy.Regexp(`~~[^~]+~~|^~~.*|.*~~\W*$`)

var hump = lazy.Regexp(`(\p{Ll})(\p{Lu})`)

// label writes a key such as maxBudget_usd as "max Budget usd: ".
func label(key string) string {
	key = strings.Trim(strings.ReplaceAll(hump().ReplaceAllString(key, "$1 $2"), "_", " "), " :*")
	if key == "" {
		return ""
	}
	return key + ": "
}

// closed returns the words on one line, ending in a mark.
func closed(s string) string {
	s = strings.Join(strings.Fields(strings.ReplaceAll(s, "**", "")), " ")
	if last := lastRune(s); isTerminator(last) || last == ':' {
		return s
	}
	return s + "."
}
