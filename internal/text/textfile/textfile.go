// Package textfile reads text and tables as editors and spreadsheets save them.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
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

// Decode returns UTF-8 with LF line ends and no byte order mark. It reads UTF-8,
// UTF-16 and UTF-32, and refuses to guess at a legacy code page.
func Decode(name string, data []byte) (string, error) {
	if err := notText(data); err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	if wide := wideEncoding(data); wide != nil {
		var err error
		if data, err = wide.NewDecoder().Bytes(data); err != nil {
			return "", fmt.Errorf("%s: %w; save it as UTF-8", name, err)
		}
	}
	text := strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(string(data))
	text = strings.TrimRight(strings.TrimLeft(text, "\ufeff"), "\x1a")
	for i, r := range text {
		if _, width := utf8.DecodeRuneInString(text[i:]); r == 0 || r == utf8.RuneError && width == 1 {
			return "", fmt.Errorf("%s:%d: byte 0x%02X is not UTF-8 text; save the file with the encoding UTF-8",
				name, strings.Count(text[:i], "\n")+1, text[i])
		}
	}
	return text, nil
}

// Unfence blanks the Markdown fence around text that was pasted from a chat. Lines keep their numbers.
func Unfence(text string) string {
	trimmed := strings.TrimSpace(text)
	opening, body, _ := strings.Cut(trimmed, "\n")
	if !strings.HasPrefix(opening, "```") || !strings.HasSuffix(body, "\n```") {
		return text
	}
	return text[:strings.Index(text, "```")] + "\n" + strings.TrimSuffix(body, "```")
}

func notText(data []byte) error {
	switch {
	case bytes.HasPrefix(data, []byte("PK\x03\x04")), bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return errors.New("this is a spreadsheet, document or zip file; save it as plain text or CSV")
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		return errors.New("this is compressed with gzip; unpack it first")
	case bytes.HasPrefix(data, []byte(`{\rtf`)):
		return errors.New("this is rich text; save it as plain text")
	}
	return nil
}

func wideEncoding(data []byte) encoding.Encoding {
	switch {
	case len(data) < 4:
		return nil
	case bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")), bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case bytes.HasPrefix(data, []byte("\xff\xfe")), data[0] != 0 && data[1] == 0 && data[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")), data[0] == 0 && data[1] != 0 && data[2] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}
