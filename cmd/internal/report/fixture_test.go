package report

import (
	"encoding/json"
	"fmt"
	"iter"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

// awkward is text that some format would act on.
var awkward = []string{
	`<script>document.title="ran"</script><img src=x onerror="document.title='ran'">`, `</script><!--`, `]]></title></svg>&amp;`, `" onfocus="x`,
	"[link](https://example.com) ![i](x) www.example.com <https://example.com> a@example.com", "**bold** _it_ `code` ~~gone~~ $x$ \\", "a | b\n# head\n- item",
	"# head", "> quote", "- item", "1. item", "[1, 2]: x", "[1, 2](x)", "---", "    code", "=1+1", "+1+1", "@SUM(A1)", " \t=1+1", "\r=1+1", `a,"b"`,
	"\x1b[31mred\x1b]0;title\a\u009b2J", "\u202egnirts\u2028\x00\xff", "預算上限 💸 é",
	"::stop-commands::x", "a\n \u00a0::add-mask::b", strings.Repeat("word ::notice::x ", 20), "a ##vso[task.complete]b ###[error]c",
}

// everything is a report with every field filled in. NAME stands wherever a workflow's own text can.
const everything = `{
"confidence": 0.95, "verdict": "unmeasured", "problem": "NAME", "stopped": "limit", "scripted": true, "cluster": "trial",
"trials": {"planned": 120, "observed": 100, "injected": 90, "guarded": 80, "failed": 3, "failed_injected": 2, "retried": 1},
"model_calls": {"live": 700, "replayed": 200, "replay_misses": 4, "rate_limited": 5, "server_errors": 6, "unmatched": 7, "ambiguous": 8},
"judge": {"calls": 7, "tokens": 70}, "tokens": {"live": 9000, "replayed": 3000},
"edges": [{"edge": "NAME->b", "from": "NAME", "to": "b", LOSS, "not_reached": 4, "failed_before": 2, "not_required": 3, "not_carried": 2, "late": 1,
  "unnoticed": 7, "own": {LOSS}, "first_lost": {LOSS, "lost": 3}, "per_trial": {LOSS}, "unknown_cause": 2, "causes": {"upstream": 9, "transit": 3},
  "items": [
    {"item": "NAME", "claim": "NAME", LOSS, "missing": 12, "first_lost": 3, "missing_values": ["NAME"], "late": 1, "not_carried": 2, "causes": {"upstream": 9, "transit": 3}, "dropped_at": {"NAME": 9},
     "decided_by": {"rule": 80, "NAME": 11}, "undecided_reasons": {"NAME": 3, "cut": 2}, "detection": DETECTION, "harm": HARM},
    {"item": "other", "claim": "Other", LOSS, "first_lost": 1, "missing_values": ["$9"], "causes": {"transit": 1}, "dropped_at": {"NAME": 1}, "decided_by": {"rule": 1}, "undecided_reasons": {"cut": 1}, "detection": DETECTION, "harm": HARM}],
  "cases": [{"case": "NAME", LOSS}, {"case": "other", LOSS}], "detection": DETECTION,
  "harm": HARM, "success_when_lost": {SHARE, "rate_max": 0.13}, "success_when_whole": {SHARE, "rate_max": 0.13},
  "gate": {"verdict": "inconclusive", "unit": "trial", "max_loss": 0.1, "min_detection": 0.4, "decided_at": 77, "reason": "NAME"},
  "guard": {"handoffs": 80, "undecided": 2, "caught": {SHARE}, "wrongly_stopped": {SHARE}, "silent_without": {SHARE}, "silent_with": {SHARE}},
  "restart": {"survived": 9, "redone": 5, "lost": 3, "crashed": 2, "undecided": 4, "void": 6, "rate": 0.43, "interval": [0.2, 0.8],
    "void_reasons": {"NAME": 4, "early": 2}, "undecided_reasons": {"NAME": 3, "cut": 1}},
  "corrected": {"labels": 50, "loss_rate": 0.14, "interval": [0.06, 0.22]}}],
"success": {SHARE, "rate_max": 0.13, "undecided": 2, "undecided_reasons": {"NAME": 2}}, "cost": {"live": 1.5, "per_trial": 0.0125},
"structure": {"loops": {SHARE}, "unclear_ownership": {SHARE}, "untaken": 5, "two_owners": 3},
"survival": [{"item": "NAME", "hops": [{"hop": 1, "edge": "NAME", SHARE, "undecided": 2}]}],
"baseline": {"base": "NAME", "new": "new", "confidence": 0.95, "margin": 0.02, "verdict": "fail", "differences": ["NAME"], "warnings": ["NAME too"], "success": {CHANGE},
  "edges": [{"edge": "NAME", CHANGE, "verdict": "regression", "items": [{"item": "NAME", "loss": {CHANGE}, "detection": {CHANGE}}]}]},
"warnings": ["NAME"], "runs": [{"dir": "NAME", "command": "NAME", "config": "NAME", "models": ["NAME"]}]}`

func fullReport(t testing.TB, name string) *profiler.Report {
	quoted, _ := json.Marshal(name)
	text := strings.NewReplacer(
		"LOSS", `"handoffs": 96, "lost": 12, "undecided": 5, "loss_rate": 0.125, "loss_rate_max": 0.177, "effective_n": 60, "wilson": [0.07, 0.26], "clopper_pearson": [0.06, 0.27]`,
		"SHARE", `"count": 8, "n": 80, "rate": 0.1, "interval": [0.04, 0.19]`,
		"CHANGE", `"base": 0.01, "base_n": 100, "new": 0.18, "new_n": 96, "difference": 0.17, "interval": [0.09, 0.26]`,
		"HARM", `{"pairs": 80, "hurt": 30, "helped": 2, "undecided": 6, "difference": 0.35, "interval": [0.2, 0.5], "shown": true, "unnoticed": 20}`,
		"DETECTION", `{"fault": "delete", "injected": 86, "void": 4, "noticed": 30, "share": 0.35, "share_max": 0.4, "bootstrap": [0.26, 0.49], "interval": [0.25, 0.5],
			"widened": true, "outcomes": {"noticed": 30, "silent": 40, "invented": 12, "undecided": 4}, "false_alarms": 3, "controls_undecided": 2, "net": 0.31,
			"net_interval": [0.2, 0.45], "void_reasons": {"NAME": 3, "survived": 1}, "undecided_reasons": {"NAME": 3, "timed out": 1}, "noticed_by": {"NAME": 30},
			"noticed_after": {"0": 20, "2": 10}, "travelled": {"1": 12}}`,
	).Replace(everything)
	var r profiler.Report
	if err := json.Unmarshal([]byte(strings.ReplaceAll(text, "NAME", string(quoted[1:len(quoted)-1]))), &r); err != nil {
		t.Fatal(err)
	}
	return &r
}

// lostTrial goes with fullReport: it loses the item, fails, and has a twin.
func lostTrial(number int, name, text string) *profiler.Scored {
	edge, said := traces.Edge{From: name, To: "b"}, []traces.Message{traces.Say(traces.User, text)}
	handoff := traces.Handoff{Edge: edge, Held: said, Sent: said, Received: said}
	item := profiler.ScoredItem{Item: contract.Item{Name: name, Claim: name, Match: []string{"x"}}, Finding: contract.Finding{Verdict: contract.Missing, Reason: name}, Cause: profiler.Transit}
	fault := &traces.Injection{Edge: edge, Item: name, Fault: "delete", Before: []traces.Message{traces.Say(traces.User, text+" And "+name)}}
	return &profiler.Scored{
		Trial:    &traces.Trial{Number: number, Case: name, Failure: name, Stderr: text},
		Handoffs: []profiler.ScoredHandoff{{Handoff: handoff, Chosen: true, Verdict: contract.Missing, Items: []profiler.ScoredItem{item}}},
		Twin:     &profiler.ScoredTwin{Trial: &traces.Trial{Injection: fault, Stdout: text}, Handoff: handoff, Outcome: profiler.Noticed, Agent: name, Evidence: name},
	}
}

func render(t testing.TB, format string, o Options, r *profiler.Report, trials ...*profiler.Scored) string {
	t.Helper()
	f, _ := Named(format)
	renderer := f.New(o)
	for _, s := range trials {
		renderer.Add(s)
	}
	var out strings.Builder
	if err := renderer.Render(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// audited scores n trials of one tapped handoff on each edge, whose message is message(trial, edge).
func audited(t testing.TB, config string, n int, edges []string, message func(trial, edge int) string) (*profiler.Report, []*profiler.Scored) {
	t.Helper()
	var all []*profiler.Scored
	r, err := profiler.Audit(t.Context(), madeUp(func(yield func(*traces.Trial, error) bool) {
		for number := 1; number <= n; number++ {
			trial := &traces.Trial{Number: number, Arm: traces.Observed, Case: fmt.Sprint("case ", number%9)}
			for i, name := range edges {
				h := traces.Handoff{Via: "tap", Sent: []traces.Message{traces.Say(traces.User, "alpha beta")}}
				h.Edge, _ = traces.ParseEdge(name)
				if text := message(number, i); text == "cut" {
					h.Incomplete = "the record was cut"
				} else {
					h.Received = []traces.Message{traces.Say(traces.User, text)}
				}
				trial.Handoffs = append(trial.Handoffs, h)
			}
			if !yield(trial, nil) {
				return
			}
		}
	}), profiler.Options{Config: "test", ConfigText: config, Each: func(s *profiler.Scored) error {
		all = append(all, s)
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	return r, all
}

const twoItems = `version: 1
items:
  alpha: {claim: Alpha, match: [alpha]}
  beta: {claim: Beta, match: [beta]}
edges:
  a->b: {requires: [alpha, beta]}
`

// mixed cycles through every verdict of a handoff under twoItems.
func mixed(trial, _ int) string {
	return []string{"alpha beta", "alpha", "cut", "alpha beta", "neither", "beta", "alpha beta"}[trial%7]
}

type madeUp iter.Seq2[*traces.Trial, error]

func (m madeUp) Trials() iter.Seq2[*traces.Trial, error] { return iter.Seq2[*traces.Trial, error](m) }
func (madeUp) Warnings() []string                        { return nil }
func (madeUp) Skipped() (int, bool)                      { return 0, false }
