package text

import (
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	gtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/fumbleprof/fumble/internal/lazy"
)

// BlockKind is the type of a block.
type BlockKind byte

// The kinds of block.
const (
	Line BlockKind = iota // of a paragraph, a list, a log, YAML or code
	Heading
	Row   // of a table, in Markdown or with separated values
	Fence // opens or closes a block of code
)

// A Block is a line, with any lines that it was wrapped onto. Agents write one point to a line
// as often as they wrap prose, so a paragraph of Markdown may be several blocks.
type Block struct {
	Span // without the last line break
	Kind BlockKind
	// Body is what it says, without indent, bullet or other marks. A fence's is its language.
	Body Span
	// Value is where the value starts in a line such as "owner: Ann", and otherwise 0.
	Value  int
	Indent int
	// Listed says that it has a bullet or a Number.
	Listed bool
	Number Span
	Code   bool
	// Parent is the heading, opening line or less indented line that it stands under, or nil.
	Parent *Block
	// Opens says that it introduces what stands under it: it is a heading, is all bold, or ends with a colon.
	Opens bool
	// AfterBlank says that a blank line is above it.
	AfterBlank bool
	// Cells are a row's, and Top is the first row of its table. Header says that this row names the columns.
	Cells  []Span
	Top    *Block
	Header bool

	level     int  // of a heading
	continues bool // it is a paragraph's second line, or a later one
}

var (
	// lineMarks are the quote marks, bullets, numbers and checkboxes that open a line.
	lineMarks = lazy.Regexp(`^(?:>[ \t]+|>$)*((?:[-*+•]|(\d{1,3})[.)])[ \t]+)*(?:\[[ xX]\][ \t]+)?`)
	fieldKey  = lazy.Regexp(`^([\pL_][\pL\pN_.-]*):[ \t]+`)
	// inlineCode has no space just inside its marks, which tells it from `quotes' of this sort.
	inlineCode = lazy.Regexp("`[^`\\s](?:[^`\n]*\n?[^`\n]*[^`\\s])?`")

	proseLanguages = proseWords.Set("prose")
	speakers       = proseWords.Set("speaker")
)

// longestOpening bounds the bytes that are searched for a line's marks or its key.
const longestOpening = 64

// markdown finds paragraphs, headings and fenced code. It leaves out lists and quotes, which CommonMark
// nests by rules that agents' notes and YAML do not keep. Those are nested by indent instead.
var markdown = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(parser.WithBlockParsers(
		util.Prioritized(parser.NewThematicBreakParser(), 1),
		util.Prioritized(parser.NewATXHeadingParser(), 2),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 3),
		util.Prioritized(parser.NewParagraphParser(), 4),
	))
})

// linesOf returns a block for each line, even a blank one.
func linesOf(text string) []*Block {
	var lines []*Block
	start := 0
	for line := range strings.Lines(text) {
		b := &Block{Span: Span{start, start + len(strings.TrimRight(line, "\r\n"))}}
		b.Body = b.Trim(text)
		b.Indent = len(line) - len(strings.TrimLeft(line, " \t"))
		lines = append(lines, b)
		start += len(line)
	}
	return lines
}

// readMarkdown marks the lines with what goldmark makes of them, and masks inline code.
// It shows them without their indent, since a whole prompt is often indented.
func readMarkdown(lines []*Block, masked []byte, fenced bool) {
	var source []byte
	shown := make([]Span, len(lines))
	for i, b := range lines {
		start := len(source)
		source = append(append(source, masked[b.Body.Start:b.Body.End]...), '\n')
		shown[i] = Span{start, len(source)}
	}
	for n := markdown().Parse(gtext.NewReader(source)).FirstChild(); n != nil; n = n.NextSibling() {
		i, _ := Touching(shown, Span{n.Pos(), n.Pos() + 1})
		first, count := lines[i], n.Lines().Len()
		switch n := n.(type) {
		case *ast.Heading:
			first.Kind, first.level = Heading, n.Level
			first.Body.Start += n.Level
		case *ast.Paragraph:
			for _, b := range lines[i+1 : i+count] {
				b.continues = true
			}
			paragraph := masked[first.Start:lines[i+count-1].End]
			for _, at := range inlineCode().FindAllIndex(paragraph, -1) {
				mask(paragraph, Span{at[0] + 1, at[1] - 1})
			}
		case *ast.FencedCodeBlock:
			first.Kind = Fence
			inside, after := lines[i+1:i+1+count], lines[i+1+count:]
			if len(after) > 0 {
				after[0].Kind = Fence
			}
			if !fenced && proseLanguages[string(n.Language(source))] {
				readMarkdown(inside, masked, true)
				continue
			}
			for _, b := range inside {
				b.Code = true
			}
		}
	}
}

// readLines takes the marks off each line's body, and finds the keys.
func (p *Prose) readLines(lines []*Block) {
	keys := make([][]string, len(lines)+2) // those of lines[i] are at i+1, so that each has two neighbours
	for i, b := range lines {
		b.Body = b.Body.Trim(p.masked)
		if b.Kind == Fence {
			b.Body.Start = b.Body.End - len(strings.TrimLeft(b.Body.Of(p.masked), "`~"))
			continue
		}
		marks := lineMarks().FindStringSubmatchIndex(p.opening(b))
		b.Listed = marks[2] >= 0 && b.Kind != Heading
		if b.Listed && marks[4] >= 0 {
			b.Number = Span{b.Body.Start + marks[4], b.Body.Start + marks[5]}
		}
		b.Body.Start += marks[1]
		keys[i+1] = fieldKey().FindStringSubmatch(p.opening(b))
	}
	for i, b := range lines {
		key := keys[i+1]
		if key == nil {
			continue
		}
		// "Note: ..." by itself is a sentence. Among others like it, it is a field.
		amongFields := keys[i] != nil || keys[i+2] != nil
		if amongFields || !unicode.IsUpper(firstRune(key[1])) || speakers[strings.ToLower(key[1])] {
			b.Value = b.Body.Start + len(key[0])
		}
	}
}

func (p *Prose) opening(b *Block) string {
	return p.masked[b.Body.Start:min(b.Body.End, b.Body.Start+longestOpening)]
}

// nest gives each block its parent: the nearest one above that ranks higher.
func (p *Prose) nest() {
	type ranked struct {
		*Block
		depth int
	}
	var open []ranked
	var label *Block // a line such as "Assumptions:", while the lines below it go on with no bullet or indent
	for _, b := range p.Blocks {
		body := b.Body.Of(p.Text)
		bold := len(body) > len("****") && strings.HasPrefix(body, "**") && strings.HasSuffix(body, "**")
		b.Opens = b.Kind == Heading || bold || strings.HasSuffix(strings.TrimRight(body, "*_"), ":")
		depth := 2 * b.Indent
		switch {
		case b.Kind == Heading:
			depth, label = b.level-7, nil // there are six levels
		case b.Listed || b.Kind == Row:
			depth, label = depth+1, nil
		case b.Opens:
			label = b
		case label != nil && !b.AfterBlank && b.Indent == label.Indent:
			depth++
		default:
			label = nil
		}
		for len(open) > 0 && open[len(open)-1].depth >= depth {
			open = open[:len(open)-1]
		}
		if len(open) > 0 {
			b.Parent = open[len(open)-1].Block
		}
		open = append(open, ranked{b, depth})
	}
}
