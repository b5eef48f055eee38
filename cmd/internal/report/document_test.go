package report

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// change alters each value under v in turn, calls check, and puts it back.
func change(v reflect.Value, path string, check func(path string)) {
	set := func(to any) {
		was := reflect.ValueOf(v.Interface())
		v.Set(reflect.ValueOf(to).Convert(v.Type()))
		check(path)
		v.Set(was)
	}
	switch v.Kind() {
	case reflect.Pointer:
		change(v.Elem(), path, check)
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Name != "Runs" {
				change(value, path+"."+field.Name, check)
			}
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			change(v.Index(i), path, check)
		}
	case reflect.Map:
		set(reflect.Zero(v.Type()).Interface())
	case reflect.Int:
		set(v.Int() + 1)
	case reflect.Float64:
		set(v.Float() * 0.9)
	case reflect.Bool:
		set(!v.Bool())
	case reflect.String:
		set("case")
	default:
		check(path + ", which the fixture lacks,")
	}
}

func TestEveryFieldOfAReportIsShown(t *testing.T) {
	// These repeat what is shown, or are a second interval for a minor figure.
	implied := regexp.MustCompile(`^(\.Baseline)?\.(Format|Version)$|^\.Edges\.(From|To|Late|NotCarried|UnaccountedReasons|Loss\.Undecided)$|\.Bootstrap$|\.Items\.(Claim|ClopperPearson|FirstLost)$|` +
		`\.Own\.|^\.Edges\.Causes$|\.UnknownCause$|\.(FirstLost|PerTrial|Cases\.Loss)\.(Undecided|EffectiveN)$|\.FirstLost\.Wilson$|\.PerTrial\.ClopperPearson$|\.Items\.Detection\.(Fault|Void|Outcomes|False|Controls|Net|Undecided|NoticedBy|NoticedAfter|Travelled)|` +
		`\.Harm\.Shown$|\.SuccessWhen\w+\.Undecided|^\.Success\.UndecidedReasons$|^\.Cost\.PerTrial$|\.Items\.(Loss|Detection)\.Verdict$`)
	r := fullReport(t, "name")
	for _, format := range []string{"table", "markdown"} {
		before := render(t, format, Options{File: true, Verbose: true}, r)
		change(reflect.ValueOf(r), "", func(path string) {
			if !implied.MatchString(path) && render(t, format, Options{File: true, Verbose: true}, r) == before {
				t.Errorf("%s does not show %s", format, path)
			}
		})
	}
}

func TestNoDataIsNeverZero(t *testing.T) {
	zero := regexp.MustCompile(`\b0\.0%`)
	for name, edges := range map[string][]string{"undecided": {"a->b"}, "never seen": {"c->d"}, "no handoffs": nil} {
		r, trials := audited(t, twoItems, 5, edges, func(int, int) string { return "cut" })
		for _, format := range []string{"table", "markdown", "junit", "html"} {
			if text := render(t, format, Options{}, r, trials...); zero.MatchString(text) || !strings.Contains(text, "Not measured") || !strings.Contains(text, noData) {
				t.Errorf("%s, as %s:\n%s", name, format, text)
			}
		}
		if row := readCSV(t, render(t, "csv", Options{}, r))[0]; row["loss_rate"]+row["wilson_hi"]+row["noticed"]+row["own_rate"] != "" {
			t.Errorf("%s: %v", name, row)
		}
	}
}

func TestEdgesWithoutContractsAreCounted(t *testing.T) {
	r, _ := audited(t, "version: 1\n", 4, []string{"a->b", "b->c"}, mixed)
	text := render(t, "table", Options{}, r)
	if !regexp.MustCompile(`b->c +4 +no contract`).MatchString(text) || strings.Contains(text, "%") || !strings.Contains(text, "--config") {
		t.Error(text)
	}
}

func TestTheTerminalFits(t *testing.T) {
	colors := regexp.MustCompile("\x1b\\[\\d+m")
	rapid.Check(t, func(rt *rapid.T) {
		name := rapid.StringOfN(rapid.RuneFrom([]rune("aaaaaW_ 預💸\n\t\x1b")), 1, 1, -1).Draw(rt, "first") +
			strings.Repeat(rapid.SampledFrom([]string{"a", "word ", "預", "❤️", "\x1b"}).Draw(rt, "unit"), rapid.IntRange(0, 130).Draw(rt, "times"))
		draw := func(color bool) string {
			return render(t, "table", Options{File: true, Color: color}, fullReport(t, name)) + strings.Join(Show(lostTrial(1, name, name), Pick{Color: color}), "")
		}
		plain := draw(false)
		for line := range strings.Lines(plain) {
			if width(strings.TrimSuffix(line, "\n")) > columns {
				rt.Fatalf("%d columns: %s", width(line), line)
			}
		}
		if colored := draw(true); colored == plain || strings.Join(strings.Fields(colors.ReplaceAllString(colored, "")), " ") != strings.Join(strings.Fields(plain), " ") {
			rt.Fatalf("colour is absent, or changes the words:\n%s\n%s", plain, colored)
		}
	})
}

func TestALongNameStaysWhole(t *testing.T) {
	name := strings.Repeat("long_name_", 8)
	if text := render(t, "table", Options{}, fullReport(t, name)); !strings.Contains(text, "\n"+name+"->b\n ") || !strings.Contains(text, "[7.0, 26.0]  [6.0, 27.0]") {
		t.Error(text)
	}
}

func TestSmallRatesAreNotRoundedAway(t *testing.T) {
	for rate, want := range map[float64]string{0: "0.0%", -1e-17: "0.0%", 0.0001: "0.01%", -0.0001: "-0.01%", 0.9999: "99.99%", 1: "100.0%", 0.125: "12.5%"} {
		if got := Percent(rate); got != want {
			t.Error(fmt.Sprint(rate), "is written", got)
		}
	}
}
