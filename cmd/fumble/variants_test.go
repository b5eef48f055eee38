package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/cmd/internal/sizing"
	"github.com/fumbleprof/fumble/internal/clitest"
	"github.com/fumbleprof/fumble/profiler"
)

// The gate is lost in 1 trial of 4, and the task needs it. The meal is of no matter. The crew asks for the gate in 1 trial of 3.
const boarding = `brief="Use gate 12. The meal is fish."
[ $((FUMBLE_TRIAL % 4)) = 0 ] && [ -z "$TYPED" ] && brief="The meal is fish."
got=$(echo "$brief" | fumble tap --edge desk:crew)
case $got$((FUMBLE_TRIAL % 3)) in *"gate 12"*|*"gate is 12"*) echo "Boarded at gate 12.";; *0) echo "Which gate?";; *) echo Waiting.;; esac`

func boardingTeam(t *testing.T, more string) string {
	return clitest.Dir(t, map[string]string{"team.sh": boarding, "cases.csv": "id,airport\none,OSL\ntwo,=LHR\n", "fumble.yaml": `
workflow: {command: sh team.sh, cases: cases.csv, timeout: 20s}
items:
  gate: {claim: The gate is 12, match: [gate 12, gate is 12], noticed: Which gate}
  meal: {match: [fish], noticed: Which meal}
edges: {desk->crew: {requires: [gate, meal]}}
` + more})
}

const boardingVariants = `success: {command: grep -q Boarded}
variants: {today: {}, typed: {env: {TYPED: y}}, ideal: {restore: [desk->crew]}, same: {command: [sh, team.sh]}}`

func TestPlantedHarmAndRepairsAreCountedExactly(t *testing.T) {
	t.Parallel()
	dir := boardingTeam(t, boardingVariants)
	clitest.Run(t, dir, "profile", "--trials", "48", "--run-dir", "r", "-o", "r.html", "-o", "r.xml", "-o", "r.md").Want(t, 0,
		"Losing gate on desk->crew costs 100.0 points", "typed changes success by +25.0", "With nothing lost, ideal", "variant same changed nothing")
	r := clitest.Run(t, dir, "report", "r", "--format", "json").Want(t, 0).Report(t)
	e := r.Edges[0]
	if gate, meal := e.Items[0].Harm, e.Items[1].Harm; gate.Pairs != 24 || gate.Hurt != 24 || gate.Unnoticed != 16 || meal.Pairs != 24 || meal.Hurt+meal.Helped != 0 {
		t.Errorf("%+v, %+v", gate, meal)
	}
	if r.Success.Count != 36 || e.SuccessWhenLost.N != 12 || e.SuccessWhenLost.Count != 0 || e.SuccessWhenWhole.Count != 36 {
		t.Errorf("%+v, %+v", r.Success, e.SuccessWhenLost)
	}
	for _, v := range r.Variants[1:3] {
		if v.Success.Count != 48 || v.Edges[0].Lost != 0 || v.Edges[0].Harm.Hurt != 24 || *v.Against.Success.Difference != 0.25 {
			t.Errorf("%+v", v)
		}
	}
	if page, _ := os.ReadFile(filepath.Join(dir, "r.html")); !strings.Contains(string(page), "Change by variant") {
		t.Error("the page has no plot of the variants")
	}
	clitest.Run(t, dir, "show", "r", "--kind", "hurt", "--variant", "ideal", "-n", "1").Want(t, 0, "variant ideal", "not done")
	clitest.Run(t, dir, "report", "r", "--max-loss", "10%", "--format", "junit").Want(t, 1, `name="typed, desk-&gt;crew"`)
	clitest.Run(t, dir, "report", "r", "--max-loss", "10%", "--variant", "typed").Want(t, 0)
	recomputeFromRows(t, dir, r)

	var p sizing.Plan
	_ = json.Unmarshal([]byte(clitest.Run(t, dir, "plan", "r", "--difference", "20%", "--format", "json").Want(t, 0).Stdout), &p)
	if p.Trials < 50 || p.Trials > 90 || p.Needs[0].Expected != 0.25 {
		t.Errorf("%+v", p)
	}
}

func recomputeFromRows(t *testing.T, dir string, r *profiler.Report) {
	read := func(grain string) (rows []map[string]string) {
		all, err := csv.NewReader(strings.NewReader(clitest.Run(t, dir, "report", "r", "--format", "csv", "--rows", grain).Stdout)).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		for _, cells := range all[1:] {
			rows = append(rows, map[string]string{})
			for i, name := range all[0] {
				rows[len(rows)-1][name] = cells[i]
			}
		}
		return rows
	}
	counts := map[string]float64{}
	for _, row := range read("arms") {
		for _, key := range []string{"", " " + row["success"], " " + row["outcome"] + "!"} {
			counts[row["variant"]+" "+row["arm"]+key]++
		}
		if row["run"] != "r" || row["case_airport"] != "OSL" && row["case_airport"] != "'=LHR" {
			t.Fatal(row)
		}
	}
	for _, row := range read("handoffs") {
		counts[row["variant"]+" "+row["verdict"]]++
		counts[row["variant"]+" "+row["cause_of_gate"]+" "+row["noticed_gate"]]++
	}
	for _, v := range r.Variants {
		of, e := func(key string) float64 { return counts[v.Variant+" "+key] }, v.Edges[0]
		for name, pair := range map[string][2]float64{
			"success": {of("observed yes") / of("observed"), *v.Success.Rate}, "loss": {of("missing") / of("observed"), *e.LossRate},
			"detection": {of("injected noticed!") / of("injected"), *e.Detection.Share}, "unnoticed": {of("unknown false"), float64(e.Unnoticed)},
			"harm": {(of("observed yes") - of("injected yes")) / of("injected"), *e.Harm.Difference},
		} {
			if math.Abs(pair[0]-pair[1]) > 1e-9 {
				t.Errorf("%s: %s is %v from the rows, and %v in the report", v.Variant, name, pair[0], pair[1])
			}
		}
	}
}

func TestVariantsResumeAndMergeFromShards(t *testing.T) {
	t.Parallel()
	dir := boardingTeam(t, boardingVariants)
	figures := func(args ...string) string {
		data, _ := json.Marshal(clitest.Run(t, dir, append(args, "--format", "json")...).Want(t, 0).Report(t).Variants)
		return string(data)
	}
	want := figures("profile", "--trials", "8", "--run-dir", "whole")
	for _, shard := range []string{"1", "2"} {
		figures("profile", "--trials", "8", "--run-dir", "shards/"+shard, "--shard", shard+"/2")
	}
	if got := figures("report", "shards"); got != want {
		t.Errorf("merged:\n%s\nwant\n%s", got, want)
	}
	path := filepath.Join(dir, "whole", "trials.jsonl")
	data, _ := os.ReadFile(path)
	if err := os.WriteFile(path, data[:len(data)/2], 0o600); err != nil {
		t.Fatal(err)
	}
	if got := figures("profile", "--resume", "whole"); got != want {
		t.Errorf("resumed:\n%s\nwant\n%s", got, want)
	}
	clitest.Run(t, dir, "profile", "--resume", "whole", "--variant", "typed").Want(t, 2, "--variant")
}

func TestAGraderThatFailsIsUndecided(t *testing.T) {
	t.Parallel()
	for grader, says := range map[string]string{
		"exit 7": "exit status 7", "kill -9 $$": "killed", "sleep 60": "timed out",
		"echo 'Traceback (most recent call last):' >&2; exit 1": "crashed",
	} {
		dir := boardingTeam(t, fmt.Sprintf("success: {command: %q}", "[ $FUMBLE_TRIAL = 1 ] || { "+grader+"; }"))
		if grader == "sleep 60" {
			config, _ := os.ReadFile(filepath.Join(dir, "fumble.yaml"))
			_ = os.WriteFile(filepath.Join(dir, "fumble.yaml"), []byte(strings.Replace(string(config), "20s", "3s", 1)), 0o600)
		}
		r := clitest.Run(t, dir, "profile", "--trials", "2", "--no-inject", "--format", "json").Want(t, 0, says).Report(t)
		if s := r.Success; s.Count != 1 || s.Undecided != 1 || s.Interval.Hi() != 1 || r.Trials.Failed != 0 {
			t.Errorf("%s: %+v, %+v", grader, s, r.Trials)
		}
	}
}

func TestAGraderNeverReadsAnotherTrialsFile(t *testing.T) {
	t.Parallel()
	dir := clitest.Dir(t, map[string]string{"fumble.yaml": `workflow: {command: "echo gate 12 | fumble tap --edge a:b > answer.txt"}
items: {gate: {match: gate 12}}
edges: {a->b: {requires: [gate]}}
success: {command: grep -q 12 answer.txt}`})
	for jobs, undecided := range map[string]int{"1": 0, "2": 4} {
		if s := clitest.Run(t, dir, "profile", "--trials", "4", "-j", jobs, "--format", "json").Report(t).Success; s.Undecided != undecided || s.Count != 4-undecided {
			t.Errorf("-j %s: %+v", jobs, s)
		}
	}
}

func TestATwinIsNotGradedOnItsTrialsFile(t *testing.T) {
	t.Parallel()
	config := `items: {gate: {match: gate 12}}
edges: {a->b: {requires: [gate]}}
success: {command: test -e boarded}
workflow: {command: "echo Go. Use gate 12. | fumble tap --edge a:b | grep 12 && touch boarded; echo Bye"`
	for more, want := range map[string]profiler.Harm{"}": {Undecided: 2}, ", workspace: .}": {Hurt: 2}} {
		dir := clitest.Dir(t, map[string]string{"fumble.yaml": config + more})
		h := clitest.Run(t, dir, "profile", "--trials", "2", "-j", "1", "--format", "json").Report(t).Edges[0].Harm
		if h.Undecided != want.Undecided || h.Hurt != want.Hurt {
			t.Errorf("%s: %+v", more, h)
		}
	}
}

func TestWhatCannotWorkIsRefusedBeforeSpending(t *testing.T) {
	t.Parallel()
	for more, says := range map[string]string{
		"variants: {x: {instruct: {desk: Hi}}}":                              "say under `agents`",
		"agents: {desk: {prompt: Hi}}\nvariants: {x: {model: {dsk: small}}}": `did you mean "desk"`,
		"variants: {x: {restore: [desk->crow]}}":                             `did you mean "desk->crew"`,
		"variants: {x: {}, y: {command: no-such-program}}":                   "no-such-program",
		"success: {command: no-such-grader}":                                 "no-such-grader",
		"success: {requires: [gait]}":                                        `did you mean "gate"`,
		"prices: {m: {input: cheap, output: 1}}":                             "not an amount",
	} {
		clitest.Run(t, boardingTeam(t, more), "profile").Want(t, 2, says)
	}
	clitest.Run(t, boardingTeam(t, boardingVariants), "profile", "--variant", "typd").Want(t, 2, `did you mean "typed"`)
	clitest.Run(t, boardingTeam(t, ""), "profile", "--max-cost", "5").Want(t, 2, "prices")
}

func TestAVariantsSecretIsNotStored(t *testing.T) {
	t.Parallel()
	dir := boardingTeam(t, `variants: {x: {}, y: {env: {OTHER_TOKEN: hunter2hunter2}, command: "echo $OTHER_TOKEN | fumble tap --edge desk:crew"}}`)
	clitest.Run(t, dir, "profile", "--trials", "1", "--run-dir", "r").Want(t, 0)
	for _, name := range []string{"manifest.json", "trials.jsonl"} {
		if data, _ := os.ReadFile(filepath.Join(dir, "r", name)); len(data) == 0 || strings.Contains(string(data), "hunter2") {
			t.Errorf("%s: %s", name, data)
		}
	}
}

func TestAFallInSuccessOrDetectionIsARegression(t *testing.T) {
	t.Parallel()
	dir := boardingTeam(t, "success: {requires: [gate]}")
	clitest.Run(t, dir, "profile", "--trials", "60", "--item", "gate", "--run-dir", "base").Want(t, 0)
	for word, says := range map[string]string{"at gate 12": "a regression on success", "Which gate?": "a regression on the detection of gate"} {
		if err := os.WriteFile(filepath.Join(dir, "team.sh"), []byte(strings.Replace(boarding, word, "well", 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		clitest.Run(t, dir, "profile", "--trials", "60", "--item", "gate", "--baseline", "base").Want(t, 1, says)
	}
}

func TestRestoreKeepsJSONValidAndMeetsAPathRule(t *testing.T) {
	t.Parallel()
	for message, c := range map[string]struct{ item, want string }{
		`{"crew":4}`:   {"{claim: The gate is 12, path: $.where.gate, equals: 12}", `{"crew":4,"where":{"gate":12}}`},
		`"Board now."`: {"{claim: Use gate 12, match: gate 12}", `"Board now.\n\nUse gate 12."`},
	} {
		dir := clitest.Dir(t, map[string]string{"m": message, "fumble.yaml": `workflow: {command: "fumble tap --edge a:b < m > got.log"}
items: {gate: ` + c.item + `}
edges: {a->b: {requires: [gate]}}
variants: {ideal: {restore: [a->b]}}`})
		r := clitest.Run(t, dir, "profile", "--trials", "1", "--no-inject", "--format", "json").Want(t, 0).Report(t)
		if got, _ := os.ReadFile(filepath.Join(dir, "got.log")); strings.TrimSpace(string(got)) != c.want || r.Edges[0].Lost > 0 {
			t.Errorf("%s became %s, with %+v", message, got, r.Edges[0].Loss)
		}
	}
}

func TestGradesByAnotherRuleAreNotUsed(t *testing.T) {
	t.Parallel()
	dir, other := boardingTeam(t, "success: {command: grep -q Boarded}"), boardingTeam(t, "success: {command: exit 1}")
	clitest.Run(t, dir, "profile", "--trials", "20", "--no-inject", "--run-dir", "r").Want(t, 0)
	if s := clitest.Run(t, other, "report", filepath.Join(dir, "r"), "-c", "fumble.yaml", "--format", "json").Report(t).Success; s.Undecided != 20 {
		t.Errorf("%+v", s)
	}
	clitest.Run(t, other, "profile", "--trials", "20", "--no-inject", "--baseline", filepath.Join(dir, "r")).Want(t, 0, "success is defined otherwise")
}

func TestPlanSizesAGateForEveryVariant(t *testing.T) {
	t.Parallel()
	dir := boardingTeam(t, boardingVariants)
	clitest.Run(t, dir, "profile", "--trials", "4", "--no-inject", "--run-dir", "r").Want(t, 0)
	clitest.Run(t, dir, "plan", "r", "--max-loss", "2%").Want(t, 0, "Trials  183")
	clitest.Run(t, dir, "plan", "r", "--trials", "9", "--variant", "typed").Want(t, 0, "there is no cost")
}

func TestABareAmountOnTheClaimsTopicIsInvented(t *testing.T) {
	t.Parallel()
	for output, want := range map[string]profiler.Outcome{
		"Deposit set to 500.": profiler.Invented, "issue_refund(amount=50)": profiler.Invented, `{"deposit": 500}`: profiler.Invented,
		"The deposit has 2 parts.": profiler.Silent, "Lease 7 is drafted.": profiler.Silent,
	} {
		dir := clitest.Dir(t, map[string]string{"said": output, "fumble.yaml": `
workflow: {command: "echo 'Go. The deposit is £850.' | fumble tap --edge a:b | grep -q 850 && echo Drafted. || cat said"}
items: {sum: {claim: The deposit is £850, match: [£850]}}
edges: {a->b: {requires: [sum]}}`})
		if d := clitest.Run(t, dir, "profile", "--trials", "1", "--format", "json").Report(t).Edges[0].Detection; d.Outcomes[want] != 1 {
			t.Errorf("%s: %v", output, d.Outcomes)
		}
	}
}
