package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/clitest"
	"github.com/fumbleprof/fumble/internal/shared"
)

const auditConfig = `version: 1
items:
  budget: {claim: The budget is $4200, match: ["$4,200"]}
edges:
  planner->builder: {requires: [budget]}
`

// handoffTable has 40 trials, of which every fourth loses the budget.
func handoffTable() string {
	table := "trial,from,to,message\n"
	for trial := range 40 {
		table += fmt.Sprintf("%d,planner,builder,%q\n", trial, []string{"Build it.", "Keep to $4,200."}[min(trial%4, 1)])
	}
	return table
}

func TestAuditReportsAndGates(t *testing.T) {
	dir := clitest.Dir(t, map[string]string{"fumble.yaml": auditConfig, "in/a.csv": handoffTable() + "41,planner\n", "in/README": "Notes."})
	r := clitest.Run(t, dir, "audit", "in", "--format", "json").
		Want(t, exitOK, "skipped 1 bad line", "a.csv:42", "README", "not what each receiver's model saw").Report(t)
	if e := clitest.Edge(t, r, "planner->builder"); e.Handoffs != 40 || e.Lost != 10 || r.Trials.Observed != 40 {
		t.Errorf("%+v", e)
	}
	miscased := clitest.Dir(t, map[string]string{"a.csv": handoffTable() + "41,Planner,builder,Go.\n"})
	clitest.Run(t, dir, "audit", miscased).Want(t, exitOK, `"planner" and "Planner" are counted as two`)
	clitest.Run(t, dir, "audit", "in", "--max-loss", "5%").Want(t, exitFailed)
	clitest.Run(t, dir, "audit", "in/a.csv", "-o", "in/a.csv").Want(t, exitUsage, "would be overwritten")

	piped := clitest.Command(t, dir, "audit", "-", "--max-loss", "50%")
	piped.Stdin = strings.NewReader(handoffTable())
	clitest.Finish(t, piped).Want(t, exitOK, "25.0%")
}

func TestAuditWithoutAConfigListsAgents(t *testing.T) {
	dir := t.TempDir()
	clitest.Run(t, dir, "audit", shared.Path(t, "wire", "otlp", "autogen-swarm-otel.json")).
		Want(t, exitOK, "reviewer", "planner->builder", "none of its model calls", "fumble init --from")
	clitest.Run(t, dir, "audit", shared.Path(t, "traces", "agentevals", "helm_2.json")).Want(t, exitOK, "helm_agent")
	clitest.Run(t, dir, "audit", shared.Path(t, "traces", "agent-prism")).Want(t, exitOK, "(unnamed)")
	clitest.Run(t, dir, "audit", shared.Path(t, "traces", "otlp-example", "trace.json")).Want(t, exitUnmeasured, "none is a model call")
	clitest.Run(t, dir, "audit", "x", "--max-loss", "5%").Want(t, exitUsage, "need a contract")
}

func TestAuditRefusesWhatIsNoTrace(t *testing.T) {
	dir := clitest.Dir(t, map[string]string{"fumble.yaml": auditConfig, "package.json": `{"name":"x"}`})
	for _, args := range [][]string{{"audit"}, {"audit", "package.json"}, {"audit", "."}, {"audit", "-"}} {
		if r := clitest.Run(t, dir, args...).Want(t, exitUsage, "Jaeger", "trial, from, to, message"); r.Stdout != "" {
			t.Errorf("%v gave a report: %s", args, r.Stdout)
		}
	}
	clitest.Run(t, dir, "audit", "absent.json").Want(t, exitUsage, "absent.json")
}

func TestAuditDoesNotCallAFakedLossLost(t *testing.T) {
	config := strings.NewReplacer("planner->builder", "coordinator->math_specialist", "$4,200", "294").Replace(auditConfig)
	dir := clitest.Dir(t, map[string]string{"fumble.yaml": config})
	r := clitest.Run(t, dir, "audit", shared.Path(t, "traces", "strands-evals", "openai_agents_genai_adot_spans.json"), "--format", "json").
		Want(t, exitUnmeasured, "far more input tokens").Report(t)
	if e := clitest.Edge(t, r, "coordinator->math_specialist"); e.Lost != 0 || e.Undecided != 1 || e.LossRate != nil {
		t.Errorf("%+v", e)
	}
}

func TestAuditReadsItsOwnExport(t *testing.T) {
	dir := clitest.Dir(t, map[string]string{"fumble.yaml": auditConfig, "a.csv": handoffTable()})
	clitest.Run(t, dir, "audit", "a.csv", "--otel-file", "bare.jsonl").Want(t, exitOK)
	clitest.Run(t, dir, "audit", "a.csv", "--otel-file", "full.jsonl", "--otel-content").Want(t, exitOK)
	if bare, _ := os.ReadFile(filepath.Join(dir, "bare.jsonl")); strings.Contains(string(bare), "Build it") {
		t.Error("message text was exported unasked")
	}
	clitest.Run(t, dir, "audit", "bare.jsonl").Want(t, exitUnmeasured, "--otel-content")
	r := clitest.Run(t, dir, "audit", "full.jsonl", "--format", "json").Want(t, exitOK).Report(t)
	if e := clitest.Edge(t, r, "planner->builder"); e.Handoffs != 40 || e.Lost != 10 {
		t.Errorf("%+v", e)
	}
}
