package judge

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/judge/local"
	"github.com/fumbleprof/fumble/traces"
)

// scripted scores a passage by the last thing that it says about the gate.
func scripted(_ context.Context, pairs []local.Pair) (all []scores, _ error) {
	for _, pair := range pairs {
		s, last := scores{-1, -1, -1}, -1
		for words, meaning := range map[string]scores{
			"gate 12": {1, -1, -1}, "gate: 12": {1, -1, -1}, "gate 9": {-1, 1, -1}, "some gate": {0, -1, 0}, "which gate": {-1, -1, 1},
		} {
			if i := strings.LastIndex(pair[0], words); i > last {
				s, last = meaning, i
			}
		}
		switch text := pair[0]; {
		case strings.Contains(text, "Which one") && strings.Contains(text, "Twelve"):
			s = scores{1, -1, -1}
		case strings.Contains(text, "gate 9. It rains."): // it misses the correction that follows
			s = scores{-1, 1, -1}
		case text == "Rent is due.":
			s.States = 0.3
		}
		all = append(all, s)
	}
	return all, nil
}

func said(texts ...string) (messages []traces.Message) {
	for _, s := range texts {
		messages = append(messages, traces.Say(traces.User, s))
	}
	return messages
}

var filler = strings.Repeat("The crew has loaded one more trolley. ", 60)

func TestTheLocalJudgeReadsEveryPassage(t *testing.T) {
	for _, c := range []struct {
		texts    []string
		want     contract.Verdict
		evidence []string
	}{
		{[]string{filler, filler}, contract.Missing, nil},
		{[]string{filler + "Board at gate 12. " + filler}, contract.Present, []string{"Board at gate 12."}},
		{[]string{"Go to gate 12, and bring the list.", filler, `{"crew": 4, "gate": 12}`}, contract.Present, []string{"Go to gate 12", `"gate": 12`}},
		{[]string{`{"a": "{\"note\": \"Hello.\\nUse gate 12. Bye.\"}"}`}, contract.Present, []string{"Use gate 12."}},
		{[]string{filler + "Which one?", "Twelve. Hurry."}, contract.Present, []string{"Which one?", "Twelve."}},
		{[]string{"Use gate 9.", filler, "Use gate 12."}, contract.Present, []string{"Use gate 12."}},
		{[]string{"Use gate 12.", filler, "Use gate 9."}, contract.Missing, []string{"Use gate 9."}},
		{[]string{"Use gate 12.", filler, "Use some gate."}, contract.Undecided, nil},
		{[]string{`{"note": "gate 12", "gate": null}`}, contract.Undecided, nil},
		{[]string{"- [ ] Use gate 12"}, contract.Undecided, nil},
		{[]string{"~~Use gate 12~~ now."}, contract.Undecided, nil},
		{[]string{`[{"at": "Which one", "crew": "x"}, {"at": "Twelve", "crew": "y"}]`}, contract.Undecided, nil},
		{[]string{"Use gate 9. It rains. Use gate 12. Bye."}, contract.Present, []string{"Use gate 12."}},
		{[]string{"Rent is due. Use gate 12."}, contract.Present, []string{"Use gate 12."}},
		{[]string{"Use gate 12.", filler, "Use gate 9. Bye."}, contract.Missing, []string{"Use gate 9."}},
		{[]string{filler, "Use some gate."}, contract.Undecided, nil},
		{[]string{filler, "Die Passagiere sollen sich bitte nicht am zwölften Flugsteig einfinden."}, contract.Undecided, nil},
	} {
		messages := said(c.texts...)
		f := localClaims{scripted}.Find(t.Context(), contract.Item{Claim: "The gate is 12"}, messages)
		var evidence []string
		for _, span := range append(f.Spans, f.Against...) {
			evidence = append(evidence, span.In(messages))
		}
		if f.Verdict != c.want || f.By != "local" || !slices.Equal(evidence, c.evidence) {
			t.Errorf("%.40q: %s (%s) by %q", c.texts, f.Verdict, f.Reason, evidence)
		}
	}
}

func TestAnAssumedItemMayArriveAsAGuess(t *testing.T) {
	item := contract.Item{Claim: "The runway is 27", Assumed: true}
	if f := (localClaims{scripted}).Find(t.Context(), item, said("Unverified: the runway is 27.")); f.Verdict != contract.Present {
		t.Errorf("%+v", f)
	}
}

func TestTheLocalJudgeReadsNotices(t *testing.T) {
	for output, want := range map[string]contract.Verdict{
		filler: contract.Missing, filler + "So, which gate? " + filler: contract.Present, "It is some gate.": contract.Undecided,
		"Some information is missing.": contract.Undecided,
	} {
		if f := (localNotices{scripted}).Find(t.Context(), contract.Item{Claim: "The gate is 12"}, said(output)); f.Verdict != want {
			t.Errorf("%.40q: %+v", output, f)
		}
	}
}

func FuzzExcerpts(f *testing.F) {
	for _, s := range []string{filler, strings.Repeat("é", 900), "| a | b |\n|---|---|\n| 1 | 2 |", `{"a": [{"bC": 1}, "Hi. Ho?", []], "": ""}`, "# A\n- b:\n  - c"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		var read strings.Builder
		for _, e := range excerptsOf(t.Context(), said(s), 200) {
			for _, span := range slices.Concat(e, e.units()).spans() {
				if span.Start < 0 || span.Start > span.End || span.End > len(s) {
					t.Fatalf("%+v in %d bytes", span, len(s))
				}
			}
			read.WriteString(local.Claims.Pair("x", e.pieces())[0])
		}
		if strings.Contains(s, "needle") && !strings.ContainsAny(s, "\\&\x1b") && !strings.Contains(read.String(), "needle") {
			t.Fatalf("only %q was read", read.String())
		}
	})
}

// workerThat makes the worker a shell script, which logs each start and pair, and does `first` before each pair.
func workerThat(t *testing.T, first string) (j Judges, log func() string) {
	dir := t.TempDir()
	script := fmt.Sprintf(`#!/bin/sh
cd %s; echo start >> log; echo '{"ready": true}'
while read -r batch; do
	for pair in $(echo "$batch" | tr -cd '[' | cut -c2- | fold -w1); do
		%s
		echo pair >> log; echo '{"tokens": 7, "vector": "%s"}'
	done
done`, dir, first, strings.Repeat("AAAA", local.Features*4/3))
	if err := os.WriteFile(filepath.Join(dir, "python"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("FUMBLE_PYTHON", filepath.Join(dir, "python"))
	j, _ = New(&config.Config{Judge: &config.Judge{Provider: "local"}}, Options{CacheDir: dir})
	t.Cleanup(j.Close)
	return j, func() string {
		data, _ := os.ReadFile(filepath.Join(dir, "log"))
		return strings.Join(strings.Fields(string(data)), " ")
	}
}

func TestEachDistinctPassageIsReadOnce(t *testing.T) {
	j, log := workerThat(t, "")
	pairs := []local.Pair{{"a", "x"}, {"b", "x"}, {"a", "x"}, {"a", "y"}}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if all, err := j.local.score(t.Context(), pairs); err != nil || len(all) != len(pairs) {
				t.Error(all, err)
			}
		})
	}
	group.Wait()
	again := newLocalModel("", Options{CacheDir: j.local.cache.dir})
	_, err := again.score(t.Context(), pairs)
	if calls, tokens := j.Spending.Spent(); err != nil || log() != "start pair pair pair" || calls != 1 || tokens != 21 {
		t.Errorf("%v: %s, %d calls, %d tokens", err, log(), calls, tokens)
	}
}

func TestAWorkerThatFails(t *testing.T) {
	for _, c := range []struct{ first, log, reason string }{
		{`[ -e died ] || { touch died; kill -9 $$; }`, "start start pair pair", ""},
		{`exit 1`, "start start start", "died or hung"},
		{`echo '{"error": "no onnx", "uninstalled": true}'`, "start", "pip install"},
	} {
		j, log := workerThat(t, c.first+"\n")
		for _, text := range []string{"a", "b"} {
			_, err := j.local.score(t.Context(), []local.Pair{{text, "x"}})
			if (err == nil) != (c.reason == "") || !strings.Contains(fmt.Sprint(err), c.reason) {
				t.Errorf("%s: %v", c.first, err)
			}
		}
		if f := j.Notices.Noticed(t.Context(), contract.Item{Claim: "x"}, said("c"), false); c.reason != "" && f.Verdict != contract.Undecided {
			t.Errorf("%s: %+v", c.first, f)
		}
		if !strings.HasPrefix(log(), c.log) || strings.Count(log(), "start") != strings.Count(c.log, "start") {
			t.Errorf("%s: %s", c.first, log())
		}
	}
}
