package examples

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/clitest"
)

// copyOf copies an example's folder, as a user would.
func copyOf(t *testing.T, folder string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(folder)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func guard(t *testing.T, dir, message string, args ...string) clitest.Result {
	t.Helper()
	cmd := clitest.Command(t, dir, append([]string{"guard", "--edge"}, args...)...)
	cmd.Stdin = strings.NewReader(message)
	return clitest.Finish(t, cmd)
}

func TestEachContractProfilesAsItStands(t *testing.T) {
	for name, askedFor := range map[string]string{"ownership": "next", "shift-change": "next", "i-pass": "actions"} {
		e := clitest.Run(t, copyOf(t, "contracts/"+name), "profile", "--trials", "16", "--format", "json").Want(t, 0).Report(t).Edges[0]
		if e.Handoffs != 16 || e.Lost+e.Undecided > 0 || len(e.Items) != 4 {
			t.Errorf("%s: %+v", name, e)
		}
		for _, item := range e.Items {
			if d := item.Detection; d == nil || d.Injected == 0 || d.Void > 0 || (d.Noticed == d.Injected) != (item.Item == askedFor) {
				t.Errorf("%s, %s: %+v", name, item.Item, d)
			}
		}
	}
}

func TestOwnershipWantsOneOfEach(t *testing.T) {
	dir := copyOf(t, "contracts/ownership")
	check := func(message, bundle string) clitest.Result {
		return guard(t, dir, message, "planner:builder", "--case", `{"bundle": "`+bundle+`"}`)
	}
	const whole = `{"next": "Test it", "summary": "Built", "to": "builder"}`
	check(whole, "").Want(t, 0)
	check(whole, "9f2c").Want(t, 1, "missing artifact")
	check(`{"next": ["Test", "Ship"], "summary": " ", "to": "builder, tester"}`, "").Want(t, 1, "missing next", "missing state", "missing owner")
}

func TestShiftChangeWantsReasonsAndNoEmptySection(t *testing.T) {
	dir := copyOf(t, "contracts/shift-change")
	note := readFile(t, dir, "note.md")
	guard(t, dir, note, "outgoing:incoming").Want(t, 0)
	thin := strings.NewReplacer(" because the new build leaked memory", "", "Checkout was down for 14 minutes after the noon deploy.", "", "full.", "full because of logs.")
	guard(t, dir, thin.Replace(note), "outgoing:incoming").Want(t, 1, "missing happened", "missing decisions")
}

func TestIPassWantsASynthesis(t *testing.T) {
	dir := copyOf(t, "contracts/i-pass")
	note := readFile(t, dir, "note.md")
	guard(t, dir, note, "day:night").Want(t, 2, "needs a model")

	// The scripted receiver repeats the note, but loses the end of a long one.
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		reply := note
		if !strings.Contains(string(body), "restate all") {
			reply = `{"quotes": [], "verdict": "absent"}`
		} else if strings.Contains(string(body), "Also") {
			reply, _, _ = strings.Cut(note, "- Contingency")
		}
		_ = json.NewEncoder(w).Encode(response{Choices: []choice{{say(reply), "stop"}}})
	}))
	defer model.Close()
	config := strings.NewReplacer("# judge:", "judge:", "http://localhost:8080", model.URL).Replace(readFile(t, dir, "fumble.yaml"))
	dir = clitest.Dir(t, map[string]string{"fumble.yaml": config})
	guard(t, dir, note, "day:night").Want(t, 0)
	guard(t, dir, note+"Also, much else.", "day:night").Want(t, 1, "missing contingency", "restatement")
}
