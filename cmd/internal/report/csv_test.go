package report

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/shared"
	"github.com/fumbleprof/fumble/profiler"
)

func readCSV(t testing.TB, text string) (rows []map[string]string) {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\ufeff"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, cell := range record {
			row[records[0][i]] = cell
		}
		if rows = append(rows, row); len(row) != len(record) {
			t.Fatalf("a column is repeated in %q", records[0])
		}
	}
	return rows
}

// manual returns what docs/reports.md has under a heading.
func manual(t *testing.T, heading string) string {
	text, err := os.ReadFile(filepath.Join(shared.Root(t), "docs", "reports.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(strings.ReplaceAll(string(text), "\r", ""), "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n##")
	return section
}

func TestTheManualListsEachColumn(t *testing.T) {
	var comparison strings.Builder
	_ = writeComparisonCSV(&comparison, &profiler.Comparison{}, Options{})
	headers := map[string]string{"`compare`": comparison.String()}
	for _, grain := range Grains {
		headers["`--rows "+grain+"`"] = render(t, "csv", Options{Rows: grain}, &profiler.Report{})
	}
	for heading, header := range headers {
		var listed []string
		for _, cell := range regexp.MustCompile("(?m)^\\| (`.*?) \\|").FindAllStringSubmatch(manual(t, heading), -1) {
			listed = append(listed, strings.NewReplacer("`", "", " ", "").Replace(cell[1]))
		}
		if got := strings.Join(listed, ",") + "\n"; got != header {
			t.Errorf("docs/reports.md, %s:\nlists %swant  %s", heading, got, header)
		}
	}
}

func TestTheManualListsEachFieldAndKind(t *testing.T) {
	section := manual(t, "JSON")
	var walk func(reflect.Type)
	walk = func(of reflect.Type) {
		if of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
			walk(of.Elem())
		} else if of.Kind() == reflect.Struct && of != reflect.TypeFor[profiler.Manifest]() {
			for field := range of.Fields() {
				if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" && !strings.Contains(section, "`"+name+"`") {
					t.Errorf("docs/reports.md lacks the JSON field %s of %s", name, of)
				}
				if field.IsExported() {
					walk(field.Type)
				}
			}
		}
	}
	walk(reflect.TypeFor[profiler.Report]())
	for _, kind := range Kinds() {
		if !strings.Contains(manual(t, "Evidence in the terminal"), "`"+kind+"`") {
			t.Errorf("docs/reports.md lacks --kind %s", kind)
		}
	}
}

func TestTheGrainsAddUp(t *testing.T) {
	r, trials := audited(t, twoItems, 70, []string{"a->b", "b->c"}, mixed)
	slices.Reverse(trials)
	rows := map[string][]map[string]string{}
	for _, grain := range Grains {
		rows[grain] = readCSV(t, render(t, "csv", Options{Rows: grain}, r, trials...))
	}
	for _, c := range []struct {
		grain, column, value string // with no value, the column is summed
		want                 int
	}{
		{"edges", "lost", "", 30}, {"trials", "lost", "", 30}, {"handoffs", "verdict", "missing", 30},
		{"edges", "undecided", "", 10}, {"trials", "undecided", "", 10}, {"handoffs", "verdict", "undecided", 10},
		{"edges", "cause_transit", "", 40}, {"items", "missing", "", 40}, {"handoffs", "cause_transit", "", 40},
		{"edges", "handoffs", "", 140}, {"trials", "handoffs", "", 140}, {"handoffs", "item_alpha", "missing", 20},
	} {
		total := 0
		for _, row := range rows[c.grain] {
			n, _ := strconv.Atoi(row[c.column])
			total += n + oneIf(c.value != "" && row[c.column] == c.value)
		}
		if total != c.want {
			t.Errorf("%+v: got %d", c, total)
		}
	}
	if first, free := rows["trials"][0], rows["edges"][1]; first["trial"] != "1" || free["edge"] != "b->c" || free["lost"] != "" {
		t.Errorf("rows are out of order, or an edge without a contract has a count: %v, %v", first, free)
	}
}

func TestOnlyAFileThatNeedsItGetsAByteOrderMark(t *testing.T) {
	has := func(name string, file bool) bool {
		return strings.HasPrefix(render(t, "csv", Options{File: file}, fullReport(t, name)), "\ufeff")
	}
	if !has("é", true) || has("é", false) || has("e", true) {
		t.Error(has("é", true), has("é", false), has("e", true))
	}
}
