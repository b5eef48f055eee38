package simulated_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/score"
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

var (
	teams     = flag.Uint64("teams", 300, "how many teams to simulate")
	firstSeed = flag.Uint64("seed", 1, "the first team's seed")
	faults    = flag.Int("faults", 3, "how many faults to shrink and print")
	keep      = flag.Bool("keep", false, "write the shrunk faults to testdata")
)

func (p *player) scored(ctx context.Context) (tally, error) {
	c, err := config.Parse("fumble.yaml", ".", p.config())
	if err != nil {
		return nil, err
	}
	planned, err := plan.New(c, plan.Settings{})
	if err != nil {
		return nil, err
	}
	scorer, err := score.New(planned, nil)
	if err != nil {
		return nil, err
	}
	got := tally{}
	for _, h := range scorer.Score(text.WithCache(ctx), &p.trial).Handoffs {
		got.add(h.Edge, h.Verdict)
	}
	return got, nil
}

func judge(ctx context.Context, t team) class {
	p := play(t)
	got, err := p.scored(ctx)
	if err != nil {
		return wrong
	}
	return p.classify(got)
}

// explain gives a team, its calls, and each edge's wanted and found handoffs.
func explain(ctx context.Context, t team) string {
	p := play(t)
	lines := append([]string{encode(t)}, p.transcript...)
	got, err := p.scored(ctx)
	if err != nil {
		return strings.Join(append(lines, p.config(), err.Error()), "\n")
	}
	want, contracts := p.wanted(), p.contracts()
	edges := slices.AppendSeq(slices.Collect(maps.Keys(want)), maps.Keys(got))
	slices.SortFunc(edges, func(a, b traces.Edge) int { return strings.Compare(a.String(), b.String()) })
	for _, edge := range slices.Compact(edges) {
		line := fmt.Sprintf("%s (not declared)", edge)
		if values, declared := contracts[edge]; declared {
			line = fmt.Sprint(edge, " ", values)
		}
		line += fmt.Sprintf(": want %+v", want[edge])
		if got[edge] != want[edge] {
			line += fmt.Sprintf(", GOT %+v", got[edge])
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func TestSimulatedTeams(t *testing.T) {
	var seeds [wrong + 1][]uint64
	for seed := *firstSeed; seed < *firstSeed+*teams; seed++ {
		c := judge(t.Context(), generate(seed))
		seeds[c] = append(seeds[c], seed)
	}
	faulty := slices.Concat(seeds[wrong], seeds[doubtful])
	for _, seed := range faulty[:min(*faults, len(faulty))] {
		c := judge(t.Context(), generate(seed))
		small := shrink(generate(seed), func(s team) bool { return judge(t.Context(), s) == c })
		t.Logf("seed %d, shrunk:\n%s", seed, explain(t.Context(), small))
		if *keep {
			path := filepath.Join("testdata", fmt.Sprintf("seed-%d.json", seed))
			if err := os.WriteFile(path, []byte(encode(small)+"\n"), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
	share := func(c class) float64 { return 100 * float64(len(seeds[c])) / float64(*teams) }
	t.Logf("%d teams: %.1f%% exact, %.1f%% doubtful, %.1f%% wrong", *teams, share(exact), share(doubtful), share(wrong))
	if share(exact) < 95 || share(wrong) > 1 {
		t.Errorf("want at least 95%% exact and at most 1%% wrong; see seeds %v", faulty[:min(20, len(faulty))])
	}
}

func TestKeptTeams(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.json")
	if len(paths) == 0 {
		t.Fatal("testdata has no teams")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var kept team
			decoder := json.NewDecoder(bytes.NewReader(data))
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(&kept); err != nil || !kept.playable() {
				t.Fatal("not a team that can be played: ", err)
			}
			if judge(t.Context(), kept) != exact {
				t.Error(explain(t.Context(), kept))
			}
		})
	}
}
