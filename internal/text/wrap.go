package text

import (
	"strings"
	"unicode"

	"github.com/fumbleprof/fumble/internal/lazy"
)

var (
	fieldLine = lazy.Regexp(`^[\w-]+(?:=|:\s*\S)`)
	labelLine = lazy.Regexp(`^[*_]*\p{Lu}[\pL ]{0,24}[*_]*:`)
	// logEntry opens with a time, a date or a level.
	logEntry = lazy.Regexp(`^\W?(?:\d+[-/:]\d\d[-/:]\d\d|\w{3} +\d+ \d\d:|(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b)`)
)

const (
	// Editors wrap prose between these widths.
	narrowestWrap, widestWrap = 60, 120
	// People break a line by hand sooner, but seldom before it has this much.
	fewestBytes, fewestWords = 40, 5
)

// unwrap joins each line to the one that it was wrapped from, and drops the blank ones.
func (p *Prose) unwrap(lines []*Block) []*Block {
	// punctuated[i] says that a sentence ends in line i or later in its paragraph or list entry.
	punctuated := make([]bool, len(lines)+1)
	for i := len(lines) - 1; i >= 0; i-- {
		if b := lines[i]; b.continues && !b.Listed {
			punctuated[i] = punctuated[i+1] || strings.HasSuffix(b.Body.Of(p.masked), ":") || p.hasSentenceEnd(b.Body)
		}
	}
	var blocks []*Block
	masked, upper := []byte(p.masked), Block{}
	for i, b := range lines {
		switch {
		case b.Trim(p.masked).Empty():
		case b.continues && p.wraps(&upper, b, punctuated[i]):
			last := blocks[len(blocks)-1]
			last.End, last.Body.End = b.End, b.Body.End
			copy(masked[b.Start:], strings.Repeat(" ", b.Body.Start-b.Start)) // a quote's mark is no word
		default:
			b.AfterBlank = i > 0 && upper.Trim(p.masked).Empty()
			blocks = append(blocks, b)
		}
		upper = *b
	}
	p.masked = string(masked)
	return blocks
}

// wraps reports whether the break between two lines of a paragraph falls inside a sentence.
func (p *Prose) wraps(upper, lower *Block, punctuated bool) bool {
	above, below := upper.Body.Of(p.masked), lower.Body.Of(p.masked)
	switch {
	case upper.Kind != Line, lower.Kind != Line, above == "", below == "":
		return false
	case p.masked[lower.Start-1] == filler: // the break is in inline code
		return true
	case lower.Listed, strings.HasSuffix(above, ">"), below[0] == '<', logEntry().MatchString(p.opening(lower)):
		return false
	}
	last, first := lastRune(above), firstRune(below)
	nextWord, _, _ := strings.Cut(below, " ")
	width := upper.End - upper.Start
	// A line that stops inside its second sentence is running prose, however narrow.
	inProse := unicode.IsLetter(last) && p.hasSentenceEnd(upper.Body)
	full := (inProse || width+1+len(nextWord) > narrowestWrap) && width <= widestWrap
	short := len(above) < fewestBytes || strings.Count(above, " ")+1 < fewestWords
	endsOpen := Common(above[strings.LastIndexByte(above, ' ')+1:])
	hangs := lower.Indent > upper.Indent && (upper.Listed || upper.Value > 0)
	endsInWord := unicode.IsLetter(last) || unicode.IsDigit(last) || last == ','
	midSentence := endsInWord && unicode.IsLower(first)
	runsOn := midSentence && (endsOpen || hangs)
	// A last word with a colon is a key only in YAML, which has a field or a deeper line above it.
	inYAML := upper.Value > 0 || lower.Indent < upper.Indent
	startsField := fieldLine().MatchString(p.opening(lower)) || inYAML && strings.HasSuffix(nextWord, ":")
	needsMore := upper.Value == 0 && (endsOpen || last == ',')
	switch {
	case short && !full && !runsOn:
		return false
	case startsField && !needsMore:
		return false
	case endsOpen, hangs, midSentence, endsInWord && first == '$':
		return true
	case !full, isTerminator(last), last != ',' && labelLine().MatchString(p.opening(lower)):
		return false
	}
	// Notes with one point to a line have no full stops, and open each point as a sentence.
	opensSentence := unicode.IsUpper(first) && Common(strings.ToLower(nextWord))
	return punctuated && !opensSentence
}
