package readers

import (
	"bufio"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/shared"
	"github.com/fumbleprof/fumble/profiler"
)

var (
	megabytes = flag.Int("megabytes", 20, "the size of each benchmark's file")
	keep      = flag.String("keep", "", "a folder in which to leave the files, to time the command on them")
)

// team is a run of three calls with that many words each, and a loss in every tenth.
func team(run int, prose func(words int) string, words int) object {
	var spans []object
	for i, agent := range []string{"planner", "builder", "reviewer"} {
		items := "cron-job rows: []"
		if i == 0 || run%10 > 0 {
			items += " $4,200"
		}
		spans = append(spans, otlpSpan(run, i+1, 0, "chat", chat(agent, prose(words)+items, prose(words/8))))
	}
	return export(spans...)
}

// BenchmarkAudit sets an audit with three rules against encoding/json's decoding of the same file. With -cpu 1, time is CPU.
func BenchmarkAudit(b *testing.B) {
	notes, errNotes := os.ReadFile(shared.Path(b, "traces", "handoff-notes", "HANDOFF.2026-05-11.md"))
	captured, err := os.ReadFile(shared.Path(b, "wire", "otlp", "agentspy-plain-otel.json"))
	if err != nil || errNotes != nil {
		b.Fatal(err, errNotes)
	}
	words, random := strings.Fields(string(notes)), rand.New(rand.NewPCG(1, 1))
	prose := func(n int) string {
		var text strings.Builder
		for range (n + 9) / 10 {
			text.WriteString(strings.Join(words[random.IntN(len(words)-10):][:10], " ") + " ")
		}
		return text.String()
	}
	id := traceIDField().FindSubmatch(captured)[1]
	copied := func(run int) string {
		return strings.ReplaceAll(strings.TrimSpace(string(captured)), string(id), fmt.Sprintf("%032x", run))
	}
	for _, shape := range []struct {
		name, open, between, end string
		run                      func(int) string
	}{
		{"copies", "", "\n", "", copied},
		{"array", "[", ",", "]", copied},
		{"prose", "", "\n", "", func(run int) string { return text(team(run, prose, 400)) }},
		{"tiny", "", "\n", "", func(run int) string { return text(team(run, prose, 8)) }},
	} {
		b.Run(shape.name, func(b *testing.B) {
			path := filepath.Join(cmp.Or(*keep, b.TempDir()), shape.name+".json")
			f, err := os.Create(path)
			runs, out := 0, bufio.NewWriter(f)
			for size, before := 0, shape.open; err == nil && size < *megabytes*1e6; before = shape.between {
				runs++
				n, _ := out.WriteString(before + shape.run(runs))
				size += n
			}
			if _, _ = out.WriteString(shape.end); err != nil || out.Flush() != nil || f.Close() != nil {
				b.Fatal("cannot write the runs", err)
			}
			b.Run("decode", func(b *testing.B) { decodeRuns(b, path, shape.open != "") })
			b.Run("audit", func(b *testing.B) { auditRuns(b, path, runs) })
		})
	}
}

func decodeRuns(b *testing.B, path string, inArray bool) {
	for b.Loop() {
		f, err := os.Open(path)
		decoder := json.NewDecoder(f)
		if inArray && err == nil {
			_, err = decoder.Token()
		}
		for err == nil && decoder.More() {
			err = decoder.Decode(new(any))
		}
		if err != nil || f.Close() != nil {
			b.Fatal(err)
		}
	}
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
