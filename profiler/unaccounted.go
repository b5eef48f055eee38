package profiler

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/traces"
)

// A gap is a kind of trial whose record may lack handoffs on an edge.
type gap struct {
	reason, cluster string
	// seen is the handoffs that it has.
	seen count
}

// gaps counts trials.
type gaps map[gap]int

func (g gaps) total() (trials int) {
	for _, n := range g {
		trials += n
	}
	return trials
}

// addGaps notes, under each declared edge, a trial that is unaccounted for unless it turns out to cross that edge.
func (s *summary) addGaps(cluster string, scored *Scored) {
	for _, declared := range s.plan.Chosen {
		if reason := scored.GapOn(declared.Edge, false); reason != "" {
			s.addGap(declared.Edge.Edge, gap{reason: reason, cluster: cluster}, 1)
		}
	}
}

func (s *summary) addGap(declared traces.Edge, g gap, trials int) {
	if s.gaps[declared] == nil {
		s.gaps[declared] = gaps{}
	}
	s.gaps[declared][g] += trials
}

// addGaps takes a trial that crossed the edge, with its handoffs there.
func (e *edgeTally) addGaps(scored *Scored, cluster string, seen count) {
	if reason := scored.GapOn(e.declared, false); reason != "" {
		e.crossedAnyway[gap{reason: reason, cluster: cluster}]++
	}
	if reason := scored.GapOn(e.declared, true); reason != "" {
		e.partial[gap{reason, cluster, seen}]++
		e.seemsToRepeat = e.seemsToRepeat || scored.MayHaveRepeated(e.pair)
	}
}

// settleGaps takes all the gaps under the edge's declaration, once the last trial is in.
func (e *edgeTally) settleGaps(c *config.Config, all gaps) {
	e.absent = gaps{}
	for g, trials := range all {
		if trials > e.crossedAnyway[g] {
			e.absent[g] = trials - e.crossedAnyway[g]
		}
	}
	e.unaccounted = maps.Clone(e.absent)
	if mayRepeat(c, e.declared, e.pair, e.seen > e.reached || e.seemsToRepeat) {
		for g, trials := range e.partial {
			e.unaccounted[g] += trials
		}
	}
}

// mayRepeat reports whether more than one of a trial's crossings can count: some trial had
// several, the contract picks among them or covers any agent, or the declared edges lead back.
func mayRepeat(c *config.Config, declared config.Edge, pair traces.Edge, didRepeat bool) bool {
	reached := []string{pair.To}
	for i := 0; i < len(reached); i++ {
		for _, next := range c.Edges {
			if next.From == reached[i] && next.To != "*" && !slices.Contains(reached, next.To) {
				reached = append(reached, next.To)
			}
		}
	}
	if declared.FirstOnly {
		return declared.When != nil
	}
	isWide := declared.When != nil || strings.Contains(declared.Edge.String(), "*")
	return didRepeat || isWide || slices.Contains(reached, pair.From)
}

// gated returns the edge's loss with the handoffs that may have gone unseen, all undecided.
// A trial that lacks some is given as many as a whole one has, or a loop would outweigh it.
func (e *edgeTally) gated(notRun int) tally {
	handoffs, trials := e.loss.n, e.reached
	for g, n := range e.unaccounted {
		if g.seen.n > 0 {
			handoffs, trials = handoffs-n*g.seen.n, trials-n
		}
	}
	whole := int(math.Round(float64(handoffs) / float64(max(trials, 1))))
	loss := e.loss.clone()
	pad := func(g gap, n int) {
		unseen := max(whole-g.seen.n, 1)
		loss.extend(g.cluster, g.seen, count{undecided: unseen, n: unseen}, n)
	}
	pad(gap{}, notRun)
	for g, n := range e.unaccounted {
		pad(g, n)
	}
	return loss
}
