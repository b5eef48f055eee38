package calibrate_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/cmd/internal/calibrate"
	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/judge"
	"github.com/fumbleprof/fumble/internal/shared"
	"github.com/fumbleprof/fumble/traces"
)

func measure(t *testing.T, dir string, files ...string) *calibrate.Report {
	t.Helper()
	var rows []calibrate.Row
	for _, file := range files {
		more, err := calibrate.Read(filepath.Join(dir, file+".jsonl"))
		if err != nil {
			t.Fatal(err)
		}
		rows = append(rows, more...)
	}
	r, err := calibrate.Measure(t.Context(), rows, judge.Judges{Claims: contract.Offline{}}, &config.Config{}, 0.95)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestErrorsStayWithinTheirBounds(t *testing.T) {
	for _, c := range []struct {
		own                                     bool
		files                                   []string
		trueCalledFalse, falseCalledTrue, least float64
	}{
		{false, []string{"handoff-hard", "handoff-plain"}, 0.03, 0.1, 0.6},
		{false, []string{"realsumm"}, 0.05, 0.05, 0.25},
		{false, []string{"detection"}, 0.1, 0.1, 0.3},
		// Half of these claims have no value or name, and a fifth of the false rows are corrections with no cue.
		{true, []string{"handoff-1", "handoff-2", "handoff-3", "handoff-4", "handoff-5"}, 0.06, 0.11, 0.5},
		{true, []string{"detection-1", "detection-2", "detection-3", "detection-4"}, 0.1, 0.1, 0.3},
	} {
		t.Run(c.files[0], func(t *testing.T) {
			dir := "testdata/tuning"
			if !c.own {
				dir = shared.Path(t, "judge")
			}
			r := measure(t, dir, c.files...)
			f := r.Results()[0]
			if *f.TrueCalledFalse.Rate > c.trueCalledFalse || *f.FalseCalledTrue.Rate > c.falseCalledTrue || 1-*f.Undecided.Rate < c.least {
				t.Errorf("true called false %.3f, false called true %.3f, decided %.3f", *f.TrueCalledFalse.Rate, *f.FalseCalledTrue.Rate, 1-*f.Undecided.Rate)
			}
			for _, row := range r.Rows {
				if row.Kind == "verbatim" && row.Verdict != calibrate.Yes {
					t.Errorf("verbatim row %s: %s: %s", row.ID, row.Verdict, row.Reason)
				}
			}
		})
	}
}

type labelled struct {
	ID, Claim, Text string
	Start, End      int
}

func readLabelled(t *testing.T, path string) []labelled {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var rows []labelled
	for line := range strings.Lines(string(data)) {
		var row labelled
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	return rows
}

func TestEvidenceOverlapsTheLabelledSpan(t *testing.T) {
	rows := map[string]labelled{}
	for _, row := range readLabelled(t, shared.Path(t, "judge", "handoff-hard.jsonl")) {
		rows[row.ID] = row
	}
	checked := 0
	for _, want := range readLabelled(t, shared.Path(t, "judge", "handoff-spans.jsonl")) {
		row := rows[want.ID]
		for _, span := range find(t, row.Claim, row.Text).Spans {
			if checked++; span.End <= want.Start || span.Start >= want.End {
				t.Errorf("%s: evidence %q, want %q", row.ID, row.Text[span.Start:span.End], row.Text[want.Start:want.End])
			}
		}
	}
	if checked < 40 {
		t.Errorf("only %d spans", checked)
	}
}

func TestAnyClaimIsFoundInItsOwnWords(t *testing.T) {
	claims := map[string]bool{}
	for _, path := range []string{"testdata/tuning/handoff-1.jsonl", shared.Path(t, "judge", "handoff-hard.jsonl"), shared.Path(t, "judge", "realsumm.jsonl")} {
		for _, row := range readLabelled(t, path) {
			claims[strings.TrimRight(row.Claim, ". ")] = true
		}
	}
	for claim := range claims {
		for _, frame := range []string{"%s", "Handover follows.\n\n- %s.\n- Ping me.", "I read it all. Note that %s. Ping me when done."} {
			if f := find(t, claim, strings.Replace(frame, "%s", claim, 1)); f.Verdict != contract.Present {
				t.Errorf("%q in %q: %s: %s", claim, frame, f.Verdict, f.Reason)
			}
		}
	}
}

func find(t *testing.T, claim, text string) contract.Finding {
	return contract.Offline{}.Find(t.Context(), contract.Item{Claim: claim}, []traces.Message{traces.Say(traces.User, text)})
}
