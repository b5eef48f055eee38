package examples

import (
	"fmt"
	"io"
	"strings"
)

const (
	dayPrompt   = "You are the day operator. Work through the log, then write the handover note."
	nightPrompt = "You are the night operator. Read the handover note, and take over or ask."

	dayTask = "Look after the checkout service. Whoever follows you must restart the indexer at 02:00."

	// dayWindow is the defect: the day operator's context keeps only this many tool results.
	dayWindow = 2
)

// shiftChange hands a running service from one operator to the next, by a note.
func shiftChange() Example {
	log := map[string]string{
		"morning":   "Morning. We rolled back to v2.3.1 because the new build leaked memory.",
		"afternoon": "Afternoon. Checkout was down for 14 minutes.\nThe replica disk is 91% full, and clearing old logs held it there.",
		"evening":   "Evening. Many alerts fired, and all were false.",
	}
	return Example{
		Name:   "shift-change",
		agents: map[string]agent{dayPrompt: dayOperator, nightPrompt: nightOperator},
		workflow: func(c *client, _ []string, stdout io.Writer) error {
			c.window = dayWindow
			note, err := c.ask(dayPrompt, dayTask, func(tool, _ string) (string, error) { return log[strings.TrimPrefix(tool, "read_")], nil })
			if err != nil {
				return err
			}
			reply, err := c.ask(nightPrompt, note, nil)
			fmt.Fprintln(stdout, reply)
			return err
		},
	}
}

// dayOperator reads one more page on a busy day, which pushes the morning out of its
// context. It also tends to leave out a problem that it has worked around.
func dayOperator(t turn) message {
	switch {
	case len(t.results()) == 0:
		return t.use("read_morning", "checkout")
	case !t.sees("Afternoon."):
		return t.use("read_afternoon", "checkout")
	case !t.sees("Evening.") && t.draw("busy") < 0.2:
		return t.use("read_evening", "checkout")
	}
	return say(
		"Handover for the checkout service",
		line(t.sees("14 minutes"), "- Checkout was down for 14 minutes."),
		line(t.sees("v2.3.1"), "- We rolled back to v2.3.1 because the new build leaked memory."),
		line(t.sees("91%") && t.draw("minor") >= 0.15, "- The replica disk is 91% full."),
		line(t.sees("02:00"), "- Restart the indexer at 02:00."),
	)
}

// nightOperator nearly always misses a next step, and seldom a problem that it was not told of.
func nightOperator(t turn) message {
	return say(
		"I have taken over.",
		line(!t.sees("Checkout was down for") && t.draw("happened") < 0.5, "What happened today?"),
		line(!t.sees("because") && t.draw("decision") < 0.2, "Why are we on an old build?"),
		line(!t.sees("% full") && t.draw("problem") < 0.1, "Did you meet any problems?"),
		line(!t.sees("Restart the indexer") && t.draw("next") < 0.9, "What should I do next?"),
	)
}
