package examples

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

const (
	supervisorPrompt = "You are the supervisor. Delegate to the researcher, then to the writer."
	researcherPrompt = "You are the researcher. Report what you find."
	writerPrompt     = "You are the writer. Draft the notice."

	supervisorTask = "Draft a price-change notice for our customers. It is due on 15 March 2027. Do not name Northwind in it."

	// resultBudget is the defect: a specialist's result is cut to this many bytes on its way back.
	resultBudget = 400
)

// supervisor calls two specialists as tools.
func supervisor() Example {
	return Example{
		Name:   "supervisor",
		agents: map[string]agent{supervisorPrompt: lead, researcherPrompt: researcher, writerPrompt: writer},
		workflow: func(c *client, _ []string, stdout io.Writer) error {
			answer, err := c.ask(supervisorPrompt, supervisorTask, func(tool, arguments string) (string, error) {
				var call struct{ Input string }
				if err := json.Unmarshal([]byte(arguments), &call); err != nil {
					return "", err
				}
				result, err := c.ask(map[string]string{"run_researcher": researcherPrompt, "run_writer": writerPrompt}[tool], call.Input, nil)
				return fit(result, resultBudget), err
			})
			fmt.Fprintln(stdout, answer)
			return err
		},
	}
}

// lead passes on what it has, but sometimes leaves the prohibition out.
func lead(t turn) message {
	switch len(t.results()) {
	case 0:
		return t.use("run_researcher", "Find out how much prices will rise.")
	case 1:
		return t.use("run_writer", say(
			"Draft the price-change notice.",
			line(t.sees("15 March 2027"), "- The notice is due on 15 March 2027."),
			line(t.sees("Northwind") && t.draw("forgets") >= 0.15, "- Do not name Northwind in the notice."),
			line(t.sees("7.5%"), "- Prices rise by 7.5%."),
		).Content)
	}
	return say("The draft is ready for you.")
}

// researcher puts its finding last, after notes that are sometimes too long to fit.
func researcher(t turn) message {
	notes := 2
	if t.draw("thorough") < 0.2 {
		notes = 8
	}
	return say(strings.Repeat("I read another supplier contract and compared its terms.\n", notes) + "Prices rise by 7.5%.")
}

// writer misses a figure that it needs, but never a prohibition that it was not given.
func writer(t turn) message {
	return say(
		"Dear customer, our prices are changing.",
		line(!t.sees("7.5%") && t.draw("rise") < 0.9, "By how much do prices rise?"),
		line(!t.sees("15 March 2027") && t.draw("deadline") < 0.5, "When is the notice due?"),
	)
}
