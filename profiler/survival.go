package profiler

import (
	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/score"
	"github.com/fumbleprof/fumble/traces"
)

type survivalTally map[score.Arrival]*tally

func (t survivalTally) add(cluster string, scored *Scored) {
	for at, verdict := range scored.Survival {
		if t[at] == nil {
			t[at] = &tally{}
		}
		t[at].add(cluster, one(verdict, contract.Present))
	}
}

func (t survivalTally) report(c *config.Config, confidence float64) []Survival {
	var all []Survival
	for _, item := range c.Items {
		s := Survival{Item: item.Name}
		for hop := 1; hop < len(c.Workflow.Episodes); hop++ {
			arrived := t[score.Arrival{Item: item.Name, Hop: hop}]
			if arrived == nil {
				break
			}
			edge := traces.Edge{From: c.Workflow.Episodes[hop-1].Agent, To: c.Workflow.Episodes[hop].Agent}
			s.Hops = append(s.Hops, Hop{hop, edge.String(), arrived.share(confidence), arrived.undecided})
		}
		if s.Hops != nil {
			all = append(all, s)
		}
	}
	return all
}
