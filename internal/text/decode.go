package text

import (
	"html"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/fumbleprof/fumble/internal/lazy"
)

// A code is a few bytes that stand for a text, which may be empty.
type code struct {
	text  string
	width int // 0 where there is no code
	// opens says that an empty code belongs with what follows, and not with what came before.
	opens bool
}

// decode replaces each code in s. It also returns where each decoded byte came from,
// counted from base, or nil if there was no code.
func decode(s string, base int, codeAt func(s string, i int) code) (string, []int32) {
	var out []byte
	var from []int32
	copied := 0
	emit := func(text string, source, step int) {
		out = append(out, text...)
		for i := len(from) - (len(out) - len(text)); len(from) < len(out); i++ {
			from = append(from, int32(base+source+i*step))
		}
	}
	for i := 0; i < len(s); i++ {
		if !startsCode[s[i]] {
			continue
		}
		c := codeAt(s, i)
		if c.width == 0 {
			continue
		}
		emit(s[copied:i], copied, 1)
		if c.opens && len(from) == len(out) {
			from = append(from, int32(base+i)) // claims the place of the next byte
		}
		emit(c.text, i, 0)
		copied = i + c.width
		i = copied - 1
	}
	if copied == 0 {
		return s, nil
	}
	emit(s[copied:], copied, 1)
	return string(out), append(from[:len(out)], int32(base+len(s)))
}

var startsCode = func() (starts [256]bool) {
	for c := range starts {
		starts[c] = strings.IndexByte(`\&%+`, byte(c)) >= 0 || c == escape || c >= 0xc0 // or a character that is not ASCII
	}
	return starts
}()

// unescape decodes backslash escapes, and keeps any that it does not know.
func unescape(s string, base int) (string, []int32) {
	if !strings.Contains(s, `\`) {
		return s, nil
	}
	return decode(s, base, escapeAt)
}

func escapeAt(s string, i int) code {
	s = s[i:]
	if len(s) < 2 || s[0] != '\\' {
		return code{}
	}
	if i := strings.IndexByte(`"\/bfnrt'`, s[1]); i >= 0 {
		return code{text: "\"\\/\b\f\n\r\t'"[i : i+1], width: 2}
	}
	r, ok := codeUnit(s)
	if !ok {
		return code{}
	}
	if low, ok := codeUnit(s[6:]); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
		return code{text: string(utf16.DecodeRune(r, low)), width: 12}
	}
	return code{text: string(r), width: 6}
}

func codeUnit(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	r, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(r), err == nil
}

const escape = 0x1b

var (
	entity = lazy.Regexp(`^&#?\w{1,32};`)
	// terminalCode matches a colour or a cursor movement, also as a program's source spells it,
	// a link or a title, and a choice of character set.
	terminalCode = lazy.Regexp(`^(?:(?:\x1b|\\x1[bB]|\\033|\\e)\[[0-?]*[@-~]|\x1b\][^\a\x1b]*(?:\a|\x1b\\)|\x1b\(B)`)
)

// markupAt reads what a person would see as plain text, or not see at all:
// an entity, a terminal's code, or a digit of another script.
func markupAt(s string, i int) code {
	const longest = 512 // a link's address is inside its code
	rest := s[i:min(i+longest, len(s))]
	switch rest[0] {
	case '&':
		written := entity().FindString(rest)
		text := html.UnescapeString(written)
		if len(text) > 1 && strings.HasSuffix(text, ";") { // unknown, or only its start is known
			return code{}
		}
		return code{text: strings.ReplaceAll(text, "\u00a0", " "), width: len(written)}
	case escape, '\\':
		if rest[0] == '\\' && !strings.Contains(rest[:min(len(rest), len(`\033[`))], "[") {
			return code{}
		}
		// A colour goes with the text that it colours, and so does its reset. Deleting that text then leaves neither.
		written := terminalCode().FindString(rest)
		_, setting, _ := strings.Cut(written, "[")
		resets := strings.Trim(setting, "0;m") == "" || setting == "39m" || setting == "49m" || setting == "22m"
		return code{width: len(written), opens: !resets}
	}
	return digitAt(s, i)
}

// digitAt reads a digit that is not ASCII, or a separator between two such: ４，２００ or ٢٫٥.
func digitAt(s string, i int) code {
	r, width := utf8.DecodeRuneInString(s[i:])
	if unicode.IsDigit(r) {
		zero := r // Unicode lists every script's digits in order
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return code{text: string('0' + (r-zero)%10), width: width}
	}
	if !strings.ContainsRune("，．：／－٫٬", r) {
		return code{}
	}
	before := lastRune(s[:i])
	after, _ := utf8.DecodeRuneInString(s[i+width:])
	switch {
	case !unicode.IsDigit(before) || !unicode.IsDigit(after):
	case r == '٫':
		return code{text: ".", width: width}
	case r == '٬':
		return code{text: ",", width: width}
	case before > unicode.MaxASCII: // between ASCII digits, a wide comma is the sentence's
		return code{text: norm.NFKC.String(string(r)), width: width}
	}
	return code{}
}
