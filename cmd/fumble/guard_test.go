package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/clitest"
)

const guardConfig = `version: 1
items:
  budget: {claim: "The budget ceiling is $4,200", match: ["$4,200"]}
  due: {match: ["2027-03-15"]}
  ticket: {match: ["{{ticket}}"]}
  limit: {match: [100 calls], status: assumed}
edges:
  planner->builder: {requires: [budget, due]}
  planner->tester: {requires: [ticket]}
  builder->tester: {requires: [limit]}
  builder->reviewer: {requires: [budget], restate: true}
  reviewer->planner:
`

func guarded(t *testing.T, dir, input string, args ...string) clitest.Result {
	t.Helper()
	cmd := clitest.Command(t, dir, append([]string{"guard"}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	r := clitest.Finish(t, cmd)
	if want := map[bool]string{true: input}[r.Code == 0]; r.Stdout != want {
		t.Errorf("exit %d with %q on stdout, want %q", r.Code, r.Stdout, want)
	}
	return r
}

func TestGuardPassesOnlyAWholeHandoff(t *testing.T) {
	dir := clitest.Dir(t, map[string]string{"fumble.yaml": guardConfig})
	const whole = "Spend 4200 USD\r\nby March 15, 2027."
	for _, c := range []struct {
		input, args string
		code        int
		says        string
	}{
		{whole, "--edge planner->builder", 0, ""},
		{"\xff\xfe" + strings.Join(strings.Split(whole, ""), "\x00") + "\x00", "--edge planner:builder", 0, ""},
		{`{"kind":"com.parler.handoff","to":"builder","next":"Spend $4,200 by 2027-03-15"}`, "--edge planner:*", 0, ""},
		{"Use port 4200 by 2027-03-15.", "--edge planner:builder", 1, "\n  missing budget: The budget ceiling is $4,200"},
		{"", "--edge planner:builder --pass-undecided", 1, "missing due"},
		{"$4,200 by 15 March", "--edge planner:builder", 3, "undecided due (the date is there without its year)"},
		{"$4,200 by 15 March", "--edge planner:builder --pass-undecided", 0, "warning: passed on"},
		{"The limit is 100 calls.", "--edge builder:tester", 1, "stated as a fact"},
		{"The limit is 100 calls, I think.", "--edge builder:tester", 0, ""},
		{"See 4711.", `--edge planner:tester --case {"ticket":4711}`, 0, ""},
		{"See 4712.", `--edge planner:tester --case {"ticket":4711}`, 1, "missing ticket"},
		{"See 4711.", "--edge planner:tester", 2, "uses {{ticket}}"},
		{whole, "--edge planner:tester --case ticket=1", 2, "not a JSON object"},
		{whole, "--edge planner:biulder", 2, `did you mean "planner->builder"`},
		{whole, "--edge reviewer:planner", 2, "nothing to check"},
		{whole, "--edge builder:reviewer", 2, "needs a model"},
		{whole, "--edge planner-", 2, "in quotes"},
		{"caf\xe9 $4,200", "--edge planner:builder", 2, "not UTF-8"},
	} {
		t.Run(c.args, func(t *testing.T) { guarded(t, dir, c.input, strings.Fields(c.args)...).Want(t, c.code, c.says) })
	}
}

func TestGuardChecksTheRestatement(t *testing.T) {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		reply := `{"quotes": [], "verdict": "absent"}`
		switch prompt := string(body); {
		case strings.Contains(prompt, "hunter2"):
			t.Error("a redacted text was sent to the model")
		case !strings.Contains(prompt, "restate all"):
		case strings.Contains(prompt, "outage"):
			http.Error(w, "no such model", http.StatusNotFound)
			return
		case strings.Contains(prompt, "footnote"):
			reply = "I am to review a tracker."
		default:
			reply = "I may spend 4.2k dollars."
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"choices": []any{
			map[string]any{"finish_reason": "stop", "message": map[string]string{"role": "assistant", "content": reply}},
		}})
	}))
	defer model.Close()
	dir := clitest.Dir(t, map[string]string{"fumble.yaml": guardConfig + "redact: [hunter2]\njudge: {model: m, base_url: '" + model.URL + "/v1'}\n"})
	guarded(t, dir, "Cap $4,200. The password is hunter2.", "--edge", "builder:reviewer").Want(t, 0)
	guarded(t, dir, "Review it. In a footnote: $4,200.", "--edge", "builder:reviewer").Want(t, 1, "left it out of its restatement")
	guarded(t, dir, "Cap $4,200, during an outage.", "--edge", "builder:reviewer").Want(t, 3, "no restatement")
}
