package report

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

func readEvidence(t *testing.T, page string) (e evidence) {
	t.Helper()
	_, data, _ := strings.Cut(page, `type="application/json">`)
	if err := json.NewDecoder(strings.NewReader(data)).Decode(&e); err != nil {
		t.Fatal(err)
	}
	return e
}

func TestThePageDoesNotDependOnTheOrderOfTrials(t *testing.T) {
	// So many edges and cases that the sample tightens as it goes.
	r := fullReport(t, "edge 0")
	var trials []*profiler.Scored
	for number := 1; number <= 1800; number++ {
		trials = append(trials, lostTrial(number, fmt.Sprint("edge ", number%60), "text"))
		trials[number-1].Trial.Case = fmt.Sprint("case ", number%200)
	}
	want := render(t, "html", Options{}, r, trials...)
	for seed := range uint64(3) {
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(trials), func(i, j int) { trials[i], trials[j] = trials[j], trials[i] })
		if render(t, "html", Options{}, r, trials...) != want {
			t.Fatal("another order gives another page")
		}
	}
	if g := readEvidence(t, want).Groups[Filter{Kind: Lost, Edge: "edge 0->b"}.fragment()]; g.Count != 30 || !strings.Contains(want, `"@60.1"`) || strings.Contains(want, `"@1200.1"`) {
		t.Errorf("the sample did not tighten: %+v", g)
	}
}

func TestTenThousandLongTrialsStayUnderTenMegabytes(t *testing.T) {
	const edges = 40
	r, renderer := fullReport(t, "e"), newHTML(Options{}).(*htmlRenderer)
	r.Edges = nil
	for i := range edges {
		r.Edges = append(r.Edges, fullReport(t, fmt.Sprint("e", i)).Edges...)
	}
	text := strings.Repeat("<<<<<<<<", 1000) // each takes six bytes in the page
	for number := 1; number <= 10_000; number++ {
		s := lostTrial(number, fmt.Sprint("e", number%edges), text)
		s.Handoffs[0].Held, s.Handoffs[0].Sent, s.Trial.Case = nil, nil, fmt.Sprint(number)
		renderer.Add(s)
	}
	kept := 0
	for _, g := range renderer.groups {
		for _, r := range g {
			kept += len(r.kept)
		}
	}
	var page strings.Builder
	if err := renderer.Render(&page, r); err != nil || page.Len() > 10_000_000 || page.Len() < pageRoom/2 || kept > mostExhibits {
		t.Errorf("%d bytes, with %d exhibits in memory: %v", page.Len(), kept, err)
	}
}

func messagesOf(texts []string) (messages []traces.Message) {
	for _, text := range texts {
		messages = append(messages, traces.Say(traces.User, text))
	}
	return messages
}

// without returns the passages as they read with one mark's text left out.
func without(all []passage, how mark) (texts []string) {
	for _, p := range all {
		if text := (passage{Runs: slices.DeleteFunc(slices.Clone(p.Runs), func(r run) bool { return r.Mark == how })}).text(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

func TestADiffHoldsBothSides(t *testing.T) {
	texts := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("ab .\n預é💸")), 1, 30, -1), 0, 5)
	rapid.Check(t, func(t *rapid.T) {
		before, after := texts.Draw(t, "before"), texts.Draw(t, "after")
		if len(before) > 0 {
			after = slices.Insert(after, len(after)/2, before[len(before)/2])
		}
		got := diff(messagesOf(before), messagesOf(after))
		if !slices.Equal(without(got, inserted), before) || !slices.Equal(without(got, deleted), after) {
			t.Fatalf("%+v", got)
		}
		for _, p := range got {
			if slices.ContainsFunc(p.Runs, func(r run) bool { return !utf8.ValidString(r.Text) }) {
				t.Fatalf("a character is split: %+v", p)
			}
		}
	})
}

func TestADiffMarksWholeSentences(t *testing.T) {
	got := diff(messagesOf([]string{"Rules.", "The plan is set. The budget is $4,200. The date is fixed."}), messagesOf([]string{"Rules.", "The plan is set. The date is fixed."}))
	if len(got) != 2 || len(got[1].Runs) != 3 || strings.TrimSpace(got[1].Runs[1].Text) != "The budget is $4,200." || got[1].Runs[1].Mark != deleted {
		t.Errorf("%+v", got)
	}
}

func TestClippingKeepsTheEvidence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		filler := strings.Repeat("é", rapid.IntRange(0, 3000).Draw(t, "length"))
		messages := messagesOf(slices.Repeat([]string{filler + "needle" + filler}, rapid.IntRange(1, 200).Draw(t, "messages")))
		var marks []marked
		first := rapid.IntRange(0, len(messages)-1).Draw(t, "first")
		for m := first; m < len(messages); m += rapid.IntRange(1, 100).Draw(t, "step") {
			marks = append(marks, marked{traces.Span{Message: m, Start: len(filler), End: len(filler) + len("needle")}, found, "item"})
		}
		whole := passages(messages, marks)
		kept := clip(whole, 2000)
		var runs []run
		for _, p := range kept {
			runs = append(runs, p.Runs...)
		}
		said := slices.ContainsFunc(runs, func(r run) bool { return r.Mark == omitted })
		if size(kept) > 2000 || !slices.Contains(runs, run{"needle", found, "item"}) || said != (size(whole) > 2000) || !utf8.ValidString(passage{Runs: runs}.text()) {
			t.Fatalf("%d bytes: %+v", size(kept), kept)
		}
	})
}
