package report

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/fumbleprof/fumble/stats"
)

// noData stands for a rate that the record cannot give.
const noData = "no data"

// Plain spells out control characters, so that a workflow's text cannot drive a terminal.
func Plain(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Percent writes a rate to one decimal, with more where that would round it to 0 or 100.
func Percent(rate float64) string { return number(rate) + "%" }

func number(rate float64) string {
	digits := 1
	for near := min(rate, 1-rate); near > 0 && near < 0.0005 && digits < 7; near *= 10 {
		digits++
	}
	return strconv.FormatFloat(100*rate, 'f', digits, 64)
}

// Rate writes a rate, or its range where doubt gives it one.
func Rate(least, most *float64) string {
	switch {
	case least == nil:
		return noData
	case most != nil && *most != *least:
		return number(*least) + "–" + Percent(*most)
	}
	return Percent(*least)
}

// Interval writes an interval in percent.
func Interval(i *stats.Interval) string {
	if i == nil {
		return ""
	}
	return "[" + number(i.Lo()) + ", " + number(i.Hi()) + "]"
}

// Counts writes "transit 41, withheld 3", the largest first.
func Counts[K cmp.Ordered](counts map[K]int) string {
	var parts []string
	for _, key := range byCount(counts) {
		parts = append(parts, fmt.Sprintf("%v %d", key, counts[key]))
	}
	return strings.Join(parts, ", ")
}

func byCount[K cmp.Ordered](counts map[K]int) []K {
	return slices.SortedFunc(maps.Keys(counts), func(a, b K) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}

// Grid lays out rows under a header, without borders.
func Grid(header []string, rows [][]string) string {
	var out bytes.Buffer
	table := tablewriter.NewTable(&out,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders: tw.BorderNone, Symbols: tw.NewSymbols(tw.StyleNone),
			Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.LinesNone},
		})),
		tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithHeaderAlignment(tw.AlignLeft),
		tablewriter.WithPadding(tw.Padding{Right: "  ", Overwrite: true}))
	table.Header(header)
	for _, row := range rows {
		for i := range row {
			row[i] = Plain(row[i])
		}
		_ = table.Append(row) // it writes to memory
	}
	_ = table.Render()
	var trimmed strings.Builder
	for line := range strings.Lines(out.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}
