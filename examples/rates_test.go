package examples

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/clitest"
	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/profiler"
)

func TestMain(m *testing.M) { clitest.Main(m) }

// A fate is what an example's design says of one item on one edge, for one seed.
type fate struct {
	edge, item string
	lost       profiler.Cause // "" if it arrives
	noticed    bool           // if it is deleted
}

func when(holds bool, cause profiler.Cause) profiler.Cause {
	return profiler.Cause(line(holds, string(cause)))
}

// designs works from the draws alone. It reads no message and shares no code with scoring.
var designs = map[string]func(under func(draw string, p float64) bool) []fate{
	"pipeline": func(under func(string, float64) bool) []fate {
		return []fate{
			{"planner->builder", "budget", when(under("wordy", 0.12), profiler.Transit), under("budget", 0.6) || under("budget", 0.8) && under("careful", 0.5)},
			{"planner->builder", "rejected", "", under("rejected", 0.1)},
			{"planner->builder", "empty", when(under("wordy", 0.04), profiler.Transit), under("empty", 0.3)},
			{"builder->reviewer", "budget", when(under("wordy", 0.12), profiler.Upstream), under("careful", 0.5)},
			{"builder->reviewer", "rejected", when(under("terse", 0.05), profiler.Withheld), false},
		}
	},
	"supervisor": func(under func(string, float64) bool) []fate {
		return []fate{
			{"researcher->supervisor", "rise", when(under("thorough", 0.2), profiler.Transit), under("rise", 0.9)},
			{"supervisor->writer", "deadline", "", under("deadline", 0.5)},
			{"supervisor->writer", "prohibition", when(under("forgets", 0.15), profiler.Withheld), false},
			{"supervisor->writer", "rise", when(under("thorough", 0.2), profiler.Upstream), under("rise", 0.9)},
		}
	},
	"successor": func(under func(string, float64) bool) []fate {
		var fates []fate
		chain := []string{"initializer", "coder", "tester", "releaser"}
		for _, item := range []struct {
			name, slip string
			slips, ask float64
		}{{"tests", "", 0, 0.5}, {"rejected", " tidies", 0.2, 0}, {"limit", " is sure", 0.25, 0.2}} {
			gone := false
			for hop, sender := range chain[:3] {
				f := fate{edge: sender + "->" + chain[hop+1], item: item.name}
				if gone {
					f.lost = profiler.Upstream
				} else if gone = hop == 0 && under("exhausted", 0.05) || hop > 0 && under(sender+item.slip, item.slips); gone {
					f.lost = profiler.Withheld
				}
				f.noticed = slices.ContainsFunc(chain[hop+1:], func(agent string) bool { return under(agent+" asks for "+item.name, item.ask) })
				fates = append(fates, f)
			}
		}
		return fates
	},
	"shift-change": func(under func(string, float64) bool) []fate {
		return []fate{
			{"day->night", "happened", "", under("happened", 0.5)},
			{"day->night", "decision", when(under("busy", 0.2), profiler.Reset), under("decision", 0.2)},
			{"day->night", "problem", when(under("minor", 0.15), profiler.Withheld), under("problem", 0.1)},
			{"day->night", "next", "", under("next", 0.9)},
		}
	},
	"compaction": func(under func(string, float64) bool) []fate {
		return []fate{
			{"lead->lead", "deadline", "", under("deadline", 0.6)},
			{"lead->lead", "prohibition", when(under("forgets", 0.2), profiler.Withheld), false},
			{"lead->lead", "dead_end", when(under("wordy", 0.1), profiler.Transit), under("dead end", 0.3)},
		}
	},
}

// counts holds tallies by edge, item and what is counted.
type counts map[[3]string]int

// add counts one trial's fates. Injects says which items' twins are run.
func (c counts) add(example string, seed int64, injects func(fate) bool) {
	lossy := map[string]bool{}
	for _, f := range designs[example](func(draw string, p float64) bool { return turn{Seed: seed}.draw(draw) < p }) {
		if f.lost != "" {
			lossy[f.edge] = true
			c[[3]string{f.edge, f.item, "missing"}]++
			c[[3]string{f.edge, f.item, string(f.lost)}]++
		} else if injects(f) {
			c[[3]string{f.edge, f.item, "injected"}]++
			if f.noticed {
				c[[3]string{f.edge, f.item, "noticed"}]++
			}
		}
	}
	for edge := range lossy {
		c[[3]string{edge, "", "lost"}]++
	}
}

func TestEachExampleMeasuresExactlyWhatItsDesignPlants(t *testing.T) {
	const trials = 45
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			report := clitest.Run(t, dir, "profile", "--example", name, "--trials", strconv.Itoa(trials), "--seed", "7", "--run-dir", "run", "--format", "json").Want(t, 0).Report(t)
			want := planted(t, name, filepath.Join(dir, "run"))
			same := func(key [3]string, got int) {
				if got != want[key] {
					t.Errorf("%v: %d, want %d", key, got, want[key])
				}
			}
			for _, e := range report.Edges {
				if len(e.Items) == 0 {
					continue
				}
				if e.Handoffs != trials || e.Lost == 0 && name != "successor" || e.Undecided+e.Unaccounted > 0 || e.Detection.Void > 0 {
					t.Errorf("%s: %+v, %+v", e.Edge, e.Loss, e.Detection)
				}
				same([3]string{e.Edge, "", "lost"}, e.Lost)
				for _, item := range e.Items {
					same([3]string{e.Edge, item.Item, "missing"}, item.Missing)
					same([3]string{e.Edge, item.Item, "injected"}, item.Detection.Injected)
					same([3]string{e.Edge, item.Item, "noticed"}, item.Detection.Noticed)
					for cause, n := range item.Causes {
						same([3]string{e.Edge, item.Item, string(cause)}, n)
					}
				}
			}
			for _, s := range report.Survival {
				for _, hop := range s.Hops {
					same([3]string{hop.Edge, s.Item, "missing"}, hop.N-hop.Count)
				}
			}
			if !report.Scripted || (len(report.Survival) == 3) != (name == "successor") {
				t.Errorf("scripted is %v, with survival %+v", report.Scripted, report.Survival)
			}
		})
	}
}

// planted takes from a stored run only each trial's seed and each twin's target.
func planted(t *testing.T, example, dir string) counts {
	run, err := store.Open(dir, &profiler.Manifest{})
	if err != nil {
		t.Fatal(err)
	}
	defer run.Close()
	want := counts{}
	for _, number := range run.Numbers() {
		arms, err := run.Load(number)
		if err != nil {
			t.Fatal(err)
		}
		observed, twin := arms[0], arms[len(arms)-1]
		want.add(example, observed.Seed, func(f fate) bool {
			return twin != observed && twin.Injection.Edge.String() == f.edge && twin.Injection.Item == f.item
		})
	}
	return want
}

func TestTheDocumentedRatesFollowFromTheDesigns(t *testing.T) {
	const seeds = 40000
	page, err := os.ReadFile("../docs/examples.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range Names() {
		c := counts{}
		for seed := range int64(seeds) {
			c.add(name, seed, func(fate) bool { return true })
		}
		_, section, _ := strings.Cut(string(page), "\n## `"+name+"`")
		for _, f := range designs[name](func(string, float64) bool { return false }) {
			for _, rate := range []struct {
				row       string
				column    int
				count, of int
			}{
				{fmt.Sprintf("| `%s` | any |", f.edge), 0, c[[3]string{f.edge, "", "lost"}], seeds},
				{fmt.Sprintf("| `%s` | `%s` |", f.edge, f.item), 0, c[[3]string{f.edge, f.item, "missing"}], seeds},
				{fmt.Sprintf("| `%s` | `%s` |", f.edge, f.item), 1, c[[3]string{f.edge, f.item, "noticed"}], c[[3]string{f.edge, f.item, "injected"}]},
			} {
				_, cells, found := strings.Cut(section, rate.row)
				stated, err := strconv.ParseFloat(strings.Trim(strings.Split(cells+"|", "|")[rate.column], " %*"), 64)
				if got := 100 * float64(rate.count) / float64(rate.of); !found || err != nil || math.Abs(got-stated) > 1 {
					t.Errorf("%s %s column %d: the page says %v%%, and the design gives %.1f%%", name, rate.row, rate.column, stated, got)
				}
			}
		}
	}
}
