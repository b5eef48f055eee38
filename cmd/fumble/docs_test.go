package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/fumbleprof/fumble/internal/clitest"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/shared"
)

var rewriteDocs = flag.Bool("rewrite-docs", false, "write the command's output into README.md and docs/cli.md")

func readDoc(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(shared.Root(t), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func wantDoc(t *testing.T, name, want string) {
	if *rewriteDocs {
		if err := os.WriteFile(filepath.Join(shared.Root(t), name), []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if readDoc(t, name) != want {
		t.Errorf("%s is out of date; run go test ./cmd/fumble -run 'README|CLIReference' -rewrite-docs. It should read:\n%s", name, want)
	}
}

// TestREADME runs each of the README's commands that has its output below it, outside the checkout.
func TestREADME(t *testing.T) {
	readme, dir, ran := readDoc(t, "README.md"), t.TempDir(), 0
	shown := regexp.MustCompile("(```sh\n(?:go run ./cmd/)?(fumble [^\n]*)\n```\n\n```text\n)[^\x00]*?\n```\n")
	wantDoc(t, "README.md", shown.ReplaceAllStringFunc(readme, func(block string) string {
		ran++
		parts := shown.FindStringSubmatch(block)
		cmd := clitest.Command(t, dir)
		cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", parts[2]}
		date, report := regexp.MustCompile(`run on [\d-]+`), clitest.Finish(t, cmd).Stdout
		if lines := strings.Count(report, "\n"); lines > 25 {
			t.Errorf("%s prints %d lines, which is more than a screen", parts[2], lines)
		}
		return parts[1] + date.ReplaceAllString(report, cmp.Or(date.FindString(block), "$0")) + "```\n"
	}))
	if ran == 0 {
		t.Error("found no command")
	}
}

func TestCLIReference(t *testing.T) {
	page, _, _ := strings.Cut(readDoc(t, "docs/cli.md"), "\n## fumble ")
	described := map[string]bool{} // a flag that verbs share is described under the first
	for _, verb := range rootCommand().Commands() {
		if verb.Hidden {
			continue
		}
		var shared []string
		verb.Flags().VisitAll(func(f *pflag.Flag) {
			if f.Hidden = described[f.Name+f.Usage]; f.Hidden {
				shared = append(shared, "`--"+f.Name+"`")
			}
			described[f.Name+f.Usage] = true
		})
		page += fmt.Sprintf("\n## fumble %s\n\n%s.\n\n```text\n%s```\n", verb.Name(), verb.Short, strings.TrimPrefix(verb.UsageString(), "Usage:\n"))
		if shared != nil {
			page += "\nAs above: " + strings.Join(shared, ", ") + ".\n"
		}
	}
	wantDoc(t, "docs/cli.md", page)
}

func TestConfigReferenceHasEveryKey(t *testing.T) {
	page := readDoc(t, "docs/config.md")
	for section, keys := range config.Keys {
		for _, key := range keys {
			if !strings.Contains(page, "`"+key+"`") {
				t.Errorf("docs/config.md lacks %s.%s", section, key)
			}
		}
	}
}

func TestLinksInDocsLeadSomewhere(t *testing.T) {
	root := shared.Root(t)
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	for _, page := range append(pages, filepath.Join(root, "README.md")) {
		text, _ := os.ReadFile(page)
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)(?:#([^)]+))?\)`).FindAllStringSubmatch(string(text), -1) {
			path := filepath.Join(filepath.Dir(page), link[1])
			target, _ := os.ReadFile(path)
			heading := regexp.MustCompile(`(?im)^#+ \W*` + strings.ReplaceAll(regexp.QuoteMeta(link[2]), "-", `\W+`) + `\W*$`)
			if _, err := os.Stat(path); err != nil || link[2] != "" && !heading.Match(target) {
				t.Errorf("%s: %s leads nowhere", filepath.Base(page), link[0])
			}
		}
	}
}
