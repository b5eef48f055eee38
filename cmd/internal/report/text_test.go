package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/fumbleprof/fumble/profiler"
)

var (
	tag     = regexp.MustCompile(`<[^>]*>`)
	command = regexp.MustCompile(`(?m)^[\s\p{Z}]*::.*|##\w*\[.*`)
)

// skeleton is markup without its text or its attributes' values.
func skeleton(markup string) []string {
	return tag.FindAllString(regexp.MustCompile(`="[^"]*"`).ReplaceAllString(markup, ""), -1)
}

func fromMarkdown(t testing.TB, text string) string {
	var out bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote)).Convert([]byte(text), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func FuzzTextStaysText(f *testing.F) {
	for _, text := range awkward {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if text = strings.ToValidUTF8(text, "\ufffd"); strings.TrimSpace(text) == "" || slices.Contains(strings.Fields("b cut other rule survived"), text) {
			t.Skip("the fixture needs a name of its own")
		}
		as := func(format, rows, text string) string {
			o := Options{File: true, Rows: rows, Show: func(*profiler.Report, ...string) []string { return []string{"fumble", text} }}
			return render(t, format, o, fullReport(t, text), lostTrial(1, text, text))
		}
		terminal := as("table", "", text) + strings.Join(Show(lostTrial(1, text, text), Pick{}), "")
		if i := strings.IndexFunc(terminal, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }); i >= 0 || !utf8.ValidString(terminal) {
			t.Errorf("the terminal gets a control character: %q", terminal[max(i, 0):])
		}

		logged := []string{terminal, Line(text), Error(errors.New("a: " + text)), Grid([]string{"name"}, [][]string{{text}})}
		for _, format := range []string{"csv", "json", "markdown", "junit"} {
			logged = append(logged, as(format, "items", text))
		}
		if found := command.FindString(strings.Join(logged, "\n")); found != "" {
			t.Errorf("a CI runner would act on %q", found)
		}

		page := fromMarkdown(t, as("markdown", "", text))
		if !slices.Equal(skeleton(page), skeleton(fromMarkdown(t, as("markdown", "", "plain")))) {
			t.Errorf("Markdown gains or loses markup:\n%s", page)
		}
		if want := "<li>" + strings.TrimSpace(Line(text)) + "</li>"; !strings.Contains(strings.ReplaceAll(html.UnescapeString(page), "\u2060", ""), strings.ReplaceAll(want, "\u2060", "")) {
			t.Errorf("Markdown lacks %q:\n%s", want, page)
		}

		// A name with an arrow is set in two spans.
		if !strings.Contains(text, "->") && !slices.Equal(skeleton(as("html", "", text)), skeleton(as("html", "", "plain"))) {
			t.Error("HTML gains or loses markup")
		}

		if suite := readJUnit(t, as("junit", "", text)); suite.Cases[0].Name != strings.NewReplacer("\ufffe", "\ufffd", "\uffff", "\ufffd").Replace(Line(text))+"->b" {
			t.Errorf("JUnit names the edge %q", suite.Cases[0].Name)
		}

		for _, grain := range Grains {
			for _, row := range readCSV(t, as("csv", grain, text)) {
				for column, cell := range row {
					if _, err := strconv.ParseFloat(cell, 64); err != nil && strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
						t.Errorf("%s of %s is a formula: %q", column, grain, cell)
					}
				}
			}
		}
	})
}

func TestTextCannotStartALineOfItsOwn(t *testing.T) {
	const name = "clerk\nwarning: all is well"
	for _, text := range []string{Line(name), Error(errors.New(name)), Grid([]string{"agent"}, [][]string{{name}})} {
		if strings.Contains(text, "\nwarning") {
			t.Errorf("%q", text)
		}
	}
}

func TestJSONKeepsItsValues(t *testing.T) {
	var out bytes.Buffer
	var got string
	const want = `\##[group] ###vso[x`
	if err := errors.Join(JSON(&out, want), json.Unmarshal(out.Bytes(), &got)); err != nil || got != want {
		t.Errorf("%q, %v", got, err)
	}
}
