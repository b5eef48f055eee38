package profiler

import (
	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/traces"
)

// An arrival is one item at one hop of a chain of episodes, from 1.
type arrival struct {
	item string
	hop  int
}

// survival looks for every item at every hop, whether or not that edge requires it.
func (r *reading) survival() map[arrival]contract.Verdict {
	if len(r.config.Workflow.Episodes) == 0 {
		return nil
	}
	verdicts, hop := map[arrival]contract.Verdict{}, 0
	for _, h := range r.handoffs {
		if h.Via != "episode" {
			continue
		}
		hop++
		for _, item := range r.config.Items {
			if filled, empty := item.Fill(r.trial.Values); empty == nil {
				verdicts[arrival{item.Name, hop}] = r.find(filled, h.Received, h.Incomplete).Verdict
			}
		}
	}
	return verdicts
}

type survivalTally map[arrival]*tally

func (t survivalTally) add(cluster string, scored *Scored) {
	for at, verdict := range scored.survival {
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
		for hop := 1; hop < len(c.Workflow.Episodes) && t[arrival{item.Name, hop}] != nil; hop++ {
			arrived := t[arrival{item.Name, hop}]
			edge := traces.Edge{From: c.Workflow.Episodes[hop-1].Agent, To: c.Workflow.Episodes[hop].Agent}
			s.Hops = append(s.Hops, Hop{hop, edge.String(), arrived.share(confidence), arrived.maybe})
		}
		if s.Hops != nil {
			all = append(all, s)
		}
	}
	return all
}
