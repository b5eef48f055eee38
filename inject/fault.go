// Package inject damages one item at one handoff, and keeps it damaged for the rest of the trial.
//
// A judge says where the item is, and a [Fault] turns those spans into edits. Faults parse nothing: they choose among
// the layers, blocks, sentences and clauses that the judges read too. An [Injector] applies one fault to a trial,
// and repeats it on later copies of the damaged message.
package inject

import (
	"context"
	_ "embed"
	"math/rand/v2"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

//go:embed words.txt
var wordsFile string

var words = text.ReadLists(wordsFile)

// A Target is an item and where it sits in what a receiver is about to get.
type Target struct {
	Item     contract.Item
	Messages []traces.Message
	Spans    []traces.Span
	// Keep holds the other required items, which a fault should leave alone if it can.
	Keep []traces.Span
	// Rand starts from the same state each time within a trial, so that every copy is damaged alike.
	Rand *rand.Rand

	// had is what the receiver held before the handoff.
	had []traces.Message
	// swept is set for a later copy that is folded into other text. It holds the lines that the first edits took.
	swept []string
}

// A Fault decides how to damage an item.
type Fault interface {
	// Name is the fault's value for --fault.
	Name() string
	// Edits returns the changes to make, or why there are none to make.
	Edits(Target) ([]traces.Edit, error)
	// Void returns why the result does not count as this fault, or "" if it does.
	Void(context.Context, Result) string
}

// A Result is what a receiver got once a fault's edits were applied.
type Result struct {
	Item contract.Item
	// Others are the edge's other required items.
	Others        []contract.Item
	Before, After []traces.Message
	// Rules decides items, and Claims reads for an item's claim alone.
	Rules, Claims contract.Judge
}

// Faults returns the built-in faults. The first is the default.
func Faults() []Fault { return []Fault{Delete{}, Corrupt{}, Truncate{}, Drop{}, Overclaim{}} }
