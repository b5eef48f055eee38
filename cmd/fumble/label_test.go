package main

import (
	"bytes"
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/clitest"
)

// misjudged has a rule that misses the paraphrase: it reads 60% lost where 20% are.
var misjudged = map[string]string{
	"cases.csv": "note\nCap: $4200\nCap: $4200 é\nSpend 42 hundred\n=Spend 42 hundred\nBuild it\n",
	"team.sh":   `echo "$FUMBLE_CASE" | fumble tap --edge planner:builder`,
	"fumble.yaml": `version: 1
workflow: {command: sh team.sh, cases: cases.csv}
items:
  budget: {claim: The budget ceiling is $4200, match: [$4200]}
edges:
  planner->builder: {requires: [budget]}
`,
}

func TestLabelsCorrectTheRate(t *testing.T) {
	dir := clitest.Dir(t, misjudged)
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	clitest.Run(t, dir, "profile", "--trials", "20", "--no-inject", "--run-dir", "run").Want(t, 0)
	drawn := clitest.Run(t, dir, "label", "run").Want(t, 0, "fumble report --labels FILE run").Stdout
	rows, err := csv.NewReader(strings.NewReader(drawn)).ReadAll()
	if err != nil || len(rows) != 21 {
		t.Fatalf("%v\n%s", err, drawn)
	}
	if few := clitest.Run(t, dir, "label", "run", "--size", "5").Stdout; strings.Count(few, "\nh") != 5 {
		t.Errorf("--size 5 drew\n%s", few)
	}
	// sheet fills the rows in as a person would, and saves them as a European spreadsheet does.
	sheet := func(edit func(rows [][]string) [][]string) string {
		filled := [][]string{{"Labels"}, {"ID", "Lost", "received"}}
		for _, row := range rows[1:] {
			filled = append(filled, []string{row[0], map[bool]string{true: "no", false: " Yes"}[strings.Contains(row[3], "42")], row[3]})
		}
		out := bytes.NewBufferString("\ufeff")
		w := csv.NewWriter(out)
		w.Comma, w.UseCRLF = ';', true
		_ = w.WriteAll(edit(filled))
		return out.String()
	}
	same := func(rows [][]string) [][]string { return rows }
	set := func(column int, text string) func([][]string) [][]string {
		return func(rows [][]string) [][]string { rows[2][column] = text; return rows }
	}

	write("labels.csv", sheet(same))
	e := clitest.Edge(t, clitest.Run(t, dir, "report", "run", "--labels", "labels.csv", "--format", "json").Want(t, 0).Report(t), "planner->builder")
	if c := e.Corrected; *e.LossRate != 0.6 || c == nil || c.Labels != 20 || math.Abs(c.LossRate-0.2) > 1e-9 || c.Interval.Hi() > 0.6 {
		t.Errorf("raw %v, corrected %+v", *e.LossRate, c)
	}
	clitest.Run(t, dir, "label", "run", "-o", "labels.csv").Want(t, 2, "may hold labels")
	clitest.Run(t, dir, "report", "run", "--labels", "labels.csv", "-o", "./labels.csv").Want(t, 2, "would overwrite")

	write("other.yaml", strings.Replace(misjudged["fumble.yaml"], "ceiling", "floor", 1))
	clitest.Run(t, dir, "report", "run", "--labels", "labels.csv", "-c", "other.yaml").Want(t, 2, "another contract")
	clitest.Run(t, dir, "profile", "--trials", "2", "--no-inject", "--run-dir", "again").Want(t, 0)
	clitest.Run(t, dir, "report", "again", "--labels", "labels.csv").Want(t, 2, "labels.csv:3", "not in the run")

	for _, c := range []struct {
		text string
		code int
		want string
	}{
		{drawn, 2, "no labels yet"},
		{"a,b\n1,2\n", 2, "no column `id`"},
		{sheet(set(1, "perhaps")), 2, `labels.csv:3: ` + "`lost` is"},
		{sheet(set(0, "7")), 2, "not an id"},
		{sheet(set(1, "")), 0, "1 of 20 rows have no label"},
		{sheet(set(1, "unsure")), 0, "1 of 20 labels are unsure"},
		{sheet(func(r [][]string) [][]string { return append(r, r[2]) }), 0, "20 labels"},
		{sheet(func(r [][]string) [][]string { return append(r, []string{r[2][0], "?"}) }), 2, "another answer"},
		{sheet(func(r [][]string) [][]string {
			return slices.DeleteFunc(r, func(row []string) bool { return strings.Contains(row[len(row)-1], "Cap") })
		}), 0, "none of the 8 handoffs judged complete"},
	} {
		write("labels.csv", c.text)
		clitest.Run(t, dir, "report", "run", "--labels", "labels.csv").Want(t, c.code, c.want)
	}
}
