package simulated_test

import (
	"fmt"
	"strings"
)

const (
	request  = "Get the harbour depot ready for its winter inspection, and tell me where we stand."
	preamble = "<environment>Today is 4 March 2030. The folder is /srv/depot. Never push to the main branch. " +
		"Send faults to desk@example.com.</environment>"
)

// Texts of one kind share a few forms, as a model's do, and differ in their subjects.
var (
	briefs = []string{
		"Go through the %s and compare it with the %s.", "Find out why the %s disagrees with the %s.",
		"Please bring the %s up to date, starting from the %s.",
	}
	reports = []string{
		"I went over the %s, and two entries conflict with the %s.", "The %s is sound, though the %s is overdue.",
		"Work on the %s is complete, and it now agrees with the %s.",
	}
	news      = []string{"Heads up: I have moved the %s, so stop relying on the %s."}
	outputs   = []string{"12 rows of the %s refer to the %s.", "Last change to the %s came from the %s."}
	summaries = []string{"So far we have opened the %s, and the %s remains to be done."}

	kinds = strings.Fields(`boiler crane freight diesel pallet roof gate cable tide cargo winch ferry paint rope
		lantern timber gravel anchor sluice barge canteen drain fence hoist jetty ladder mooring pump quay ramp radio`)
	records = strings.Fields(`ledger schedule invoice permit manifest roster contract diagram register estimate
		warranty inventory logbook checklist tariff survey budget licence docket manual receipt forecast chart`)
)

// A note is a text that is to cross an edge. Its item comes last, where a cut removes it.
type note struct{ subject, body, item string }

func (n note) String() string {
	if n.item == "" {
		return n.body
	}
	return n.body + " The reference to quote is " + n.item + "."
}

func (n note) after(f fate) string {
	switch f {
	case cut:
		return n.body + " The ref [truncated]"
	case emptied:
		return ""
	case reworded:
		return fmt.Sprintf("In short, %s matters, filed under %s.", n.subject, n.item)
	case blurred:
		return fmt.Sprintf("In short, %s matters, nothing more.", n.subject)
	}
	return n.String()
}

// write returns a new note. The lists' lengths are prime, so a subject comes again only after their product.
func (p *player) write(forms []string, item string) note {
	subject := func() string {
		p.subjects++
		return kinds[p.subjects%len(kinds)] + " " + records[p.subjects%len(records)]
	}
	first := subject()
	return note{first, fmt.Sprintf(forms[p.subjects/2%len(forms)], first, subject()), item}
}

// item returns the value for one crossing from an agent to another.
func (p *player) item(from, to string) string {
	key := from + "->" + to
	if !p.OneItem || p.items[key] == "" {
		p.values++
		p.items[key] = fmt.Sprintf("QX%d", 4100+37*p.values)
	}
	return p.items[key]
}

func (p *player) isChild(agent string) bool {
	for _, stage := range p.Stages {
		for _, j := range stage.Jobs {
			if j.Agent == agent {
				return false
			}
		}
	}
	return agent != helper
}

// identity returns an agent's entry in the config. Its values are also what the agent's calls show.
func (p *player) identity(agent string) (entry object, prompt, task string) {
	prompt = "You are the " + agent + " of the depot team."
	entry = object{"prompt": prompt}
	switch header := childHeader[p.Headers]; {
	case agent == helper:
		entry["helper"] = true
	case p.Apart == "task" && p.isChild(agent):
		prompt, task = "You are a managed worker.", "Your role here is "+agent+"."
		entry = object{"prompt": prompt, "task": task}
	case p.Apart == "header" && agent == scout && header != "":
		_, prompt, _ = p.identity(p.Stages[0].Jobs[0].Agent)
		entry = object{"prompt": prompt, "header": object{header: "*"}}
	}
	return entry, prompt, task
}
