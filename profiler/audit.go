package profiler

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/run"
	"github.com/fumbleprof/fumble/traces"
)

// A Source holds trials that were recorded elsewhere.
type Source interface {
	Trials() iter.Seq2[*traces.Trial, error]
	// Warnings says what could not be read. It is asked after the last trial.
	Warnings() []string
	// Skipped counts the records among those that may have held a handoff, and says whether there may be any number more.
	Skipped() (records int, orMore bool)
}

// Audit reports on a source's trials. It injects nothing. Under a config with no edges it lists what it finds, and follows the user's values.
func Audit(ctx context.Context, source Source, o Options) (*Report, error) {
	o.NoInject = true
	c, err := o.loadConfig()
	if err != nil {
		return nil, err
	}
	for i := range c.Edges {
		c.Edges[i].MinDetection = nil // a trace has no twins to gate on
	}
	p, err := plan.New(c, o.Settings)
	if err != nil {
		return nil, err
	}
	s, err := o.fold(ctx, p)
	if err != nil {
		return nil, err
	}
	defer s.scorer.Judges.Close()
	s.audit = &auditTally{spellings: map[string][]string{}, incomplete: map[string]int{}}
	s.scorer.Guessing = s.listing()
	if err := run.Audit(ctx, s.scorer, source.Trials(), o.jobs(), s); err != nil {
		return nil, err
	}
	s.report.Trials.Skipped, s.audit.cutOff = source.Skipped()
	for _, declared := range p.Chosen {
		s.addGap(declared.Edge.Edge, gap{reason: "a record could not be read; mend or remove the line that the warning names"}, s.report.Trials.Skipped)
	}
	warnings := source.Warnings()
	for i, warning := range warnings {
		warnings[i] = c.Redactor().Credentials(warning)
	}
	return s.finish(run.Account{Warnings: warnings}), nil
}

// An auditTally gathers what only trials from elsewhere can get wrong, since no config names their agents.
type auditTally struct {
	spellings  map[string][]string // of each agent's name, by its plainest form
	lookalikes []string
	cutOff     bool           // the source may have had any number of trials more
	incomplete map[string]int // handoffs, by why their record is not whole
}

func (t *auditTally) add(scored *Scored) {
	for _, v := range scored.Visits {
		t.addAgent(v.Agent)
	}
	for _, o := range scored.Trial.Outputs {
		t.addAgent(o.Agent)
	}
	for _, h := range scored.Handoffs {
		t.addAgent(h.From)
		t.addAgent(h.To)
		if h.Incomplete != "" && !h.Untaken {
			t.incomplete[h.Incomplete]++
		}
	}
}

func (t *auditTally) addAgent(name string) {
	plain := strings.ToLower(norm.NFKC.String(name))
	if slices.Contains(t.spellings[plain], name) {
		return
	}
	for _, other := range t.spellings[plain] {
		t.lookalikes = append(t.lookalikes, fmt.Sprintf("%+q and %+q are counted as two agents; if they are one, spell it one way", other, name))
	}
	t.spellings[plain] = append(t.spellings[plain], name)
}

func (t *auditTally) foundNothing(r *Report) bool {
	return len(t.spellings) == 0 && r.ModelCalls.Live+r.ModelCalls.Unmatched == 0
}

func (t *auditTally) warnings(listing bool) []string {
	var doubts []string
	for reason, n := range t.incomplete {
		if listing {
			doubts = append(doubts, fmt.Sprintf("on %d handoffs, an item that is not found would be undecided: %s", n, reason))
		}
	}
	slices.Sort(doubts)
	return slices.Concat(t.lookalikes, doubts)
}
