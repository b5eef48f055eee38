//go:build live && linux

package live_test

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/examples/internal/scripted"
	"github.com/fumbleprof/fumble/internal/clitest"
	"github.com/fumbleprof/fumble/internal/shared"
)

var (
	// These pages' commands are run by TestFrameworksPage, TestWheel and the tests of package examples, but for the study's.
	ownTest = []string{"frameworks.md", "python.md", "repair.md", "study.md"}
	// These need a cluster, an AWS account or minutes of a quiet machine. TestREADME runs the last.
	notHere = regexp.MustCompile(`SBATCH|sbatch |aws configure|cmd/internal/bench|go run ./cmd/fumble`)

	codeBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")
	fileBlock = regexp.MustCompile(`^# (\S+\.\w+)\n`)
)

// A gate's verdict, whichever it is, shows that the command was understood and measured something.
const anyVerdict = `fumble() { command fumble "$@" || case $? in 1|3) ;; *) exit 9 ;; esac; }` + "\n"

const transcript = `{"type":"user","uuid":"1","parentUuid":null,"sessionId":"s","message":{"role":"user","content":"Build it for $4,200."}}
{"type":"assistant","uuid":"2","parentUuid":"1","sessionId":"s","message":{"id":"a","content":[{"type":"tool_use","id":"t","name":"Agent","input":{"prompt":"Spend $4,200."}}]}}
{"type":"user","uuid":"3","parentUuid":"2","sessionId":"s","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"t","content":"It is built."}]}}
{"type":"assistant","uuid":"4","parentUuid":"3","sessionId":"s","message":{"id":"b","content":[{"type":"text","text":"Done."}]}}
`

func readText(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}

// follow goes down a page. It saves each block that starts with a file's name, and runs the other shell blocks.
func follow(t *testing.T, page, dir string, env ...string) (output string) {
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		if name := fileBlock.FindStringSubmatch(block[2]); name != nil {
			must(t, os.WriteFile(filepath.Join(dir, name[1]), []byte(block[2]), 0o600))
		} else if block[1] == "sh" && !notHere.MatchString(block[2]) {
			// In a session of its own, the shell can end what the block left running, and nothing else.
			cmd := exec.CommandContext(t.Context(), "setsid", "-w", "sh", "-ec", `trap 'trap "" TERM; kill 0' EXIT; `+anyVerdict+block[2])
			cmd.Dir, cmd.Env = dir, slices.Concat(cmd.Environ(), clitest.Env(t), env)
			output += clitest.Finish(t, cmd).Want(t, 0).Stdout
		}
	}
	return output
}

func TestGuides(t *testing.T) {
	root := shared.Root(t)
	model := httptest.NewServer(&scripted.Model{})
	t.Cleanup(model.Close)
	tapped := map[string]string{} // the workflow of a page that drafts none
	for _, block := range codeBlock.FindAllStringSubmatch(readText(t, root, "docs", "workflow.md"), -1) {
		if name := fileBlock.FindStringSubmatch(block[2]); name != nil {
			tapped[name[1]] = block[2]
		}
	}
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	for _, path := range append(pages, filepath.Join(root, "README.md")) {
		page := readText(t, path)
		if slices.Contains(ownTest, filepath.Base(path)) || !strings.Contains(page, "```sh") {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if !strings.Contains(page, "\nfumble init ") {
				dir = clitest.Dir(t, tapped)
			}
			for name, text := range map[string]string{
				"team.py": readText(t, "testdata", "team.py"), "planner": "echo 'Spend $4,200.'", "builder": "cat",
			} {
				must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
			}
			must(t, os.Symlink(filepath.Join(root, "examples"), filepath.Join(dir, "examples")))
			home := clitest.Dir(t, map[string]string{".claude/projects/p/s.jsonl": transcript})
			t.Log(follow(t, page, dir, "HOME="+home, "OPENAI_BASE_URL="+model.URL+"/v1"))
		})
	}
}

// This installs a framework anew, in a clone of the last commit.
func TestFrameworksPage(t *testing.T) {
	root, clone := shared.Root(t), t.TempDir()
	clitest.Finish(t, exec.CommandContext(t.Context(), "git", "clone", "-q", root, clone)).Want(t, 0)
	output := follow(t, readText(t, root, "docs", "frameworks.md"), clone)
	if !strings.Contains(output, "No loss seen") || !strings.Contains(output, "lost an item in 6 of 6") {
		t.Error(output)
	}
}
