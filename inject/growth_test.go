package inject

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// shapes make a message from an opening, a unit that is repeated with its number, and a closing.
var shapes = map[string][3]string{
	"log":       {"", "10:00:00 worker %d took the job and will probably keep to 100 calls if it can\n", ""},
	"wrapped":   {"", "and then worker %d took the job and will probably keep to 100 calls if it can\n", ""},
	"sentences": {"", "Worker %d gets 100 calls (unverified). It rests. ", ""},
	"clauses":   {"Go", ", worker %d maybe gets 100 calls, it rests", "."},
	"list":      {"# Assumptions\n", "1. Worker %d gets 100 calls\n   - It rests\n", ""},
	"table":     {"| a | b |\n|---|---|\n", "| %d | maybe 100 calls |\n", ""},
	"xml":       {"<a>", "<b n='%d'>maybe 100 calls</b><c>rest</c>", "</a>"},
	"yaml":      {"", "- limit: maybe 100 calls\n  worker: %d\n", ""},
	"code":      {"```\nrun \\\n", "  --limit%d 'maybe 100 calls' \\\n  -v \\\n", "  -q\n```"},
	"object":    {`{"assumed":true`, `,"k%d":"100 calls"`, "}"},
	"strings":   {`["go"`, `,"Worker %d maybe gets 100 calls.\nSkip the cron-job plan."`, "]"},
	"unclosed":  {"", "( [ <a> \"w%d maybe 100 calls ", ""},
}

func shaped(shape [3]string, copies int) string {
	var s strings.Builder
	for i := range copies {
		fmt.Fprintf(&s, shape[1], i)
	}
	return shape[0] + s.String() + shape[2]
}

// damageTwice applies a fault to a message, and then to a copy that is folded into other text.
func damageTwice(t testing.TB, fault Fault, message string) {
	w := newTeam(t, Downstream)
	w.Fault, w.Item = fault, limit
	w.reads("builder", "planner", user(message))
	w.reads("builder", "", user("Earlier:\n"+message))
}

// Allocation stands in for time, which a test cannot measure steadily. BenchmarkFaults measures that.
func TestWorkGrowsWithTheMessage(t *testing.T) {
	allocated := func(fault Fault, message string) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		damageTwice(t, fault, message)
		runtime.ReadMemStats(&after)
		return after.Mallocs - before.Mallocs
	}
	for name, shape := range shapes {
		for _, fault := range Faults() {
			if small, large := allocated(fault, shaped(shape, 8)), allocated(fault, shaped(shape, 80)); large > 15*small {
				t.Errorf("%s in %s: %d allocations, and %d for ten times the copies", fault.Name(), name, small, large)
			}
		}
	}
}

func BenchmarkFaults(b *testing.B) {
	for name, shape := range shapes {
		for _, fault := range Faults() {
			for _, copies := range []int{100, 1000} {
				b.Run(fmt.Sprint(name, "/", fault.Name(), "/", copies), func(b *testing.B) {
					message := shaped(shape, copies)
					for b.Loop() {
						damageTwice(b, fault, message)
					}
				})
			}
		}
	}
}
