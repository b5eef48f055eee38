package readers

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/fumbleprof/fumble/internal/shared"
	"github.com/fumbleprof/fumble/profiler"
)

// manyRuns writes copies of a real run, each under its own trace id, up to size bytes.
func manyRuns(b *testing.B, size int) (path string, runs int) {
	data, err := os.ReadFile(shared.Path(b, "wire", "otlp", "agentspy-plain-otel.json"))
	if err != nil {
		b.Fatal(err)
	}
	line := strings.TrimSpace(string(data)) + "\n"
	id := traceIDField().FindStringSubmatch(line)[1]
	path = filepath.Join(b.TempDir(), "runs.jsonl")
	f, err := os.Create(path)
	for ; err == nil && runs*len(line) < size; runs++ {
		_, err = f.WriteString(strings.ReplaceAll(line, id, fmt.Sprintf("%032x", runs+1)))
	}
	if err != nil || f.Close() != nil {
		b.Fatal("cannot write the runs", err)
	}
	b.SetBytes(int64(runs * len(line)))
	return path, runs
}

func BenchmarkAudit(b *testing.B) {
	for _, megabytes := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			path, runs := manyRuns(b, megabytes*1e6)
			auditRuns(b, path, runs)
		})
	}
}

// BenchmarkDecode is the yardstick: the Collector's decoder, with nothing done to the spans.
func BenchmarkDecode(b *testing.B) {
	path, _ := manyRuns(b, 100e6)
	for b.Loop() {
		f, err := os.Open(path)
		lines := bufio.NewScanner(f)
		for lines.Buffer(nil, 1<<20); err == nil && lines.Scan(); {
			_, err = new(ptrace.JSONUnmarshaler).UnmarshalTraces(lines.Bytes())
		}
		if err != nil || f.Close() != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkAuditProse has runs that are nearly all text for the rules to read, and a loss in every tenth.
func BenchmarkAuditProse(b *testing.B) {
	notes, err := os.ReadFile(shared.Path(b, "traces", "handoff-notes", "HANDOFF.2026-05-11.md"))
	if err != nil {
		b.Fatal(err)
	}
	words, random := strings.Fields(string(notes)), rand.New(rand.NewPCG(1, 1))
	prose := func(n int) (text string) {
		for range n / 10 {
			text += strings.Join(words[random.IntN(len(words)-10):][:10], " ") + " "
		}
		return text
	}
	var file strings.Builder
	runs := 0
	for ; file.Len() < 10e6; runs++ {
		var spans []object
		for i, agent := range []string{"planner", "builder", "reviewer"} {
			items := "cron-job rows: []"
			if i == 0 || runs%10 > 0 {
				items += " $4,200"
			}
			spans = append(spans, otlpSpan(runs+1, i+1, 0, "chat", chat(agent, prose(400)+items, prose(50))))
		}
		file.WriteString(lines(export(spans...)))
	}
	b.SetBytes(int64(file.Len()))
	auditRuns(b, write(b, "runs.jsonl", file.String()), runs)
}

func auditRuns(b *testing.B, path string, runs int) {
	for b.Loop() {
		set, err := Open(b.Context(), []string{path}, Options{})
		if err != nil {
			b.Fatal(err)
		}
		r, err := profiler.Audit(b.Context(), set, profiler.Options{ConfigText: wireItems})
		if set.Close(); err != nil || r.Edges[0].Handoffs != runs {
			b.Fatal(r, err)
		}
	}
}
