package report

import (
	"html"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

var (
	pageLink = regexp.MustCompile(`(?s)<a href="#([^"]*)"[^>]*>(.*?)</a>(?: <small>(.*?)</small>)?`)
	// notACount is a rate, an interval, a distance or an amount.
	notACount = regexp.MustCompile(`[\d.]*\d%|\d+\.\d+|\[.*?\]|\d+ (hop|more handoff)|\$\d+`)
	kOfN      = regexp.MustCompile(`(\d+)(?:/| of )(\d+)`)
	count     = regexp.MustCompile(`\b\d+\b`)
)

// checkFigures holds each linked figure's own words against the group that it opens. It returns the kinds that it could check.
func checkFigures(t *testing.T, page string) (kinds []string) {
	t.Helper()
	e := readEvidence(t, page)
	for _, link := range pageLink.FindAllStringSubmatch(page, -1) {
		address := html.UnescapeString(link[1])
		g, kind := e.Groups[address], strings.Split(address, "/")[0]
		for _, r := range g.Rows {
			if e.Exhibits[exhibitKey(g.Variant, r.IDs[0])] == nil {
				t.Errorf("%s has nothing to show for %q", address, r.Tag.Text)
			}
		}
		text, _, _ := strings.Cut(link[2], "</title>") // all of a plot's mark is in its title
		text = notACount.ReplaceAllString(html.UnescapeString(text+" "+link[3]), "")
		want := 0
		if both := kOfN.FindStringSubmatch(text); both != nil {
			// These shares open all that they are of, with each outcome in its row. So does a share of none.
			ofAll := slices.Contains([]string{injected, graded, guessed}, kind) || strings.Contains(address, "at+hop")
			want, _ = strconv.Atoi(both[1+oneIf(ofAll || both[1] == "0")])
		} else {
			for _, n := range count.FindAllString(strings.Split(text, ": ")[0], -1) {
				part, _ := strconv.Atoi(n)
				want += part
			}
		}
		if g.Count == 0 || want > 0 && g.Count != want {
			t.Errorf("%q opens %s, which has %d", link[2]+link[3], address, g.Count)
		} else if want > 0 {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func wantKinds(t *testing.T, checked []string, want string) {
	t.Helper()
	for kind := range strings.FieldsSeq(want) {
		if !slices.Contains(checked, kind) {
			t.Errorf("no figure opens %s", kind)
		}
	}
}

func TestEachFigureOpensWhatItCounts(t *testing.T) {
	r, trials := audited(t, twoItems+"  c->d: {requires: [beta]}\n", 70, []string{"a->b", "b->c", "a->b"}, func(trial, edge int) string { return mixed(trial+edge, 0) })
	page := render(t, "html", Options{}, r, trials...)
	wantKinds(t, checkFigures(t, page), "lost first-lost transit undecided not-reached")
	if !strings.Contains(page, "The evidence is a sample") || strings.Contains(render(t, "html", Options{}, r, trials[:5]...), "The evidence is a sample") {
		t.Error("the page must say that it samples when it does, and only then")
	}
}

// The gate is lost in 1 trial of 4 unless the message is typed, and the task needs it. Trial 7 fails before the edge.
var boarding = map[string]string{"team.sh": `[ $FUMBLE_TRIAL = 7 ] && exit 1
brief="Use gate 12. The meal is fish."
[ $((FUMBLE_TRIAL % 4)) = 0 ] && [ -z "$TYPED" ] && brief="The meal is fish."
got=$(echo "$brief" | fumble tap --edge desk:crew)
case $got$((FUMBLE_TRIAL % 3)) in *"gate 12"*) echo Boarded.;; *0) echo "Which gate?";; *) echo Waiting.;; esac`,
	"fumble.yaml": `workflow: {command: sh team.sh}
items: {gate: {match: [gate 12], noticed: Which gate}, meal: {match: [fish], noticed: Which meal}}
edges: {desk->crew: {requires: [gate, meal]}}
success: {command: grep -q Boarded}
variants: {today: {}, typed: {env: {TYPED: y}}}`}

func TestEachFigureOfARunOpensWhatItCounts(t *testing.T) {
	for flags, want := range map[string]string{
		"--example pipeline --guard": "lost upstream injected noticed invented silent caught silent-unguarded",
		"--example shift-change":     "reset",
		"--example successor":        "handoffs",
		"--config fumble.yaml":       "graded hurt hurt-unnoticed failed unaccounted",
	} {
		t.Run(flags, func(t *testing.T) {
			dir := clitest.Dir(t, boarding)
			result := clitest.Run(t, dir, strings.Fields("profile --trials 30 -o report.html "+flags)...)
			page, err := os.ReadFile(filepath.Join(dir, "report.html"))
			if err != nil {
				t.Fatal(err, result.Stderr)
			}
			wantKinds(t, checkFigures(t, string(page)), want)
			for key, e := range readEvidence(t, string(page)).Exhibits {
				if strings.Contains(string(e), `"text":"invented"`) && (!strings.Contains(string(e), `"mark":"invented"`) || strings.Contains(string(e), `"mark":"found"`)) {
					t.Errorf("%s does not mark its value as invented: %s", key, e)
				}
			}
			if isVaried := !strings.Contains(flags, "example"); isVaried && !strings.Contains(string(page), `href="#graded////typed"`) {
				t.Error("a variant's success does not open")
			}
		})
	}
}
