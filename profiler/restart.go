package profiler

// A restartTally gathers the twins of one edge that were killed and resumed.
type restartTally struct {
	Restart
	survived tally
}

func (t *restartTally) add(cluster string, twin *ScoredTwin) {
	if twin.Void != "" {
		t.Void++
		countReason(&t.VoidReasons, twin.Void)
		return
	}
	t.Redone += oneIf(twin.Outcome == Redone)
	t.Lost += oneIf(twin.Outcome == Lost)
	t.Crashed += oneIf(twin.Outcome == Lost && twin.Trial.Failure != "")
	if twin.Outcome == Undecided {
		countReason(&t.UndecidedReasons, twin.Reason)
	}
	t.survived.add(cluster, count{yes: oneIf(twin.Outcome == Survived), undecided: oneIf(twin.Outcome == Undecided), n: 1})
}

// report returns nil if no twin was run.
func (t *restartTally) report(confidence float64) *Restart {
	if t.survived.n+t.Void == 0 {
		return nil
	}
	r, share := t.Restart, t.survived.share(confidence)
	r.Survived, r.Undecided, r.Rate, r.Interval = share.Count, t.survived.undecided, share.Rate, share.Interval
	return &r
}
