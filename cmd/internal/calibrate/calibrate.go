// Package calibrate measures a judge against labelled rows.
package calibrate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/judge"
	"github.com/fumbleprof/fumble/stats"
	"github.com/fumbleprof/fumble/traces"
)

// A Report is how a judge did. Its intervals are Clopper-Pearson, and take the rows as independent.
type Report struct {
	Format     string      `json:"format"`
	Version    int         `json:"version"`
	Confidence float64     `json:"confidence"`
	Handoff    *Result     `json:"handoff"`
	Detection  *Result     `json:"detection"`
	FalseLoss  []FalseLoss `json:"false_loss"`
	Warnings   []string    `json:"warnings"`
	Rows       []Row       `json:"rows"`
}

// A Result has the figures of one task, in all and by kind.
type Result struct {
	Task  Task   `json:"-"`
	Judge string `json:"judge"`
	Figures
	Kinds []Figures `json:"kinds"`
}

// Figures describe a group of rows. An undecided row is neither right nor wrong, and stays in every denominator.
type Figures struct {
	Kind            string `json:"kind,omitempty"`
	Sensitivity     Share  `json:"sensitivity"`
	Specificity     Share  `json:"specificity"`
	TrueCalledFalse Share  `json:"true_called_false"`
	FalseCalledTrue Share  `json:"false_called_true"`
	Undecided       Share  `json:"undecided"`
}

// A Share is K of N. With no data, Rate and Interval are nil.
type Share struct {
	K        int             `json:"k"`
	N        int             `json:"n"`
	Rate     *float64        `json:"rate"`
	Interval *stats.Interval `json:"interval"`
}

// FalseLoss is the loss rate that an edge which loses nothing would be reported with.
type FalseLoss struct {
	// Edge is empty for a contract that only illustrates.
	Edge string `json:"edge,omitempty"`
	// Items counts the required items that have no rule.
	Items    int            `json:"judged_items"`
	Rate     float64        `json:"rate"`
	Interval stats.Interval `json:"interval"`
	// RateMax adds the handoffs left undecided, as a gate does.
	RateMax float64 `json:"rate_max"`
}

// Measure judges the rows. The config may be empty.
func Measure(ctx context.Context, rows []Row, judges judge.Judges, c *config.Config, confidence float64) (*Report, error) {
	r := &Report{Format: "fumble-calibration", Version: 1, Confidence: confidence, Rows: slices.Clone(rows), FalseLoss: []FalseLoss{}, Warnings: []string{}}
	by := make([]string, len(rows))
	workers := max(runtime.GOMAXPROCS(0), 4)
	if c.Judge != nil {
		workers = max(workers, c.Judge.Jobs) // a model judge holds itself to its own limit
	}
	var running sync.WaitGroup
	for first := range workers {
		running.Go(func() {
			for i := first; i < len(rows) && ctx.Err() == nil; i += workers {
				by[i] = r.Rows[i].judge(ctx, judges)
			}
		})
	}
	if running.Wait(); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	r.Handoff, r.Detection = r.result(Handoff, by), r.result(Detection, by)
	r.addFalseLoss(c)
	return r, nil
}

// judge fills in the verdict, and returns who gave it.
func (row *Row) judge(ctx context.Context, judges judge.Judges) string {
	item, messages := contract.Item{Claim: row.Claim}, []traces.Message{traces.Say(traces.User, row.Text)}
	var f contract.Finding
	if row.Task == Detection {
		messages[0].Role = traces.Assistant
		f = judges.Notices.Noticed(ctx, item, messages, false)
	} else {
		f = judges.Claims.Find(ctx, item, messages)
	}
	row.Verdict = cmp.Or(map[contract.Verdict]string{contract.Present: Yes, contract.Missing: No}[f.Verdict], Undecided)
	if row.Reason = f.Reason; len(f.Spans) > 0 {
		row.Evidence = f.Spans[0].In(messages)
	}
	return f.By
}

// Results returns the results of the tasks that had rows.
func (r *Report) Results() []*Result {
	return slices.DeleteFunc([]*Result{r.Handoff, r.Detection}, func(result *Result) bool { return result == nil })
}

func (r *Report) result(task Task, by []string) *Result {
	result := &Result{Task: task, Kinds: []Figures{}}
	var all []Row
	byKind := map[string][]Row{}
	for i, row := range r.Rows {
		if row.Task == task {
			all, result.Judge = append(all, row), cmp.Or(result.Judge, by[i])
			byKind[row.Kind] = append(byKind[row.Kind], row)
		}
	}
	if all == nil {
		return nil
	}
	result.Figures = r.figures("", all)
	for kind, rows := range byKind {
		if kind != "" || len(byKind) > 1 {
			result.Kinds = append(result.Kinds, r.figures(cmp.Or(kind, "(no kind)"), rows))
		}
	}
	slices.SortFunc(result.Kinds, func(a, b Figures) int { return cmp.Compare(a.Kind, b.Kind) })
	// A model that could not be reached has abstained on nothing.
	if i := slices.IndexFunc(all, func(row Row) bool { return row.Verdict == Undecided }); i >= 0 && result.Judge != contract.ByOffline {
		r.warn("%s left %d of %d rows undecided; row %s: %s", result.Judge, result.Undecided.K, len(all), all[i].ID, all[i].Reason)
	}
	if result.Sensitivity.N == 0 || result.Specificity.N == 0 {
		r.warn("every %s row is labelled %t, so one of the two errors is not measured; add rows with the other label", task, all[0].Label)
	}
	return result
}

func (r *Report) figures(kind string, rows []Row) Figures {
	counts := map[bool]map[string]int{true: {}, false: {}}
	total := map[bool]int{}
	for _, row := range rows {
		counts[row.Label][row.Verdict]++
		total[row.Label]++
	}
	return Figures{
		Kind:            kind,
		Sensitivity:     r.share(counts[true][Yes], total[true]),
		Specificity:     r.share(counts[false][No], total[false]),
		TrueCalledFalse: r.share(counts[true][No], total[true]),
		FalseCalledTrue: r.share(counts[false][Yes], total[false]),
		Undecided:       r.share(counts[true][Undecided]+counts[false][Undecided], len(rows)),
	}
}

func (r *Report) share(k, n int) Share {
	if n == 0 {
		return Share{}
	}
	return Share{k, n, new(float64(k) / float64(n)), new(stats.ClopperPearson(float64(k), float64(n), r.Confidence))}
}

func (r *Report) addFalseLoss(c *config.Config) {
	if r.Handoff == nil || r.Handoff.Sensitivity.N == 0 {
		return
	}
	if len(c.Edges) == 0 {
		for _, items := range []int{1, 3, 8} {
			r.FalseLoss = append(r.FalseLoss, r.falseLoss("", items))
		}
	}
	for _, edge := range c.Edges {
		items := 0
		for _, name := range edge.Requires {
			if item, _ := c.Item(name); !item.HasRule() {
				items++
			}
		}
		loss := r.falseLoss(edge.String(), items)
		r.FalseLoss = append(r.FalseLoss, loss)
		// Past a fifth of the threshold, the judge and not the workflow starts to decide the gate.
		if edge.MaxLoss != nil && loss.RateMax > *edge.MaxLoss/5 {
			r.warn("%s: with nothing lost it would read %.1f%% to %.1f%%, against a max_loss of %.4g%%; give its items rules",
				edge.String(), 100*loss.Rate, 100*loss.RateMax, 100**edge.MaxLoss)
		}
	}
}

// falseLoss takes the judge's errors on a handoff's items as independent.
func (r *Report) falseLoss(edge string, items int) FalseLoss {
	anyOf := func(each float64) float64 { return 1 - math.Pow(1-each, float64(items)) }
	wrong := r.Handoff.TrueCalledFalse
	return FalseLoss{
		Edge: edge, Items: items, Rate: anyOf(*wrong.Rate), RateMax: anyOf(1 - *r.Handoff.Sensitivity.Rate),
		Interval: stats.Interval{anyOf(wrong.Interval.Lo()), anyOf(wrong.Interval.Hi())},
	}
}

func (r *Report) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}
