// Package textfile reads text and tables as editors and spreadsheets save them.
//
// Text is UTF-8, or UTF-16 after a byte order mark. Nothing else is guessed at: a
// wrong guess would change an item's letters, and the item would then read as lost.
//
// [Read] and [Table] hold a whole file and stop at its first fault, which suits what a
// person wrote. [NewReader] and [Header.Rows] stream, and go on after a bad row.
package textfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file's text, decoded as by Decode. A file over limit bytes is refused.
func Read(path string, limit int64) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err != nil {
		return "", err
	}
	if int64(len(data)) > limit {
		return "", fmt.Errorf("%s: larger than the limit of %d MiB; check that this is the right file", path, limit>>20)
	}
	return Decode(path, data)
}

// Decode returns data as NewReader gives it, or the error of Check.
func Decode(name string, data []byte) (string, error) {
	decoded, err := io.ReadAll(NewReader(bytes.NewReader(data)))
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	text := strings.Trim(string(decoded), Marks)
	if err := Check(name, text); err != nil {
		return "", err
	}
	return text, nil
}

// Marks are a byte order mark and DOS's end of file. Files that were joined have them in the middle.
const Marks = "\ufeff\x1a"

// NewReader returns r as UTF-8, with LF line ends and no byte order mark.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, transform.Chain(unicode.BOMOverride(transform.Nop), lineEnds{}))
}

type lineEnds struct{ transform.NopResetter }

// Python's csv module writes two carriage returns on Windows, unless it is told not to.
var toLF = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

func (lineEnds) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	if len(dst) < len(src) {
		src, atEOF, err = src[:len(dst)], false, transform.ErrShortDst
	}
	if bytes.IndexByte(src, '\r') < 0 {
		return copy(dst, src), len(src), err
	}
	text := string(src)
	if !atEOF && strings.HasSuffix(text, "\r") { // its line feed may be still to come
		text, err = strings.TrimSuffix(text[:len(text)-1], "\r"), cmp.Or(err, transform.ErrShortSrc)
	}
	return copy(dst, toLF.Replace(text)), len(text), err
}

// Check returns the place and the fix if what NewReader gave is not text.
func Check(name, text string) error {
	switch {
	case strings.HasPrefix(text, "PK\x03\x04"), strings.HasPrefix(text, "\xd0\xcf\x11\xe0"):
		return fmt.Errorf("%s: this is a spreadsheet, document or zip file; save it as plain text or CSV", name)
	case strings.HasPrefix(text, "\x1f\x8b"):
		return fmt.Errorf("%s: this is compressed with gzip; unpack it first", name)
	case strings.HasPrefix(text, `{\rtf`):
		return fmt.Errorf("%s: this is rich text; save it as plain text", name)
	}
	for i, r := range text {
		if _, width := utf8.DecodeRuneInString(text[i:]); r == 0 || r == utf8.RuneError && width == 1 {
			return fmt.Errorf("%s:%d: byte 0x%02X is %w", name, strings.Count(text[:i], "\n")+1, text[i], ErrNotText)
		}
	}
	return nil
}

// ErrNotText is about bytes in a legacy code page, in UTF-32, or in UTF-16 with no byte order mark.
var ErrNotText = errors.New("not UTF-8 text; save the file with the encoding UTF-8")

// Unfence blanks the Markdown fence around text that was pasted from a chat. Lines keep their numbers.
func Unfence(text string) string {
	trimmed := strings.TrimSpace(text)
	opening, body, _ := strings.Cut(trimmed, "\n")
	if !strings.HasPrefix(opening, "```") || !strings.HasSuffix(body, "\n```") {
		return text
	}
	return text[:strings.Index(text, "```")] + "\n" + strings.TrimSuffix(body, "```")
}
