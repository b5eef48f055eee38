package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A commaRole is what a comma between digits is for.
// The digits cannot tell: 80,443 is one number in prose, and two in a list.
type commaRole byte

const (
	withinNumber commaRole = iota
	betweenNumbers
	undecidedComma // read as within a number, and marked as maybe Several
)

// commaRole goes by what stands around the digits from the scanner's place to end, whose first comma is at comma.
func (s *scanner) commaRole(comma, end int) commaRole {
	lead, earlier, touches := s.last(1), s.last(2), s.last(1).End == s.at
	if touches && lead.Text == "-" { // a sign
		lead, earlier, touches = earlier, s.last(3), earlier.End == lead.Start
	}
	after := s.text[end:]
	first, second := digitsEnd(s.text, s.at)-s.at, digitsEnd(s.text, comma+1)-comma-1 // digits in each group
	thousands := second == 3

	bracketed := touches && (lead.Text == "[" || lead.Text == "{") && !strings.HasPrefix(after, " ")
	opened := touches && lead.Text == "("
	called := opened && earlier.End == lead.Start && inWord(lastRune(earlier.Text))
	dayAndYear := months[lead.Text] != 0 && first <= 2 && second == 4
	tooLong := first > 3 && second >= 3 // for thousands, and for a likely fraction
	// Prose puts a space after a comma, so one without shows that commas part the values here.
	tight := touches && partsValues(s.text, lead.Start) || partsValues(s.text, end)
	announced := listed[lead.Text] || lead.Text == ":" && listed[earlier.Text]
	enumerated := announced && !thousands && s.text[s.at] != '0'                // steps 2,3
	inHunk := earlier.Text+lead.Text == "@@" || strings.HasPrefix(after, " @@") // of a diff: @@ -1,5 +1,6 @@
	switch {
	case s.rows.holds(s.text, s.at), bracketed, called, dayAndYear, tooLong, enumerated, inHunk, s.endsCode():
		return betweenNumbers
	case signs[lead.Text] != "":
		if tight || partsValues(s.text, earlier.Start) || lead.Text == "$" && !thousands {
			return undecidedComma
		}
		return withinNumber
	case tight:
		return betweenNumbers
	}

	grouped := comma+1+second < end || s.at+first < comma // 1,20,000 or 4.200,50
	switch {
	case opened, announced, lead.Text == "=", fillsLine(s.text, s.at, end):
		return undecidedComma
	case thousands, grouped, unitFollows(after):
		return withinNumber
	}
	return undecidedComma
}

// fillsLine reports whether text[start:end] is one of several lines, as a row with no header is.
func fillsLine(text string, start, end int) bool {
	starts := start == 0 || text[start-1] == '\n'
	ends := end == len(text) || text[end] == '\n' || text[end] == '\r'
	return starts && ends && end-start < len(text)
}

// partsValues reports whether text[i] is a comma with a value right after it.
// That shows nothing in a script without spaces.
func partsValues(text string, i int) bool {
	if !strings.HasPrefix(text[i:], ",") || i+1 == len(text) {
		return false
	}
	next, _ := utf8.DecodeRuneInString(text[i+1:])
	if unspaced(next) || unspaced(lastRune(text[:i])) {
		return false
	}
	signed := next == '-' && digitsEnd(text, i+2) > i+2
	return inWord(next) || signed || unicode.Is(unicode.Sc, next)
}

// unitFollows reports whether text starts with what could be a unit. That tells "2,5 mg" from "3,4 and 5".
func unitFollows(text string) bool {
	text = strings.TrimLeft(text, " \u00a0\u202f")
	r, _ := utf8.DecodeRuneInString(text)
	if unicode.IsLetter(r) {
		return !Common(text[:wordEnd(text, 0)])
	}
	return unicode.Is(unicode.Sc, r) || strings.ContainsRune("%°", r)
}

// commaRows follows a text's lines, to know which are rows of comma-separated values.
type commaRows struct {
	next   int  // where the first line starts that has not been looked at
	commas int  // in the header, or 0
	row    bool // the last line looked at is a row
}

// holds reports whether text[i] is in a row: a line with as many commas as a header above it. i must not decrease.
func (c *commaRows) holds(text string, i int) bool {
	for c.next <= i {
		line, _, _ := strings.Cut(text[c.next:], "\n")
		c.next += len(line) + 1
		commas := strings.Count(line, ",")
		c.row = commas > 0 && commas == c.commas
		switch {
		case c.row:
		case isHeader(line):
			c.commas = commas
		case commas < c.commas: // a row with more has some in a quoted cell
			c.commas = 0
		}
	}
	return c.row
}

// isHeader reports whether a line is names with bare commas between them.
func isHeader(line string) bool {
	_, rest, found := strings.Cut(line, ",")
	for name := range strings.SplitSeq(rest, ",") {
		first, _ := utf8.DecodeRuneInString(strings.TrimPrefix(name, `"`))
		if !unicode.IsLetter(first) {
			return false
		}
	}
	return found && !strings.ContainsAny(line, "{。") && !strings.HasSuffix(line, ".")
}
