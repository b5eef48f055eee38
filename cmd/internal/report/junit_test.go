package report

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/stats"
)

func readJUnit(t testing.TB, text string) junitSuite {
	t.Helper()
	var file struct {
		Suite junitSuite `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(text), &file); err != nil {
		t.Fatal(err)
	}
	return file.Suite
}

func TestJUnitIsGreenOnlyForAPass(t *testing.T) {
	gated := func(v profiler.Verdict) []profiler.EdgeReport {
		return []profiler.EdgeReport{{Edge: "a->b", Items: []profiler.ItemReport{{}}, Gate: &profiler.Gate{Verdict: v}}}
	}
	compared := func(v profiler.Verdict, edge string, interval *stats.Interval) profiler.Report {
		return profiler.Report{Verdict: v, Baseline: &profiler.Comparison{Verdict: v, Edges: []profiler.EdgeChange{{Change: profiler.Change{Verdict: edge, Interval: interval}}}}}
	}
	for _, c := range []struct {
		want   string
		report profiler.Report
	}{
		{"pass", profiler.Report{Verdict: profiler.Pass, Stopped: "decided", Edges: gated(profiler.Pass)}},
		{"failure", profiler.Report{Verdict: profiler.Fail, Edges: gated(profiler.Fail)}},
		{"error", profiler.Report{Verdict: profiler.Inconclusive, Edges: gated(profiler.Inconclusive)}},
		{"error", profiler.Report{Verdict: profiler.Unmeasured}},
		{"pass error", profiler.Report{Verdict: profiler.Unmeasured, Edges: gated(profiler.Pass)}},
		{"pass error", profiler.Report{Verdict: profiler.Inconclusive, Edges: gated(profiler.Pass)}},
		{"pass error", profiler.Report{Verdict: profiler.Pass, Stopped: "interrupted", Edges: gated(profiler.Pass)}},
		{"error", profiler.Report{Stopped: "limit"}},
		{"skipped", profiler.Report{Edges: []profiler.EdgeReport{{Items: []profiler.ItemReport{{}}}}}},
		{"pass", compared(profiler.Pass, "improved", &stats.Interval{})},
		{"failure", compared(profiler.Fail, regression, &stats.Interval{})},
		{"error", compared(profiler.Inconclusive, "inconclusive", &stats.Interval{})},
		{"error error", compared(profiler.Unmeasured, "not compared", nil)},
	} {
		text := render(t, "junit", Options{}, &c.report)
		suite := readJUnit(t, text)
		var results []string
		for _, test := range suite.Cases {
			results = append(results, []string{"pass", "skipped", "failure", "error"}[oneIf(test.Skipped != nil)+2*oneIf(test.Failure != nil)+3*oneIf(test.Error != nil)])
		}
		if got := strings.Join(results, " "); got != c.want || suite.Tests != len(results) || suite.Errors != strings.Count(got, "error") || suite.Failures != strings.Count(got, "failure") {
			t.Errorf("want %s:\n%s", c.want, text)
		}
	}
}
