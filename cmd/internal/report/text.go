package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/stats"
)

// noData stands for a rate that the record cannot give.
const noData = "no data"

// shortened cuts text to a width, and says so.
func shortened(text string, room int) string {
	used := 0
	for i, r := range text {
		if used += max(1, width(string(r))); used >= room && i+utf8.RuneLen(r) < len(text) {
			return text[:i] + "…"
		}
	}
	return text
}

// Percent writes a rate to one decimal, with more where that would round it to 0 or 100.
func Percent(rate float64) string { return number(rate) + "%" }

func number(rate float64) string {
	digits := 1
	for near := min(math.Abs(rate), 1-math.Abs(rate)); near > 1e-12 && near < 0.0005 && digits < 7; near *= 10 {
		digits++
	}
	if math.Abs(rate) <= 1e-12 {
		rate = 0 // and not -0.0
	}
	return strconv.FormatFloat(100*rate, 'f', digits, 64)
}

// level writes a threshold or a confidence as it was given: 5%, 99.9%.
func level(rate float64) string { return fmt.Sprintf("%.6g%%", 100*rate) }

// rateRange writes a rate, or its range where doubt gives it one.
func rateRange(least, most *float64) string {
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

func byCount[K cmp.Ordered](counts map[K]int) []K {
	return slices.SortedFunc(maps.Keys(counts), func(a, b K) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}

func fraction(k, n int) string { return fmt.Sprintf("%d/%d", k, n) }

// ratio returns nil if n is zero.
func ratio(k, n int) *float64 {
	if n == 0 {
		return nil
	}
	return new(float64(k) / float64(n))
}

func orZero(rate *float64) float64 { return *cmp.Or(rate, new(0.0)) }

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// plural writes "1 trial" or "2 trials".
func plural(n int, noun string) string {
	return fmt.Sprint(n, " ", noun, strings.Repeat("s", oneIf(n != 1)))
}

// counted writes "3 failed", and nothing for none.
func counted(n int, what string) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n, " ", what)
}

// list joins the parts that are not empty.
func list(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), ", ")
}

// aside puts text in brackets, if there is any.
func aside(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}
