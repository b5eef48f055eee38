package report

// A Filter picks the evidence behind a figure. An empty Edge, Item or Case stands for any.
type Filter struct {
	// Kind is one of the kinds below, a cause of loss, or the outcome of a twin.
	Kind             string
	Edge, Item, Case string
}

// The kinds of evidence that are neither a cause nor an outcome.
const (
	Lost      = "lost"
	Undecided = "undecided"

	crossed       = "handoffs"
	ownLoss       = "own"
	unnoticed     = "unnoticed"
	late          = "late"
	notCarried    = "not-carried"
	injected      = "injected"
	void          = "void"
	undecidedTwin = "undecided-twin"
	falseAlarm    = "false-alarm"
	failed        = "failed"
)

func (f Filter) of(kind string) Filter {
	f.Kind = kind
	return f
}

// or picks a kind if n says that there is any of it, and else the fallback.
func (f Filter) or(n int, kind, fallback string) Filter {
	if n == 0 {
		return f.of(fallback)
	}
	return f.of(kind)
}
