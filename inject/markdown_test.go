package inject

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/shared"
	"github.com/fumbleprof/fumble/traces"
)

func TestDeleteKeepsMarkdownWellFormed(t *testing.T) {
	for _, c := range [][2]string{
		{"1. Go\n2. Cap $4,200\n3. Test\n   1. Unit\n   2. Live\n4. Ship\n\n1. Again\n", "1. Go\n2. Test\n   1. Unit\n   2. Live\n3. Ship\n\n1. Again\n"},
		{"1. Go\n1. Cap $4,200\n1. Ship\n", "1. Go\n1. Ship\n"},
		{"- Go\n- Cap $4,200\n  - Ask first\n    - By mail\n- Ship\n", "- Go\n- Ask first\n  - By mail\n- Ship\n"},
		{"- Go\n  - Cap $4,200\n  - Test\n", "- Go\n  - Test\n"},
		{"- [x] Go\n- [ ] Cap $4,200. Yes, $4,200.\n- [ ] Ship\n", "- [x] Go\n- [ ] Ship\n"},
		{"# Notes\n\n## Budget\n\nAt most $4,200.\n\n## Next\n\nShip.\n", "# Notes\n\n## Next\n\nShip.\n"},
		{"## Decisions\n- Cap $4,200\n## Next\n", "## Decisions\n## Next\n"},
		{"## Budget\n- Cap $4,200\n- Ask first\n", "## Budget\n- Ask first\n"},
		{"Go.\nBudget:\n- $4,200\nShip.", "Go.\nShip."},
		{"## The $4,200 plan\n\nShip.\n", "Ship.\n"},
		{"| Plan | Under $4,200 |\n|---|---|\n| a | yes |\n", "| Plan |  |\n|---|---|\n| a | yes |\n"},
		{"k | v\n--- | ---\ncap | $4,200\ndue | May\n", "k | v\n--- | ---\ndue | May\n"},
		{"| no cron-job | cap $4,200 |\n| a | b |\n", "| no cron-job |  |\n| a | b |\n"},
		{"```sh\nrun \\\n  --cap '$4,200' \\\n  --fast\n```\n", "```sh\nrun \\\n  --fast\n```\n"},
		{"```sh\nrun \\\n  --fast \\\n  --cap '$4,200'\n```\n", "```sh\nrun \\\n  --fast\n```\n"},
		{"```go\nf(a, \"cap $4,200\", b)\ng()\n```\n", "```go\ng()\n```\n"},
		{"Go.\n\n```\ncap '$4,200' \\\n  --fast\n```\n\nShip.\n", "Go.\n\nShip.\n"},
		{"```json\n{\n  \"a\": 1,\n  \"cap\": 4200\n}\n```\n", "```json\n{\n  \"a\": 1\n}\n```\n"},
		{"**The cap is $4,200. Ship today.** Go.", "**Ship today.** Go."},
		{"Go. See [the cap, $4,200](https://example.com/a,b) for more. Ship.", "Go. Ship."},
		{"> Go. The ceiling that all of us agreed on for this whole project\n> is $4,200.\n> Ship.\n", "> Go.\n> Ship.\n"},
		{"Go. The ceiling for this project was set at $4,200 when we met with the\nFinance team. Ship.", "Go. Ship."},
		{"Build a price tracker that polls each vendor and stores what changes\nBudget is $4,200\nShip", "Build a price tracker that polls each vendor and stores what changes\nShip"},
	} {
		if got := deleted(c[0], budget, rejected); got != c[1] {
			t.Errorf("%q\n got %q\nwant %q", c[0], got, c[1])
		}
	}
}

// Every ninth word of each real note stands for an item in turn.
func TestDeleteKeepsTheRestOfRealNotes(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(shared.Path(t, "traces", "handoff-notes"), "HANDOFF*.md"))
	deletions := 0
	for n, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		note := string(data)
		if n%2 == 1 {
			note = strings.ReplaceAll(note, "\n", "\r\n")
		}
		for i, at := range regexp.MustCompile(`[A-Za-z]\w{3,}`).FindAllStringIndex(note, -1) {
			if i%9 != 0 {
				continue
			}
			edits, _ := Delete{}.Edits(Target{Messages: said(note), Spans: []traces.Span{{Start: at[0], End: at[1]}}})
			if problem := damage(note, at, edits); problem != "" {
				t.Errorf("%s, deleting %q at byte %d: %s", filepath.Base(path), note[at[0]:at[1]], at[0], problem)
			}
			deletions++
		}
	}
	if deletions < 400 {
		t.Errorf("only %d deletions", deletions)
	}
}

var (
	leftovers     = regexp.MustCompile(`\n *(?:[-*]|\d+\.|#+) *\n|\n\n\n|\\\n\s*(?:\n|` + "```" + `)|[,;] *[.,;]\s|\(\)|[a-z] [.,] |\S  +\S|` + "```\\w+\n```")
	sentenceBreak = regexp.MustCompile(`[a-z]\.\s+[A-Z]`)
)

// damage says how the edits harm more of the note than the word at [at[0], at[1]), or returns "".
func damage(note string, at []int, edits []traces.Edit) string {
	if !slices.ContainsFunc(edits, func(e traces.Edit) bool { return e.Start <= at[0] && at[1] <= e.End }) {
		return "the word stays"
	}
	for _, e := range edits {
		if taken := note[e.Start:e.End]; sentenceBreak.MatchString(taken) || strings.Contains(strings.TrimSpace(taken), "\n- ") {
			return fmt.Sprintf("it takes too much: %q", taken)
		}
	}
	before, after := strings.ReplaceAll(note, "\r\n", "\n"), traces.Apply(said(note), edits)[0].Text()
	if strings.Contains(note, "\r\n") && strings.Count(after, "\n") != strings.Count(after, "\r\n") {
		return "the line ends are mixed"
	}
	after = strings.ReplaceAll(after, "\r\n", "\n")
	from := max(len(strings.ReplaceAll(note[:edits[0].Start], "\r", ""))-100, 0)
	to := min(from+200, len(after))
	if len(leftovers.FindAllString(after[from:to], -1)) > len(leftovers.FindAllString(before[from:min(to+edits[0].End-edits[0].Start, len(before))], -1)) {
		return fmt.Sprintf("it leaves a marker in %q", after[from:to])
	}
	if strings.Count(after, "```")%2 != 0 || strings.Count(after, "`")%2 != 0 ||
		strings.Count(after, "(") != strings.Count(after, ")") || strings.Count(after, "[") != strings.Count(after, "]") {
		return "a fence, code span or bracket is left open"
	}
	// Blank lines part the note's blocks, and only the block with the word may change.
	changed := slices.DeleteFunc(strings.Split(before, "\n\n"), func(block string) bool { return strings.Contains(after, block) })
	if len(changed) > 1 {
		return fmt.Sprintf("it changes %d blocks", len(changed))
	}
	return ""
}
