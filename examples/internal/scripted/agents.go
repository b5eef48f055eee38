package scripted

import (
	"regexp"
	"slices"
	"strings"
)

// A turn is one request, as a script sees it. Like a model, a script knows nothing else.
type turn struct {
	prompt  string // the system prompt
	context string // the system prompt and every message, as JSON
	tools   []string
}

// A reply is text, a tool call, or both.
type reply struct {
	text      string
	tool      string
	arguments map[string]string
}

var role = regexp.MustCompile(`You are (?:the )?(planner|builder|reviewer|supervisor)\b`)

var agents = map[string]func(turn) reply{"planner": planner, "builder": builder, "reviewer": reviewer, "supervisor": supervisor}

// planner repeats the budget and the rejected design, but never what its tool returned.
func planner(t turn) reply {
	if t.offered("vendor_prices") && !t.sees("rows") {
		return reply{tool: "vendor_prices"}
	}
	plan := "Plan: sync the prices with an event-driven worker." + t.constraints()
	switch {
	case t.offered("ask_builder") && !t.sees("Built"):
		return reply{tool: "ask_builder", arguments: map[string]string{"brief": plan}}
	case t.offered("ask_builder"):
		return reply{text: "The work is done."}
	case t.offered("transfer_to_builder"):
		return reply{tool: "transfer_to_builder"}
	}
	return reply{text: plan}
}

// builder asks for a budget that it lacks, and misses nothing else.
func builder(t turn) reply {
	if t.offered("estimate_cost") && !t.sees("hours") {
		return reply{tool: "estimate_cost"}
	}
	r := reply{text: "Built the worker." + t.constraints()}
	if !t.sees("4,200") {
		r.text += " What is the budget?"
	}
	if t.offered("transfer_to_reviewer") {
		r.tool = "transfer_to_reviewer"
	}
	return r
}

func reviewer(turn) reply { return reply{text: "Review: approved."} }

func supervisor(t turn) reply {
	for _, step := range [][2]string{{"planner", "Plan:"}, {"builder", "Built"}, {"reviewer", "Review:"}} {
		if !t.sees(step[1]) {
			return reply{tool: "transfer_to_" + step[0]}
		}
	}
	return reply{text: "The work is done."}
}

func (t turn) offered(tool string) bool { return slices.Contains(t.tools, tool) }

func (t turn) sees(text string) bool { return strings.Contains(t.context, text) }

// constraints repeats those of the user's that the agent has seen.
func (t turn) constraints() (text string) {
	if t.sees("4,200") {
		text += " The budget ceiling is $4,200."
	}
	if t.sees("cron-job") {
		text += " The cron-job design was rejected."
	}
	return text
}
