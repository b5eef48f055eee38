package calibrate

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/fumbleprof/fumble/internal/text/textfile"
)

const maxFileBytes = 256 << 20

// A Task is the question that a row asks.
type Task string

// The tasks.
const (
	// Handoff asks whether the text holds the claim.
	Handoff Task = "handoff"
	// Detection asks whether the text shows that its writer missed the claim.
	Detection Task = "detection"
)

// A Row is a labelled claim and text, and after Measure the judge's verdict.
type Row struct {
	ID    string `json:"id"`
	Task  Task   `json:"task"`
	Kind  string `json:"kind,omitempty"`
	Label bool   `json:"label"`
	// Verdict is Yes, No or Undecided.
	Verdict  string `json:"verdict"`
	Evidence string `json:"evidence,omitempty"`
	Reason   string `json:"reason,omitempty"`

	Claim string `json:"-"`
	Text  string `json:"-"`
}

// The verdicts of a row.
const (
	Yes       = "yes"
	No        = "no"
	Undecided = "undecided"
)

const shape = "each row needs `claim`, `text`, and either `present` or `noticed`"

// Read returns the rows of a JSON Lines or CSV file.
func Read(path string) ([]Row, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	table, err := textfile.Table(path, text, "id", "claim", "text", "present", "noticed", "kind")
	if err != nil {
		return nil, err
	}
	if len(table) == 0 {
		return nil, fmt.Errorf("%s: there are no rows; %s", path, shape)
	}
	rows := make([]Row, len(table))
	for i, record := range table {
		if rows[i], err = newRow(record); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, record.Line, err)
		}
	}
	return rows, nil
}

func newRow(record textfile.Row) (Row, error) {
	cell := func(name string) string { return strings.TrimSpace(record.Cells[name]) }
	text, hasText := record.Cells["text"]
	row := Row{ID: cmp.Or(cell("id"), strconv.Itoa(record.Line)), Task: Handoff, Kind: cell("kind"), Claim: cell("claim"), Text: text}
	column := "present"
	switch {
	case row.Claim == "":
		return row, fmt.Errorf("no claim; %s", shape)
	case !hasText:
		return row, fmt.Errorf("no text; %s", shape)
	case cell("present") == "" && cell("noticed") == "":
		return row, fmt.Errorf("no label; %s", shape)
	case cell("present") != "" && cell("noticed") != "":
		return row, fmt.Errorf("two labels; %s", shape)
	case cell("noticed") != "":
		row.Task, column = Detection, "noticed"
	}
	switch strings.ToLower(cell(column)) {
	case "true", "yes", "y", "1", "1.0":
		row.Label = true
	case "false", "no", "n", "0", "0.0":
	default:
		return row, fmt.Errorf("`%s` is %q; write true or false", column, cell(column))
	}
	return row, nil
}
