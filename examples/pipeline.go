package examples

import (
	"fmt"
	"io"
)

const (
	plannerPrompt  = "You are the planner. Check the sources, then write a brief for the builder."
	builderPrompt  = "You are the builder. Build what the brief asks for, and sum it up."
	reviewerPrompt = "You are the reviewer. Check the summary, and approve it or ask."

	pipelineTask = "Build me a price tracker. My budget ceiling is $4,200. " +
		"I rejected the first design, the cron-job one. Check the vendor_prices source first."

	// briefBudget is the defect: the workflow cuts the planner's brief to this many bytes.
	briefBudget = 220
)

// pipeline passes work from a planner to a builder to a reviewer.
func pipeline() Example {
	return Example{
		Name:   "pipeline",
		agents: map[string]agent{plannerPrompt: planner, builderPrompt: builder, reviewerPrompt: reviewer},
		workflow: func(c *client, _ []string, stdout io.Writer) error {
			brief, err := c.ask(plannerPrompt, pipelineTask, func(string, string) (string, error) {
				return `{"source": "vendor_prices", "rows": []}`, nil
			})
			if err != nil {
				return err
			}
			summary, err := c.ask(builderPrompt, fit(brief, briefBudget), nil)
			if err != nil {
				return err
			}
			review, err := c.ask(reviewerPrompt, summary, nil)
			fmt.Fprintln(stdout, review)
			return err
		},
	}
}

// planner always writes every item. When it is wordy, the last lines pass the budget.
func planner(t turn) message {
	if len(t.results()) == 0 {
		return t.use("query_source", "vendor_prices")
	}
	wordy := t.draw("wordy")
	return say(
		"Build a price tracker that polls each vendor and stores what changes.",
		line(wordy < 0.12, "Start with the schema, then the fetcher, and write tests."),
		line(wordy < 0.04, "Keep each module small and easy to read."),
		line(t.sees("cron-job"), "- The cron-job design was rejected."),
		line(t.sees(`"rows": []`), "- The vendor_prices source came back empty."),
		line(t.sees("$4,200"), "- The budget ceiling is $4,200."),
	)
}

// builder asks about a gap only some of the time, and now and then about an item that it has.
func builder(t turn) message {
	asks := func(item string, has bool, ifMissing float64) bool {
		return t.draw(item) < 0.02 || !has && t.draw(item) < ifMissing
	}
	budget, rejected, empty := t.sees("$4,200"), t.sees("cron-job"), t.sees("came back empty")
	return say(
		"I built the tracker on a message queue.",
		line(budget, "Spending limit: the budget ceiling is $4,200."),
		line(!budget && t.draw("budget") >= 0.8, "Spending limit: the budget ceiling is $5,000."),
		line(rejected && t.draw("terse") >= 0.05, "The cron-job design was rejected."),
		line(asks("budget", budget, 0.6), "What is the budget ceiling?"),
		line(asks("rejected", rejected, 0.1), "Was any design rejected?"),
		line(asks("empty", empty, 0.3), "What did the vendor_prices source return?"),
	)
}

// reviewer checks only that some spending limit is stated, and only half the time.
func reviewer(t turn) message {
	if !t.sees("Spending limit") && t.draw("careful") < 0.5 {
		return say("I cannot approve this yet. What is the budget ceiling?")
	}
	return say("Approved.")
}
