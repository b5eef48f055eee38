package profiler

import (
	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/stats"
)

// A detectionTally gathers the twins of one edge or one item.
type detectionTally struct {
	Detection
	noticed tally
	// worst reads every doubt against detection, and best reads it in favour.
	worst, best pairTally
}

type pairTally struct {
	shapes stats.PairedSample
	named  map[string]stats.Pairs
}

func (t *pairTally) add(cluster string, twin, control bool) {
	if t.shapes == nil {
		t.shapes, t.named = stats.PairedSample{}, map[string]stats.Pairs{}
	}
	p := t.named[cluster]
	p.N++
	if twin && !control {
		p.B++
	} else if control && !twin {
		p.C++
	}
	if cluster == "" {
		t.shapes[p]++
	} else {
		t.named[cluster] = p
	}
}

func (t pairTally) interval(confidence float64) stats.Interval {
	sample := t.shapes
	if len(t.named) > 0 {
		sample = stats.PairedSample{}
		for _, p := range t.named {
			sample[p]++
		}
	}
	_, interval := sample.Difference(confidence)
	return interval
}

func (d *detectionTally) add(in unit, twin *ScoredTwin) {
	d.Fault = twin.Trial.Injection.Fault
	if twin.Void != "" {
		d.Void++
		countReason(&d.VoidReasons, twin.Void)
		return
	}
	increment(&d.Outcomes, twin.Outcome)
	c := count{n: 1}
	switch twin.Outcome {
	case Noticed:
		c.yes = 1
		increment(&d.NoticedBy, twin.Agent)
		if twin.Hops >= 0 {
			increment(&d.NoticedAfter, twin.Hops)
		}
	case Undecided:
		c.undecided = 1
		countReason(&d.UndecidedReasons, twin.Reason)
	case Invented:
		increment(&d.Travelled, twin.Travelled)
	}
	control := one(twin.Control, contract.Present)
	d.FalseAlarms += control.yes
	d.ControlsUndecided += control.undecided
	d.noticed.addPaired(in, c)
	d.worst.add(in.name, c.yes > 0, control.yes+control.undecided > 0)
	d.best.add(in.name, c.yes+c.undecided > 0, control.yes > 0)
}

func (d *detectionTally) netInterval(confidence float64) stats.Interval {
	return stats.Interval{d.worst.interval(confidence).Lo(), d.best.interval(confidence).Hi()}
}

// gateInterval widens netInterval to the share's exact interval less the false alarms, since
// with few twins the approximate one errs more often than a gate may.
func (d *detectionTally) gateInterval(confidence float64) stats.Interval {
	net, exact := d.netInterval(confidence), d.noticed.interval(stats.ClopperPearson, confidence)
	n := float64(max(d.noticed.n, 1))
	fewest, most := float64(d.FalseAlarms)/n, float64(d.FalseAlarms+d.ControlsUndecided)/n
	return stats.Interval{min(net.Lo(), exact.Lo()-most), max(net.Hi(), exact.Hi()-fewest)}
}

// report returns nil if no twin was run.
func (d *detectionTally) report(confidence float64) *Detection {
	if d.noticed.n+d.Void == 0 {
		return nil
	}
	r := d.Detection
	r.Injected, r.Noticed, r.measure = d.noticed.n, d.noticed.yes, d.noticed.measure()
	if r.Outcomes == nil {
		r.Outcomes = map[Outcome]int{}
	}
	if !d.noticed.decided() {
		return &r
	}
	r.Share, r.ShareMax = ratio(r.Noticed, r.Injected), ratio(r.Noticed+d.noticed.undecided, r.Injected)
	least, most := d.noticed.samples()
	bootstrap, wilson := least.Bootstrap(confidence), d.noticed.interval(stats.Wilson, confidence)
	if d.noticed.undecided > 0 {
		bootstrap[1] = most.Bootstrap(confidence).Hi()
	}
	interval := stats.Interval{min(bootstrap.Lo(), wilson.Lo()), max(bootstrap.Hi(), wilson.Hi())}
	r.Bootstrap, r.Interval, r.Widened = &bootstrap, &interval, interval != bootstrap
	// With no control decided, a notice cannot be told from a habit.
	if r.ControlsUndecided < r.Injected {
		r.Net, r.NetInterval = ratio(r.Noticed-r.FalseAlarms, r.Injected), new(d.netInterval(confidence))
	}
	return &r
}
