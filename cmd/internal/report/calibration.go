package report

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/fumbleprof/fumble/cmd/internal/calibrate"
)

// CalibrationTable writes a judge's figures for a terminal.
func CalibrationTable(w io.Writer, r *calibrate.Report) error {
	var out strings.Builder
	fmt.Fprintf(&out, "Intervals: %.4g%% Clopper-Pearson. An undecided row counts as neither right nor wrong.\n",
		100*r.Confidence)
	for _, result := range r.Results() {
		var rows [][]string
		for _, f := range append([]calibrate.Figures{result.Figures}, result.Kinds...) {
			rates, intervals := []string{cmp.Or(f.Kind, "all")}, []string{""}
			for _, s := range shares(f) {
				rate, interval := "-", ""
				if s.N > 0 {
					rate, interval = fmt.Sprintf("%d/%d %s", s.K, s.N, Percent(*s.Rate)), Interval(s.Interval)
				}
				rates, intervals = append(rates, rate), append(intervals, interval)
			}
			rows = append(rows, rates, intervals)
		}
		fmt.Fprintf(&out, "\n%d %s rows, judged by %s\n", result.Undecided.N, result.Task, Line(result.Judge))
		out.WriteString(Grid(append([]string{"kind"}, shareNames...), rows))
	}
	var rows [][]string
	for _, loss := range r.FalseLoss {
		rows = append(rows, []string{cmp.Or(loss.Edge, "any"), strconv.Itoa(loss.Items),
			Percent(loss.Rate), Interval(&loss.Interval), Percent(loss.RateMax)})
	}
	if rows != nil {
		out.WriteString("\nWhat an edge that loses nothing would read, on messages like these\n")
		out.WriteString(Grid([]string{"edge", "items with no rule", "false loss", "interval", "with undecided"}, rows))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

var shareNames = []string{"sensitivity", "specificity", "true called false", "false called true", "undecided"}

func shares(f calibrate.Figures) []calibrate.Share {
	return []calibrate.Share{f.Sensitivity, f.Specificity, f.TrueCalledFalse, f.FalseCalledTrue, f.Undecided}
}

// CalibrationCSV writes a row for each figure.
func CalibrationCSV(w io.Writer, r *calibrate.Report) error {
	number := func(x float64) string { return strconv.FormatFloat(x, 'g', 6, 64) }
	records := [][]string{strings.Split("task,judge,kind,edge,judged_items,figure,k,n,rate,lo,hi,confidence", ",")}
	for _, result := range r.Results() {
		for _, f := range append([]calibrate.Figures{result.Figures}, result.Kinds...) {
			for i, s := range shares(f) {
				var rate, lo, hi string
				if s.N > 0 {
					rate, lo, hi = number(*s.Rate), number(s.Interval.Lo()), number(s.Interval.Hi())
				}
				records = append(records, []string{
					string(result.Task), Cell(result.Judge), Cell(f.Kind), "", "", strings.ReplaceAll(shareNames[i], " ", "_"),
					strconv.Itoa(s.K), strconv.Itoa(s.N), rate, lo, hi, number(r.Confidence),
				})
			}
		}
	}
	for _, loss := range r.FalseLoss {
		add := func(figure string, rate float64, lo, hi string) {
			records = append(records, []string{
				string(calibrate.Handoff), Cell(r.Handoff.Judge), "", Cell(loss.Edge), strconv.Itoa(loss.Items), figure,
				"", "", number(rate), lo, hi, number(r.Confidence),
			})
		}
		add("false_loss", loss.Rate, number(loss.Interval.Lo()), number(loss.Interval.Hi()))
		add("false_loss_max", loss.RateMax, "", "")
	}
	return csv.NewWriter(w).WriteAll(records)
}
