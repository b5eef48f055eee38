package contract

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

const budget = "The budget ceiling is $4,200"

// readers are the ways in which a message is read.
var readers = map[string]func(context.Context, []traces.Message){
	"match":    finder(phrases("$4,200", "budget")),
	"pattern":  finder(Item{Pattern: `budget\W+\d`}),
	"path":     finder(Item{Path: "$..budget"}),
	"claim":    finder(Item{Claim: budget}),
	"assumed":  finder(Item{Match: []string{"budget"}, Assumed: true}),
	"noticed":  func(ctx context.Context, m []traces.Message) { Detector{}.Noticed(ctx, Item{Claim: budget}, m, false) },
	"invented": func(ctx context.Context, m []traces.Message) { Detector{}.Invented(ctx, Item{Claim: budget}, m) },
}

func finder(item Item) func(context.Context, []traces.Message) {
	return func(ctx context.Context, m []traces.Message) { Rules{}.Find(ctx, item, m) }
}

func TestALongHistoryIsReadOnce(t *testing.T) {
	var history []traces.Message
	for i := range 5000 {
		history = append(history, said(fmt.Sprintf("Read part %d. Is it done?", i))...)
	}
	for name, read := range readers {
		ctx := text.WithCache(t.Context())
		read(ctx, history)
		if again := testing.AllocsPerRun(1, func() { read(ctx, history) }); again > 100 {
			t.Errorf("%s: %.0f allocations for a history that was read before", name, again)
		}
	}
}

// BenchmarkMessageSize shows whether cost keeps in step with size: compare each pair's ns/op.
func BenchmarkMessageSize(b *testing.B) {
	shapes := map[string][3]string{ // the start, the piece that repeats, and the end
		"sentences": {"", "The budget for step # is $#. ", ""},
		"clauses":   {"", "the budget ceiling for step # is missing, ", "?"},
		"words":     {"", "need budget ceiling $# word# ", ""},
		"asks":      {"What is ", "the budget date how much item# ", "?"},
		"lines":     {"", "- budget #: what is it?\n", ""},
		"records":   {"[", `{"id": #, "budget": "$4,200", "note": "a \"b\""},`, "0]"},
		"members":   {"{", `"key#": {"budget": #}, "budget#": 4200,`, `"z": 0}`},
		"cut":       {"", `{"budget": [#, "a`, ""},
		"numbers":   {"budget ", "#,4200,", ""},
		"spaced":    {"budget ", "# 420 ", ""},
		"dots":      {"budget ", "#.", ""},
		"table":     {"id,budget\n", "#,4200\n", ""},
		"colours":   {"", "\x1b[31mbudget\x1b[0m &amp; #\n", ""},
		"japanese":  {"", "予算は#万５０００円です。", ""},
		"brackets":  {"", "[[[[#", ""},
	}
	for _, shape := range slices.Sorted(maps.Keys(shapes)) {
		for _, reader := range slices.Sorted(maps.Keys(readers)) {
			for _, size := range []int{50_000, 500_000} {
				s := []byte(shapes[shape][0])
				for i := 0; len(s) < size; i++ {
					s = append(s, strings.ReplaceAll(shapes[shape][1], "#", fmt.Sprint(i))...)
				}
				messages := said(string(s) + shapes[shape][2])
				b.Run(fmt.Sprintf("%s/%s/%d", shape, reader, size), func(b *testing.B) {
					for b.Loop() {
						readers[reader](text.WithCache(b.Context()), messages)
					}
				})
			}
		}
	}
}
