package textfile

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func cells(data string, wanted ...string) (string, error) {
	text, err := Decode("f", []byte(data))
	if err != nil {
		return "", err
	}
	rows, err := Table("f", text, wanted...)
	var all []map[string]string
	for _, row := range rows {
		all = append(all, row.Cells)
	}
	return fmt.Sprint(all), err
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const clean = "city,cap\nZürich,\"$4,200\"\nOslo,\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, data := range map[string]string{
		"clean":      clean,
		"BOM, CRLF":  "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":     utf16,
		"semicolons": "city;cap\nZürich;$4,200\nOslo;\n",
		"sep line":   "sep=;\ncity;cap\nZürich;$4,200\nOslo;\n",
		"tabs":       "city\tcap\nZürich\t$4,200\nOslo\n",
		"title":      "Our cases,\n,\n" + clean + ",\n\n",
		"fenced":     "\n```csv\n" + clean + "```\n",
		"comment":    "// cases\n" + `{"city":"Zürich","cap":"$4,200"}` + "\n# free\n" + `{"city":"Oslo","cap":null}`,
		"JSON Lines": `{"city":"Zürich","cap":"$4,200"}` + "\n\n" + `{"city":"Oslo","cap":null}`,
		"JSON array": `[{"city":"Zürich","cap":"$4,200"},` + "\n" + `{"city":"Oslo","cap":""}]`,
	} {
		for _, wanted := range [][]string{nil, {"cap"}} {
			if got, err := cells(data, wanted...); got != "[map[cap:$4,200 city:Zürich] map[cap: city:Oslo]]" || err != nil {
				t.Errorf("%s, wanting %v: %s, %v", name, wanted, got, err)
			}
		}
	}
}

func TestBadTablesNameTheLineAndTheCause(t *testing.T) {
	for data, want := range map[string]string{
		"a,b\nx,$4,200\n":         "f:2: 3 values under 2",
		"a,b\nZ\xfcrich,1\n":      "f:2: byte 0xFC",
		"a,a\n1,2\n":              "f:1: two columns",
		"a,b\n\"open,1\n2,3\n":    "f:2:",
		"{\"a\":1}\n{\"a\":\n":    "f:2:",
		"{\"a\":1}\n\n7\n":        "f:3: this is not an object",
		"[{\"a\":1}":              "cut off",
		"PK\x03\x04 a whole book": "spreadsheet",
	} {
		if _, err := cells(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", data, err, want)
		}
	}
}

func FuzzTable(f *testing.F) {
	for _, seed := range []string{"a,b\n1,2", "sep=\"\n", `[{"a":1}]`, "\xff\xfea\x00", "t\n\na;b\n1;2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		if _, err := cells(data, "a"); err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Fatalf("the error has no place: %v", err)
		}
	})
}

func TestOnlyAMarkChoosesUTF16(t *testing.T) {
	for _, data := range []string{"a\x00,\x00b\x00", "\xff\xfe\x00\x00a\x00\x00\x00", "\x00\x00\xfe\xff\x00\x00\x00a"} {
		if _, err := Decode("f", []byte(data)); !errors.Is(err, ErrNotText) || !strings.HasPrefix(err.Error(), "f:1:") {
			t.Errorf("%q: %v", data, err)
		}
	}
}

func TestLineEndsDoNotDependOnHowTheBytesCome(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SampledFrom([]string{"\r", "\n", "\r\n", "é", strings.Repeat("x", 2047)})
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			if got, err := io.ReadAll(NewReader(r)); err != nil || string(got) != toLF.Replace(text) {
				t.Fatalf("%q, %v", got, err)
			}
		}
	})
}
