package store

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

const spentFile = "spent.json"

// Spent is a run's use of the model. It is kept apart from the trials, and
// written at each call, so that it includes the trials that a kill cut short.
type Spent struct {
	Calls  int     `json:"calls"`
	Tokens int     `json:"tokens"`
	Cost   float64 `json:"cost"`
}

// Spent returns what was last noted.
func (r *Run) Spent() (spent Spent) {
	if data, err := os.ReadFile(filepath.Join(r.Dir, spentFile)); err == nil {
		_ = json.Unmarshal(data, &spent) // the manifest has the totals of the last orderly end
	}
	return spent
}

// NoteSpent overwrites the totals in one write of a fixed size, which a kill cannot tear.
func (r *Run) NoteSpent(spent Spent) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.spent == nil {
		if r.spent, err = os.OpenFile(filepath.Join(r.Dir, spentFile), os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
			return err
		}
	}
	const layout = `{"calls": %15d, "tokens": %15d, "cost": %20.8f}` + "\n"
	_, err = r.spent.WriteAt(fmt.Appendf(nil, layout, spent.Calls, spent.Tokens, spent.Cost), 0)
	return err
}
