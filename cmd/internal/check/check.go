// Package check lays out a few trials in full, so that a person can see that a config is right before paying for many.
package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/wire/proxy"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

// A Result is what `fumble check --format json` writes.
type Result struct {
	Format    string           `json:"format"`
	Version   int              `json:"version"`
	Scripted  bool             `json:"scripted"`
	Trials    []Trial          `json:"trials"`
	Estimate  Estimate         `json:"estimate"`
	Upstreams []proxy.Upstream `json:"upstreams"`
	Tools     []Tool           `json:"tools"`
	// Warm is nil unless a warm trial was compared with a cold one.
	Warm *plan.Warm `json:"warm,omitempty"`
	// Problems are the reasons why the config would not measure.
	Problems []string `json:"problems"`
	Warnings []string `json:"warnings"`
}

// A Trial is one observed run.
type Trial struct {
	Number    int       `json:"number"`
	Case      string    `json:"case,omitempty"`
	Failure   string    `json:"failure,omitempty"`
	StoppedAt string    `json:"stopped_at,omitempty"`
	Seconds   float64   `json:"seconds"`
	Calls     []Call    `json:"calls"`
	Handoffs  []Handoff `json:"handoffs"`
	Cost      Cost      `json:"cost"`
}

// A Call is a model call, with every agent that matched it.
type Call struct {
	Seq          int      `json:"seq"`
	Agents       []string `json:"agents"`
	Helper       bool     `json:"helper,omitempty"`
	Model        string   `json:"model"`
	Prompt       string   `json:"prompt"` // its start
	InputTokens  int      `json:"input_tokens"`
	OutputTokens int      `json:"output_tokens"`
	Error        string   `json:"error,omitempty"`
}

// A Handoff is one crossing of an edge.
type Handoff struct {
	Edge  string `json:"edge"`
	Via   string `json:"via"`
	Items []Item `json:"items"`
}

// An Item has the text that shows it arrived, or else the cause or the reason for doubt.
type Item struct {
	Item       string           `json:"item"`
	Verdict    contract.Verdict `json:"verdict"`
	Evidence   string           `json:"evidence,omitempty"`
	Cause      profiler.Cause   `json:"cause,omitempty"`
	Reason     string           `json:"reason,omitempty"`
	Late       bool             `json:"late,omitempty"`
	NotCarried bool             `json:"not_carried,omitempty"`
}

// Of describes the trials that a report sums up.
func Of(c *config.Config, scored []*profiler.Scored, r *profiler.Report) *Result {
	result := &Result{Format: "fumble-check", Version: 1, Scripted: r.Scripted}
	result.Estimate, result.Problems = estimate(scored, r), problems(c, r)
	result.Upstreams, result.Tools = append([]proxy.Upstream{}, r.Runs[0].Upstreams...), toolsOf(c.Workflow.StopAt, scored, r)
	for _, s := range scored {
		result.Trials = append(result.Trials, describe(c, s))
	}
	// No interval is shown, so a warning about their width would only puzzle.
	aboutWidth := func(warning string) bool { return strings.Contains(warning, "intervals") }
	result.Warnings = slices.DeleteFunc(append([]string{}, r.Warnings...), aboutWidth)
	for _, s := range scored {
		for _, gap := range s.Gaps {
			isTold := func(warning string) bool { return strings.Contains(warning, gap.Reason) }
			if !slices.ContainsFunc(result.Warnings, isTold) {
				result.Warnings = append(result.Warnings, "a trial that misses an edge, or may cross one again, will be unaccounted for: "+gap.Reason)
			}
		}
	}
	for _, a := range c.Agents {
		matches := func(call Call) bool { return slices.Contains(call.Agents, a.Name) }
		if !slices.ContainsFunc(result.Trials, func(t Trial) bool { return slices.ContainsFunc(t.Calls, matches) }) {
			result.Warnings = append(result.Warnings, "no model call matched the agent "+a.Name)
		}
	}
	if warm := r.Runs[0].Warm; warm != (plan.Warm{}) {
		result.Warm = &warm
	}
	if len(c.Variants) > 1 {
		result.Warnings = append(result.Warnings, "this is of the first variant alone; `fumble plan` gives the cost of them all from a short run")
	}
	if c.Judge != nil && !c.Judge.IsLocal() {
		result.Warnings = append(result.Warnings, "the estimate leaves out the judge's own model calls")
	}
	return result
}

// problems is stricter than a report: an edge that these trials say nothing about has not been checked.
func problems(c *config.Config, r *profiler.Report) []string {
	if r.Problem != "" {
		return []string{r.Problem}
	}
	found, contracted := []string{}, false
	for _, e := range r.Edges {
		if len(e.Items) == 0 {
			continue
		}
		contracted = true
		switch {
		case e.Handoffs+e.NotRequired == 0:
			found = append(found, e.Edge+" was never seen. "+
				"Correct it or its agents; if only some trials take it, raise --trials")
		case e.Handoffs > 0 && e.LossRate == nil:
			found = append(found, "no handoff on "+e.Edge+" could be decided")
		}
	}
	if !contracted {
		found = append(found, "no chosen edge has a contract; add `requires: [ITEM]` to one")
	}
	if r.Trials.Failed == r.Trials.Observed {
		found = append(found, "every trial failed")
	}
	if r.ModelCalls.Ambiguous > 0 {
		found = append(found, "some calls match several agents; "+
			"give each agent in "+c.Name+" a passage that no other's prompt has")
	}
	return found
}

func describe(c *config.Config, s *profiler.Scored) Trial {
	t := s.Trial
	trial := Trial{
		Number: t.Number, Case: t.Case, Failure: t.Failure, StoppedAt: t.StoppedAt, Seconds: t.End.Sub(t.Start).Seconds(),
		Calls: []Call{}, Handoffs: []Handoff{}, Cost: costOf(t.Calls),
	}
	for _, call := range t.Calls {
		row := Call{
			Seq: call.Seq, Agents: []string{}, Model: call.Model, Prompt: short(flow.Prompt(call)),
			InputTokens: call.InputTokens, OutputTokens: call.OutputTokens, Error: call.Error,
		}
		for _, a := range c.Agents.Matching(call) {
			row.Agents, row.Helper = append(row.Agents, a.Name), a.Helper
		}
		trial.Calls = append(trial.Calls, row)
	}
	for _, h := range s.Handoffs {
		if !h.Chosen {
			continue
		}
		handoff := Handoff{Edge: h.String(), Via: string(h.Via), Items: []Item{}}
		for _, it := range h.Items {
			item := Item{Item: it.Item.Name, Verdict: it.Verdict, Cause: it.Cause, Reason: it.Reason}
			item.Late, item.NotCarried = it.Late, it.NotCarried
			if it.Verdict == contract.Present && len(it.Spans) > 0 {
				item.Evidence = evidence(it.Spans[0], h.Received)
			}
			handoff.Items = append(handoff.Items, item)
		}
		trial.Handoffs = append(trial.Handoffs, handoff)
	}
	return trial
}

// evidence shows a match with the words before it, where a negation that a rule cannot see would be.
func evidence(span traces.Span, messages []traces.Message) string {
	const lead, enough, tooLong = 5, 25, 40 // words, then bytes: the match itself has to fit in a cell
	part := messages[span.Message].Parts[span.Part]
	start := span.Start
	for n := 0; n < lead && start > 0 && span.Start-start < enough; n++ {
		start = strings.LastIndexAny(part.Text[:start-1], " \n") + 1
	}
	if span.Start-start > tooLong {
		start = span.Start
	}
	return short(cmp.Or(part.Text[start:span.End], part.Media))
}

func short(text string) string {
	const limit = 60
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > limit {
		return string(runes[:limit]) + "..."
	}
	return string(runes)
}
