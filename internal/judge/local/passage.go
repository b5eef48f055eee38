package local

import (
	"fmt"
	"strings"

	"github.com/fumbleprof/fumble/internal/text"
)

// A Task is a question about a claim.
type Task struct {
	// frame makes the claim a hypothesis.
	frame string
	// PassageBytes is as much as the model reads at once. Beyond it, one sentence is too easily drowned out.
	PassageBytes int
}

// The tasks.
var (
	Claims  = Task{"%s.", 600}
	Notices = Task{"The writer does not know whether %s.", 300}
)

// Pair returns what the model is shown, to ask about a claim in some pieces of text.
func (t Task) Pair(claim string, pieces []text.Piece) Pair {
	texts := make([]string, len(pieces))
	for i, piece := range pieces {
		texts[i] = piece.Text
	}
	claim = strings.TrimRight(strings.Join(strings.Fields(claim), " "), ". ")
	return Pair{pieces[0].Under + strings.Join(texts, " "), fmt.Sprintf(t.frame, claim)}
}
