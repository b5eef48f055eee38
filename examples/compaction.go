package examples

import (
	"fmt"
	"io"
)

const (
	leadPrompt = "You are the lead engineer. Carry out the migration, step by step."

	leadTask = "Move the orders table to the new cluster. Never touch the billing schema. Finish by Friday 18:00."

	summaryRequest = "Your context is nearly full. Sum up the work so far, so that you can go on from that alone."
	summaryOpening = "This is a summary of your work so far. Go on from it.\n"

	// summaryBudget is the defect: the workflow keeps this many bytes of a summary.
	summaryBudget = 260
)

// compaction has one agent, whose history is replaced by its own summary halfway through its task.
func compaction() Example {
	return Example{
		Name:   "compaction",
		agents: map[string]agent{leadPrompt: leadEngineer},
		workflow: func(c *client, _ []string, stdout io.Writer) error {
			history := []message{{Role: "system", Content: leadPrompt}, {Role: "user", Content: leadTask}}
			attempt, err := c.complete(history)
			if err != nil || len(attempt.ToolCalls) == 0 {
				return err
			}
			result := message{Role: "tool", Content: "Failed: a bulk copy locks the table.", ToolCallID: attempt.ToolCalls[0].ID}
			summary, err := c.complete(append(history, attempt, result, message{Role: "user", Content: summaryRequest}))
			if err != nil {
				return err
			}
			reply, err := c.ask(leadPrompt, summaryOpening+fit(summary.Content, summaryBudget), nil)
			fmt.Fprintln(stdout, reply)
			return err
		},
	}
}

// leadEngineer sums up what it did, and tends to forget what it was told not to do.
func leadEngineer(t turn) message {
	switch {
	case t.sees(summaryOpening):
		return say(
			"I am copying the table in batches.",
			line(!t.sees("Friday") && t.draw("deadline") < 0.6, "When is this due?"),
			line(!t.sees("locks the table") && t.draw("dead end") < 0.3, "Was anything tried already?"),
		)
	case t.sees(summaryRequest):
		return say(
			"The task is to move the orders table to the new cluster.",
			"Finish by Friday 18:00.",
			line(t.draw("forgets") >= 0.2, "Never touch the billing schema."),
			line(t.draw("wordy") < 0.1, "I began by reading the table's layout, its indexes and its triggers, then compared "+
				"the settings of the two clusters, and found no difference that matters."),
			"A bulk copy locks the table.",
		)
	}
	return t.use("copy_table", "orders")
}
