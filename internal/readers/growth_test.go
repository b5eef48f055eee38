package readers

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// allocated stands for work, since a timed test would depend on the machine.
func allocated(t *testing.T, content string) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	set, err := Open(t.Context(), []string{"-"}, Options{Stdin: strings.NewReader(content)})
	if err != nil {
		t.Fatal(err)
	}
	set.Close()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

func TestReadingGrowsInLineWithTheInput(t *testing.T) {
	small(t, 128<<10)
	recording := func(n int) string { return strings.Repeat("UklGRiQA", n*25_000) }
	many := func(n int, one func(i int) string) string {
		var all strings.Builder
		for i := range n {
			all.WriteString(one(i))
		}
		return all.String()
	}
	run := func(i int) string { return text(export(brief(i+1, "Go.")...)) }
	for name, input := range map[string]func(n int) string{
		"one value in a span": func(n int) string { return text(export(pipeline(1, object{"audio": recording(n)})...)) },
		"one value in a row":  func(n int) string { return "from,to,message,audio\r\na,b,Go.," + recording(n) },
		"many members": func(n int) string {
			return `{` + many(n*10_000, func(i int) string { return fmt.Sprintf(`"key %d":"a value",`, i) }) + `"from":"a","text":"Go."}`
		},
		"a long value before many spans": func(n int) string {
			spans := many(n*200, func(i int) string { return text(otlpSpan(i+1, 1, 0, "chat", chat("a", "Go.", "Done."))) + "," })
			return `{"audio":"` + recording(n) + `","spans":[` + strings.TrimSuffix(spans, ",") + `]}`
		},
		"no line ends": func(n int) string { return many(n*100, run) },
		"documents that are all cut off": func(n int) string {
			return many(n*30, func(i int) string { return indented(export(brief(i+1, "Go.")...))[:2500] + "\n" })
		},
	} {
		if ratio := allocated(t, input(10)) / allocated(t, input(1)); ratio > 15 {
			t.Errorf("%s: ten times the input took %.0f times the work", name, ratio)
		}
	}
}
