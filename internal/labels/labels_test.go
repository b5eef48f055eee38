package labels

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/score"
	"github.com/fumbleprof/fumble/traces"
)

func trialWith(number int, verdict contract.Verdict, claim, text string) *score.Scored {
	return &score.Scored{Trial: &traces.Trial{Number: number}, Handoffs: []score.ScoredHandoff{{
		Handoff: traces.Handoff{Edge: traces.Edge{From: "@a", To: "b"}, Received: []traces.Message{traces.Say(traces.User, text)}},
		Chosen:  true, Verdict: verdict, Items: []score.ScoredItem{{Item: contract.Item{Name: "=x", Claim: claim}}},
	}}}
}

func draw(t *testing.T, trials []*score.Scored, size int, seed int64) [][]string {
	sample := Sample{Config: &config.Config{}, Size: size, Seed: seed}
	for _, scored := range trials {
		_ = sample.Add(scored)
	}
	rows, err := sample.Rows([]string{"@a->b"})
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestCorrectionIsUnbiased(t *testing.T) {
	var trials, rejudged []*score.Scored
	for i := range 200 {
		// The first 40 are truly lost. The judge flags half of those and 20 others, and cannot tell about 50.
		verdict := contract.Present
		if i >= 20 && i < 60 {
			verdict = contract.Missing
		} else if i < 10 || i >= 160 {
			verdict = contract.Undecided
		}
		text := map[bool]string{true: "yes", false: "no"}[i < 40]
		trials, rejudged = append(trials, trialWith(i, verdict, "c", text)), append(rejudged, trialWith(i, contract.Present, "c", text))
	}
	const draws = 60
	sum := 0.0
	for seed := range int64(draws) {
		text := "id,lost\n"
		for _, row := range draw(t, trials, 60, seed)[1:] {
			text += row[0] + "," + strings.TrimPrefix(row[3], "[user] ") + "\n"
		}
		sheet, err := parse("labels.csv", text)
		if err != nil {
			t.Fatal(err)
		}
		for _, scored := range rejudged { // the strata are those of the draw, whatever the judge says now
			sheet.Add(scored)
		}
		if err := sheet.Check(); err != nil {
			t.Fatal(err)
		}
		if _, _, err := sheet.Correct("@a->b", 201, 201, .95); err == nil {
			t.Fatal("a run that has grown was corrected")
		}
		corrected, _, err := sheet.Correct("@a->b", 200, 200, .95)
		if err != nil {
			t.Fatal(err)
		}
		sum += corrected.LossRate
	}
	if mean := sum / draws; math.Abs(mean-0.2) > 0.015 {
		t.Errorf("the mean corrected rate is %v, want 0.2", mean)
	}
}

func TestACellFitsInASpreadsheet(t *testing.T) {
	row := draw(t, []*score.Scored{trialWith(1, contract.Missing, "+1", "=1+1"+strings.Repeat("é", cellBytes))}, 1, 0)[1]
	for _, cell := range row {
		if len(cell) > 32767 {
			t.Errorf("long cell %.40q", cell)
		}
	}
	if !strings.Contains(row[6], "Too long") {
		t.Errorf("the note is %q", row[6])
	}
}

func TestShare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		of := sizes(rapid.SliceOfN(rapid.IntRange(0, 500), 3, 3).Draw(t, "sizes"))
		labels := rapid.IntRange(3, 300).Draw(t, "labels")
		taken := share(labels, of)
		for i := range of {
			if taken[i] > of[i] || taken[i] == 0 && of[i] > 0 || taken.total() != min(labels, of.total()) {
				t.Fatalf("took %v", taken)
			}
		}
	})
}

func FuzzSheet(f *testing.F) {
	f.Add("id,lost\nh0123456789ab-1-2-3-01234567,yes\n")
	f.Add(`{"id":"h0123456789ab-1--2-3-01234567","lost":false}`)
	f.Fuzz(func(t *testing.T, text string) {
		if sheet, err := parse("labels.csv", text); err == nil && sheet.Check() == nil {
			t.Error("labels for handoffs that were never seen were accepted")
		}
	})
}
