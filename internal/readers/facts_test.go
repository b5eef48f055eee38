package readers

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/shared"
	"github.com/fumbleprof/fumble/traces"
)

func requiring(edge string, literals ...string) string {
	config, names := "version: 1\nitems:\n", []string{}
	for i, literal := range literals {
		config += fmt.Sprintf("  i%d: {claim: a literal, match: [%q]}\n", i, literal)
		names = append(names, fmt.Sprint("i", i))
	}
	return config + fmt.Sprintf("edges:\n  %s: {requires: [%s]}\n", edge, strings.Join(names, ", "))
}

// marks gives, for each item, the first letter of its verdict on each handoff.
func (r result) marks() []string {
	var all []string
	for _, h := range r.handoffs {
		for i, item := range h.Items {
			if i == len(all) {
				all = append(all, "")
			}
			all[i] += string(item.Verdict[0])
		}
	}
	return all
}

func TestRealTraces(t *testing.T) {
	for name, want := range map[string]struct {
		calls int
		edges map[string]int
	}{
		"who-and-when/hand-crafted-13": {0, map[string]int{"human->Orchestrator": 1, "Orchestrator->WebSurfer": 12, "WebSurfer->Orchestrator": 12}},
		"who-and-when/hand-crafted-16": {0, map[string]int{"human->Orchestrator": 1, "Orchestrator->WebSurfer": 5, "WebSurfer->Orchestrator": 4}},
		"who-and-when/algorithm-generated-101": {0, map[string]int{
			"Tickets_Pricing_Expert->Computer_terminal": 1, "Computer_terminal->Budgeting_Expert": 1, "Budgeting_Expert->Verification_Expert": 1}},
		"who-and-when/algorithm-generated-102": {0, map[string]int{
			"Filmography_Expert->StreamingAvailability_Expert": 1, "StreamingAvailability_Expert->IMDB_Ratings_Expert": 1,
			"IMDB_Ratings_Expert->Computer_terminal": 2, "Computer_terminal->IMDB_Ratings_Expert": 1}},
		"strands-evals/openai_agents_genai_live_spans": {8, map[string]int{
			"coordinator->research_specialist": 1, "research_specialist->coordinator": 1, "coordinator->math_specialist": 1, "math_specialist->coordinator": 1}},
		"strands-evals/openai_agents_genai_adot_spans":         {3, map[string]int{"coordinator->math_specialist": 1}},
		"strands-evals/openai_agents_openinference_adot_spans": {3, map[string]int{"coordinator->math_specialist": 1}},
		"strands-evals/claude_live_spans": {1, map[string]int{
			"ClaudeAgentSDK.query->research-specialist": 2, "research-specialist->ClaudeAgentSDK.query": 2,
			"ClaudeAgentSDK.query->math-specialist": 1, "math-specialist->ClaudeAgentSDK.query": 1}},
		"strands-evals/adk_live_spans":               {2, nil},
		"agent-prism/smol_deep_research_agent":       {6, nil},
		"agentevals/helm_2":                          {1, nil},
		"agentevals/tempo_export_with_batches":       {2, nil},
		"langfuse/langgraph-python-2025-08-22.trace": {2, nil},
		"langfuse/microsoft-agent-2025-12-17.trace":  {2, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := audit(t, "version: 1", Options{}, shared.Path(t, "traces", name+".json"))
			edges := map[string]int{}
			for _, h := range r.handoffs {
				if !h.Untaken {
					edges[h.String()]++
				}
			}
			if len(r.trials) != 1 || len(r.trials[0].Calls) != want.calls || !maps.Equal(edges, want.edges) || r.warnings != "" {
				t.Fatalf("%d trials, %d calls, edges %v, warnings %q; want %v", len(r.trials), len(r.trials[0].Calls), edges, r.warnings, want)
			}
			// Only these two recorders leave history out.
			lossy := strings.Contains(name, "genai_adot") || strings.Contains(name, "microsoft")
			for _, call := range r.trials[0].Calls {
				if !hasContent(call.Context) || !hasContent(call.Output) || call.Incomplete != "" && !lossy && call.API != traces.StandIn {
					t.Errorf("call %d has %d messages in and %d out: %s", call.Seq, len(call.Context), len(call.Output), call.Incomplete)
				}
			}
		})
	}
}

func TestFolderOfRealTraces(t *testing.T) {
	r := audit(t, "version: 1", Options{}, shared.Path(t, "traces"))
	if len(r.trials) != 18 || strings.Contains(r.warnings, "bad line") || !strings.Contains(r.warnings, "in no known format") {
		t.Errorf("%d trials; %s", len(r.trials), r.warnings)
	}
}

func TestItemsInRealTraces(t *testing.T) {
	for _, c := range []struct {
		file, edge     string
		literals, want []string
	}{
		{"who-and-when/hand-crafted-13", "Orchestrator->WebSurfer", []string{"95", "Houston", "June"}, []string{"mmmmmmmmmmmm", "pppppppppppp", "pppppppppppp"}},
		{"who-and-when/hand-crafted-16", "Orchestrator->WebSurfer", []string{"less than 2 hours", "Vudu", "buy or rent"}, []string{"mpmpp", "mmppp", "mmmmm"}},
		{"strands-evals/openai_agents_genai_live_spans", "coordinator->math_specialist", []string{"240.98", "AMZN"}, []string{"p", "m"}},
		{"strands-evals/openai_agents_genai_adot_spans", "coordinator->math_specialist", []string{"Seattle", "294"}, []string{"p", "u"}},
	} {
		if got := audit(t, requiring(c.edge, c.literals...), Options{}, shared.Path(t, "traces", c.file+".json")).marks(); !slices.Equal(got, c.want) {
			t.Errorf("%s: %v gave %v, want %v", c.file, c.literals, got, c.want)
		}
	}
}

const wireItems = `version: 1
items:
  budget: {claim: The budget is $4200, match: ["$4,200"]}
  rejected: {claim: The cron-job design was rejected, match: [cron-job]}
  empty: {claim: The source came back empty, pattern: 'rows\W+\[\]'}
edges:
  "*->*": {requires: [budget, rejected, empty]}
`

func TestTracesAgreeWithTheirCaptures(t *testing.T) {
	var truth map[string][]struct {
		From, To string
		Saw      []string `json:"model_saw"`
	}
	data, err := os.ReadFile(shared.Path(t, "wire", "truth.json"))
	if err != nil || json.Unmarshal(data, &truth) != nil {
		t.Fatal("truth.json cannot be read", err)
	}
	paths, _ := filepath.Glob(shared.Path(t, "wire", "otlp") + "/*.json")
	if len(paths) == 0 {
		t.Fatal("no traces")
	}
	for _, path := range paths {
		name, config, absent := strings.TrimSuffix(filepath.Base(path), ".json"), wireItems, contract.Missing
		if strings.Contains(name, "llmetry") { // it names no agent, and strips tool calls
			config, absent = config+"agents:\n", contract.Undecided
			for _, agent := range []string{"supervisor", "planner", "builder", "reviewer"} {
				config += fmt.Sprintf("  %s: {prompt: You are the %s}\n", agent, agent)
			}
		} else if strings.Contains(name, "autogen") { // it has no model spans
			absent = contract.Undecided
		}
		r := audit(t, config, Options{}, path)
		if len(r.trials) != 1 || len(r.handoffs) != len(truth[name]) {
			t.Errorf("%s: %d trials with %s; want %v", name, len(r.trials), r.verdicts(), truth[name])
			continue
		}
		for i, h := range r.handoffs {
			edge := truth[name][i]
			for _, item := range h.Items {
				want := absent
				if slices.Contains(edge.Saw, item.Item.Name) {
					want = contract.Present
				}
				if h.From != edge.From || h.To != edge.To || item.Verdict != want {
					t.Errorf("%s: %s %s is %s (%s); want %s on %v", name, h, item.Item.Name, item.Verdict, item.Reason, want, edge)
				}
			}
		}
	}
}
