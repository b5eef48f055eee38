package config

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func loadSaved(t *testing.T, config, cases string) (*Config, []Case, error) {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, DefaultFile)
	if err := errors.Join(os.WriteFile(path, []byte(config), 0o600), os.WriteFile(filepath.Join(dir, "cases.csv"), []byte(cases), 0o600)); err != nil {
		t.Fatal(err)
	}
	c, err := Load(path)
	if err != nil {
		return nil, nil, err
	}
	all, err := c.LoadCases()
	return c, all, err
}

func TestAConfigAsPeopleSaveIt(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(whole)
	for _, text := range []string{"\ufeff" + strings.ReplaceAll(whole, "\n", "\r\n"), utf16, "```yaml\n" + whole + "```\n"} {
		if c, _, err := loadSaved(t, text, "cap\n1\n"); err != nil || Differences(c.Text, whole) != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
	c, err := Parse("f", ".", "items: {a: {pattern: 'Zu\u0308rich'}}")
	if err != nil || len(regexp.MustCompile(c.Items[0].Pattern).FindAllString("Zürich Zu\u0308rich", -1)) != 2 {
		t.Errorf("a decomposed pattern: %+v, %v", c, err)
	}
	if _, _, err := loadSaved(t, strings.Repeat("#", maxConfigBytes+1), ""); err == nil || !strings.Contains(err.Error(), "limit of 4 MiB") {
		t.Errorf("a huge config: %v", err)
	}
}

func TestCasesThatWouldBeMisreadAreRefused(t *testing.T) {
	const config = "workflow: {cases: cases.csv}\nitems: {a: {match: ['{{due}}']}}"
	for cases, want := range map[string]string{
		"id,due,n\n,,kg\na,May 1,1\nb,May 2,2\n":                  "cases.csv:2: this row alone has no id",
		"id,due,n\na,May 1,1\nb,May 2,2\nTotal,,3\n":              "cases.csv:4: this looks like a row of totals",
		"id,due\na,45730\nb,45963\n":                              "cases.csv:2: due holds 45730",
		"due\n" + strings.Repeat("x", maxCaseBytes):               "limit of 120 KiB",
		`{"due":` + strings.Repeat("[", 20_000):                   "cases.csv:1: invalid character '[' exceeded max depth",
		"id,due,n\nsum,May 1,1\nfree,,2\ntotal,May 2,3\n":         "",
		"id,due,note\na,45730,\nb,12,\nc,May 1,the total is high": "",
	} {
		if _, _, err := loadSaved(t, config, cases); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", cases, err, want)
		}
	}
}

func TestDifferencesNameKeys(t *testing.T) {
	changed := strings.NewReplacer("90s", "1m", "max_loss: 5%", "carries: brief").Replace(whole)
	want := []string{"workflow.timeout", "edges.planner->builder.max_loss", "edges.planner->builder.carries"}
	if got := Differences(whole, changed); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	// In a block of text, a line that starts with # is no comment.
	if got := Differences("a: |\n  # one\n", "a: |\n  # two\n"); len(got) != 1 {
		t.Errorf("got %q", got)
	}
}

func TestARedactedConfigStillParses(t *testing.T) {
	for _, pattern := range []string{`\d+`, `builder`, `[a-z]{4}`, `\W`} {
		text := Redact(whole+"# for builder 7\n", func(s string) string { return regexp.MustCompile(pattern).ReplaceAllString(s, "[redacted]") }, strings.Clone)
		c, err := Parse("f", ".", text)
		if err != nil || strings.Contains(text, "for builder 7") || len(c.Edges) != 3 || *c.Edges[0].MaxLoss != .05 {
			t.Errorf("%s: %v\n%s", pattern, err, text)
		}
	}
	if Redact(whole, strings.Clone, strings.Clone) != whole {
		t.Error("a config with nothing to hide was rewritten")
	}
}
