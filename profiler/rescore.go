package profiler

import (
	"cmp"
	"context"
	"slices"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/labels"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/run"
)

// Rescore reports on a stored run, or on the shards of one, without calling any agent.
// It uses the run's own config and settings, unless the options give a config, edges,
// confidence, thresholds or a baseline.
func Rescore(ctx context.Context, dirs []string, o Options) (*Report, error) {
	shards, err := run.Open(dirs)
	if err != nil {
		return nil, plan.Usage(err)
	}
	defer shards.Close()
	if o.Trial != 0 {
		if err := shards.Has(o.Trial); err != nil {
			return nil, plan.Usage(err)
		}
	}
	p, err := o.planAgain(shards[0].Manifest)
	if err != nil {
		return nil, err
	}
	s, err := o.fold(ctx, p)
	if err != nil {
		return nil, err
	}
	defer s.scorer.Judges.Close()
	if o.Labels != "" {
		if s.sheet, err = labels.Read(o.Labels); err != nil || p.StopEarly {
			return nil, plan.Usage(cmp.Or(err, labels.ErrStoppedEarly))
		}
	}
	if err := shards.Rescore(ctx, s.scorer, o.Trial, o.jobs(), s); err != nil {
		return nil, err
	}
	r := s.finish(shards.Account())
	if s.sheet != nil {
		err = plan.Usage(r.correct(s.sheet))
	}
	return r, err
}

// correct gives each labelled edge its corrected rate.
func (r *Report) correct(sheet *labels.Sheet) error {
	if err := sheet.Check(); err != nil {
		return err
	}
	for i, e := range r.Edges {
		corrected, warnings, err := sheet.Correct(e.Edge, e.Handoffs, e.EffectiveN, r.Confidence)
		if err != nil {
			return err
		}
		if corrected != nil && e.Gate != nil {
			warnings = append(warnings, "the gate uses the rate as judged, not the corrected one")
		}
		r.Edges[i].Corrected = (*Corrected)(corrected)
		for _, warning := range warnings {
			r.Warnings = append(r.Warnings, e.Edge+": "+warning)
		}
	}
	return nil
}

// planAgain returns the plan for scoring a stored run.
func (o Options) planAgain(m Manifest) (*plan.Plan, error) {
	ownConfig := o.Config == "" && o.ConfigText == ""
	if ownConfig {
		o.Config, o.ConfigText, o.started = "the run's config", m.Config, true
	}
	own := m.Settings
	own.Baseline = "" // its folder may be gone, and the run must still open
	o.Settings = own.Rejudged(o.Settings)
	o.Shard, o.Shards, o.Items = 0, 0, nil
	if own.StopEarly && (!own.SameGate(o.Settings) || !slices.Equal(own.Edges, o.Edges) || !slices.Equal(own.Variants, o.Variants)) {
		return nil, usagef("%s stopped early, so its gate holds only for its own edges, variants, threshold and confidence; "+
			"drop the flag, or start a new run", m.Dir)
	}
	if o.Trial != 0 && o.StopEarly {
		o.StopEarly, o.NoInject = false, true // one trial is no sequence
	}
	p, err := o.plan()
	if err != nil {
		return nil, err
	}
	p.OtherConfig = !ownConfig
	p.OtherGrader = slices.Contains(config.Differences(m.Config, p.Config.Text), "success.command")
	if err = p.ChooseVariants(own.Variants); err == nil && ownConfig {
		err = plan.Usage(m.CheckJudge(p.Config.Judge))
	}
	return p, err
}
