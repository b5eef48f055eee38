package text

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/internal/lazy"
)

// PairKind says what a pair is to the text around it.
type PairKind byte

// The kinds of pair.
const (
	// Phrase is part of its sentence: a quotation, emphasis, a link, or an element in running text.
	Phrase PairKind = iota
	// Aside is a remark in brackets, which its sentence can do without.
	Aside
	// List is data in brackets, with commas between its members.
	List
	// Element stands by itself: an XML element or attribute, or a comment.
	Element
)

// A Pair is two delimiters that belong together, and what is between them. It may cross blocks.
type Pair struct {
	Span
	Kind   PairKind
	Inside Span
	// Children are the pairs directly in it. An element's start with its attributes, which lie before Inside.
	Children []*Pair
	Parent   *Pair
}

const (
	valuePattern = `("[^"<]*"|'[^'<]*'|[^\s"'<>]+)`

	// maxPairDepth bounds the work on deeply nested text. Deeper pairs are plain text.
	maxPairDepth = 32
)

var (
	// An attribute has a value, or is one of HTML's flags. Else "if i<n and j>2" would have a tag.
	attributePattern = `\s+(?:[\w:.-]+\s*=\s*` + valuePattern + `|` + AnyOf(proseWords["flag"]) + `)`
	tagAhead         = lazy.Regexp(`^</?\pL[\pL\pN_:.-]*(?:` + attributePattern + `)*\s*/?>`)

	// longDelimiters are those of several characters, besides tags, the longer first.
	longDelimiters = []string{"<![CDATA[", "<!--", "-->", "]]>", "/*", "*/", `"""`, `\\`, `\"`, `\'`, "**", " # ", " // "}
	linkTarget     = lazy.Regexp(`^\]\([^()\s]*\)`)
	attribute      = lazy.Regexp(`\s+[\w:.-]+\s*=\s*` + valuePattern)
	namedArgument  = lazy.Regexp(`(?:^|,)\s*\w+ ?=[^=]`)

	// closers has what closes each opening delimiter that is not a tag, and the kind of pair that they make.
	closers = map[string]struct {
		mark string
		kind PairKind
	}{
		"(": {")", Aside}, "[": {"]", Aside}, "（": {"）", Aside}, "【": {"】", Aside}, "{": {"}", List},
		"“": {"”", Phrase}, "«": {"»", Phrase}, "「": {"」", Phrase}, "『": {"』", Phrase},
		`"`: {`"`, Phrase}, "'": {"'", Phrase}, `"""`: {`"""`, Phrase}, "**": {"**", Phrase}, "*": {"*", Phrase},
		"_": {"_", Phrase}, "<!--": {"-->", Element}, "/*": {"*/", Element}, "<![CDATA[": {"]]>", Phrase},
	}
)

// Pairs returns the outermost pairs, in order.
func (p *Prose) Pairs() []*Pair { return p.pairs() }

// PairAround returns the innermost pair that holds all of s, or nil.
func (p *Prose) PairAround(s Span) *Pair {
	var around *Pair
	for pairs := p.pairs(); ; pairs = around.Children {
		i, to := Touching(pairs, s)
		if i == to || !pairs[i].Holds(s) {
			return around
		}
		around = pairs[i]
	}
}

// PairsIn returns the outermost pairs that s holds, in order.
func (p *Prose) PairsIn(s Span) []*Pair { return pairsIn(p.pairs(), s) }

func pairsIn(pairs []*Pair, s Span) (held []*Pair) {
	from, to := Touching(pairs, s)
	for _, pair := range pairs[from:to] {
		if s.Holds(pair.Span) {
			held = append(held, pair)
		} else {
			held = append(held, pairsIn(pair.Children, s)...)
		}
	}
	return held
}

// Orphans returns the delimiters in s whose partners are outside it, in order.
func (p *Prose) Orphans(s Span) []Span {
	var orphans []Span
	for pair := p.PairAround(Span{s.Start, s.Start + 1}); pair != nil; pair = pair.Parent {
		if pair.Start < s.Start {
			orphans = append(orphans, Span{pair.Inside.End, pair.End}.Clip(s))
		}
	}
	for pair := p.PairAround(Span{s.End - 1, s.End}); pair != nil; pair = pair.Parent {
		if pair.End > s.End && pair.Start >= s.Start {
			orphans = append(orphans, Span{pair.Start, pair.Inside.Start}.Clip(s))
		}
	}
	return Union(orphans)
}

// A pairFinder matches delimiters with a stack. One that is never closed is plain text.
type pairFinder struct {
	*Prose
	found   []*Pair
	stack   []opener
	awaited map[closer]int
	// at is the place that is being read, and block and paragraph are where its own start.
	at, block, paragraph int
}

type opener struct {
	*Pair
	closer
}

// A closer is a closing delimiter, and the start of the stretch that it must be in.
type closer struct {
	mark  string
	reach int
}

func (p *Prose) findPairs() []*Pair {
	f := pairFinder{Prose: p, awaited: map[closer]int{}}
	for _, b := range p.Blocks {
		f.block = b.Start
		if b.AfterBlank || b.Kind == Fence {
			f.paragraph = b.Start
		}
		for f.at = max(f.at, b.Start); f.at < b.End; {
			mark := delimiterAt(p.masked, f.at)
			if mark == "" {
				f.at++
				continue
			}
			f.at = f.read(Span{f.at, f.at + len(mark)}, b)
		}
	}
	for len(f.stack) > 0 {
		f.abandon()
	}
	return treeOf(f.found)
}

// delimiterAt returns the delimiter that starts at text[i], or "".
func delimiterAt(text string, i int) string {
	rest := text[i:]
	r, width := utf8.DecodeRuneInString(rest)
	if unicode.IsLetter(r) {
		return ""
	}
	for _, mark := range longDelimiters {
		if strings.HasPrefix(rest, mark) {
			return mark
		}
	}
	switch {
	case r == '<':
		return tagAt(text, i)
	case strings.HasPrefix(rest, "]("):
		return cmp.Or(linkTarget().FindString(rest), "]")
	case strings.ContainsRune(`"'*_()[]{}“”«»（）「」『』【】`, r):
		return rest[:width]
	}
	return ""
}

// expect returns the closer for a mark. Those that prose also uses alone must come soon, or they would pair by chance.
func (f *pairFinder) expect(mark string) closer {
	switch mark {
	case "'", "*", "_":
		return closer{mark, f.block}
	case `"`, "**", ")", "”":
		return closer{mark, f.paragraph}
	}
	return closer{mark, 0}
}

// read takes one delimiter, and returns where the next may start.
func (f *pairFinder) read(s Span, b *Block) int {
	mark := s.Of(f.masked)
	before, after := lastRune(f.masked[:s.Start]), firstRune(f.masked[s.End:])
	opens, isOpener := closers[mark]
	twoWay := isOpener && opens.mark == mark
	isQuote := mark == `"` || mark == "'"
	endsWord := !unicode.IsSpace(before) && (mark == "**" || !inWord(after))
	startsWord := !inWord(before) && (mark == `"""` || !unicode.IsSpace(after))
	mayClose := !twoWay || mark[0] == '"' || endsWord
	switch {
	case strings.HasSuffix(mark, " "):
		f.comment(s, b)
	case strings.HasPrefix(mark, "</"):
		f.close("</"+tagName(mark), s)
	case mark[0] == '<' && !isOpener:
		f.openElement(s)
	case strings.HasPrefix(mark, "]("):
		if link := f.close("]", s); link != nil {
			link.Kind = Phrase
		}
	case mark == "]]>" && f.awaited[f.expect(mark)] == 0:
		f.close("]", Span{s.Start, s.Start + 1})
		f.close("]", Span{s.Start + 1, s.Start + 2})
	case mark == `"""` && f.awaited[f.expect(`"`)] > 0: // a doubled quote, and then the closing one
		f.close(`"`, Span{s.End - 1, s.End})
	case isQuote && f.awaited[f.expect(mark)] > 0 && after == rune(mark[0]): // doubled, as CSV and YAML escape it
		return s.End + 1
	case mayClose && f.close(mark, s) != nil:
	case twoWay && !startsWord: // 5", it's, a * b
	case isOpener:
		f.open(s, opens.mark, opens.kind)
	}
	return s.End
}

func (f *pairFinder) open(s Span, mark string, kind PairKind) {
	o := opener{&Pair{Span: s, Kind: kind, Inside: Span{s.End, s.End}}, f.expect(mark)}
	f.stack = append(f.stack, o)
	f.awaited[o.closer]++
}

func (f *pairFinder) openElement(tag Span) {
	f.open(tag, "</"+tagName(tag.Of(f.masked)), Element)
	for _, at := range attribute().FindAllStringSubmatchIndex(tag.Of(f.masked), -1) {
		value := Span{tag.Start + at[2], tag.Start + at[3]}
		pair := &Pair{Span: Span{tag.Start + at[0], value.End}, Kind: Element, Inside: value}
		if strings.Contains(`"'`, f.masked[value.Start:value.Start+1]) {
			pair.Inside = Span{value.Start + 1, value.End - 1}
		}
		f.found = append(f.found, pair)
	}
	if strings.HasSuffix(tag.Of(f.masked), "/>") {
		f.abandon()
	}
}

// tagAt returns the XML tag that starts at text[i], or "".
func tagAt(text string, i int) string {
	rest, _, _ := strings.Cut(text[i+1:], "<")
	return tagAhead().FindString(text[i : i+1+len(rest)])
}

func tagName(tag string) string {
	name := strings.TrimLeft(tag, "</")
	return name[:strings.IndexFunc(name, func(r rune) bool { return r == '>' || r == '/' || unicode.IsSpace(r) })]
}

// comment adds one that runs from s to the end of a line of code or YAML.
func (f *pairFinder) comment(s Span, b *Block) {
	quoted := f.awaited[f.expect(`"`)]+f.awaited[f.expect("'")] > 0
	trails := b.Body.Start < s.Start && s.End < b.Body.End
	takesComments := b.Code || b.Value > 0
	if takesComments && trails && !quoted {
		f.found = append(f.found, &Pair{Span: Span{s.Start, b.Body.End}, Kind: Element, Inside: Span{s.End, b.Body.End}})
	}
}

// close ends the innermost pair that awaits the mark, and returns it. It returns nil if none does.
func (f *pairFinder) close(mark string, s Span) *Pair {
	want := f.expect(mark)
	if f.awaited[want] == 0 {
		return nil
	}
	for f.stack[len(f.stack)-1].closer != want {
		f.abandon()
	}
	pair := f.pop().Pair
	pair.Inside.End, pair.End = s.Start, s.End
	f.add(pair)
	return pair
}

// abandon gives up the innermost opener. A tag such as <br> is a whole element.
func (f *pairFinder) abandon() {
	if o := f.pop(); strings.HasPrefix(o.mark, "</") {
		f.add(o.Pair)
	}
}

func (f *pairFinder) pop() opener {
	o := f.stack[len(f.stack)-1]
	f.stack = f.stack[:len(f.stack)-1]
	f.awaited[o.closer]--
	return o
}

// add settles a pair's kind by what stands beside it on its line.
func (f *pairFinder) add(pair *Pair) {
	before := lastRune(strings.TrimRight(f.masked[:pair.Start], " \t"))
	after := firstRune(strings.TrimLeft(f.masked[pair.End:], " \t"))
	startsValue := strings.ContainsRune(":=,([{-\n", before) || before == utf8.RuneError
	endsLine := strings.ContainsRune("\r\n", after) || after == utf8.RuneError
	switch f.masked[pair.Start] {
	case '[':
		if startsValue && (endsLine || strings.ContainsRune(",;)]}#", after)) {
			pair.Kind = List
		}
	case '(':
		isCall := inWord(lastRune(f.masked[:pair.Start]))
		opening := f.masked[pair.Inside.Start:min(pair.Inside.End, pair.Start+longestOpening)]
		if isCall && namedArgument().MatchString(opening) {
			pair.Kind = List
		}
	case '<':
		runsIn := inWord(before) || before == ':' || before == ','
		runsOn := !endsLine && !unicode.IsUpper(after)
		if after != '<' && (runsIn || runsOn) {
			pair.Kind = Phrase
		}
	}
	f.found = append(f.found, pair)
}

// treeOf puts each pair under the innermost one that holds it, and returns the outermost.
func treeOf(pairs []*Pair) []*Pair {
	slices.SortFunc(pairs, func(a, b *Pair) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	root := &Pair{}
	open := []*Pair{root}
	for _, pair := range pairs {
		for len(open) > 1 && open[len(open)-1].End <= pair.Start {
			open = open[:len(open)-1]
		}
		parent := open[len(open)-1]
		if parent != root {
			if len(open) > maxPairDepth || !parent.Holds(pair.Span) {
				continue
			}
			pair.Parent = parent
		}
		parent.Children = append(parent.Children, pair)
		open = append(open, pair)
	}
	return root.Children
}
