package examples

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/clitest"
)

// Each `text` block of the page holds lines from the output of the `sh` block before it.
func TestTheRepairPageRunsAsWritten(t *testing.T) {
	dir, output, checked := copyOf(t, "repair"), "", 0
	for _, block := range regexp.MustCompile("(?s)```(sh|text)\n(.*?)```").FindAllStringSubmatch(readFile(t, "../docs/repair.md"), -1) {
		if block[1] == "sh" {
			cmd := exec.CommandContext(t.Context(), "sh", "-ec", "exec 2>&1\n"+block[2])
			cmd.Dir = dir
			cmd.Env = append(cmd.Environ(), clitest.Env(t)...)
			output = strings.Join(strings.Fields(clitest.Finish(t, cmd).Want(t, 0).Stdout), " ")
			continue
		}
		for line := range strings.Lines(block[2]) {
			if checked++; !strings.Contains(output, strings.Join(strings.Fields(line), " ")) {
				t.Errorf("the page shows %q, and the output is:\n%s", line, output)
			}
		}
	}
	if checked == 0 {
		t.Error("the page shows no output")
	}
}
