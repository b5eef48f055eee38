package readers

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

// leadAgent is the name of a transcript's main thread, as `init` drafts it from a live trial.
const leadAgent = "lead"

// A delegation is a tool call that starts a child.
type delegation struct {
	tool         traces.Part
	from         *line
	agent, brief string
	result       *line   // nil if none came
	child        *thread // nil if its lines are not here
}

// delegations returns those of each reply, with their children where a result's id or the brief's words tell.
func (t *tree) delegations() map[*reply][]*delegation {
	var all []*delegation
	of := map[*reply][]*delegation{}
	for _, r := range t.replies {
		for _, l := range r.lines {
			for _, tool := range partsOfKind(l.message, traces.ToolCall) {
				if d := delegationIn(tool); d != nil {
					d.from, d.result = l, t.results[tool.CallID]
					all, of[r] = append(all, d), append(of[r], d)
				}
			}
		}
	}
	// Of several calls with one brief, those that were refused started nobody.
	slices.SortStableFunc(all, func(a, b *delegation) int { return oneIf(a.wasRefused()) - oneIf(b.wasRefused()) })
	for _, started := range []func(*delegation, *thread) bool{(*delegation).names, (*delegation).briefed, (*delegation).preceded} {
		for _, child := range t.threads {
			if child.id == "" || child.delegation != nil {
				continue
			}
			isFree := func(d *delegation) bool { return d.child == nil && d.from.thread != child && started(d, child) }
			if i := slices.IndexFunc(all, isFree); i >= 0 {
				all[i].child, child.delegation = child, all[i]
			}
		}
	}
	return of
}

func delegationIn(tool traces.Part) *delegation {
	switch input := gjson.Parse(tool.Text); tool.Tool {
	case "Task", "Agent":
		if brief := input.Get("prompt").Str; brief != "" && !input.Get("resume").Exists() {
			return &delegation{tool: tool, agent: cmp.Or(input.Get("subagent_type").Str, "general-purpose"), brief: brief}
		}
	case "spawn_agent":
		return &delegation{tool: tool, agent: cmp.Or(input.Get("agent_type").Str, "subagent"), brief: input.Get("message").Str}
	}
	return nil
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func (d *delegation) wasRefused() bool {
	if d.result == nil {
		return false
	}
	hasNoReceipt := d.tool.Tool == "spawn_agent" && !strings.HasPrefix(d.result.message.Text(), "{")
	return d.result.attrs[statusKey] == refusedStatus || hasNoReceipt
}

func (d *delegation) names(child *thread) bool {
	return d.result != nil && d.result.attrs[childKey] == child.id
}

func (d *delegation) briefed(child *thread) bool {
	opening := child.roots[0]
	isLater := opening.start == 0 || opening.start >= d.from.start
	opensWithBrief := opening.name == userLine && strings.Contains(opening.message.Text(), strings.TrimSpace(d.brief))
	return d.brief != "" && isLater && opensWithBrief
}

// preceded is for a child that states its parent, and whose brief may be encrypted.
func (d *delegation) preceded(child *thread) bool {
	opening := child.roots[0]
	parent := cmp.Or(d.from.thread.id, d.from.trace)
	namesAnother := d.result != nil && d.result.attrs[childKey] != ""
	mayHaveStartedIt := !namesAnother && !d.wasRefused() && opening.start >= d.from.start
	return opening.attrs[parentKey] == parent && mayHaveStartedIt
}

// answer returns what a child whose own lines are not here replied, if the result is that and no mere receipt.
func (d *delegation) answer() []traces.Message {
	status := d.result.attrs[statusKey]
	inBackground := gjson.Get(d.tool.Text, "run_in_background").Bool() || d.tool.Tool == "spawn_agent"
	if inBackground || status != "" && status != "completed" {
		return []traces.Message{}
	}
	own := flow.KeepParts([]traces.Message{d.result.message}, func(p traces.Part) bool { return p.CallID == d.tool.CallID })
	return []traces.Message{traces.Say(traces.Assistant, own[0].Text())}
}

// isStray reports whether a thread did work that no tool call here asked for. A warm-up, which has no task, is none.
func (th *thread) isStray() bool {
	opening := th.roots[0]
	hasTask := opening.name == userLine && opening.message.Text() != "Warmup" || opening.attrs[parentKey] != ""
	return th.id != "" && hasTask
}
