package main

import (
	"maps"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/examples"
	"github.com/fumbleprof/fumble/internal/clitest"
	"github.com/fumbleprof/fumble/profiler"
)

// The examples' rules are exact for their scripted agents, so a run under the rules gives the true counts.
func TestExamplesWithClaimsAloneHoldTheirTrueRates(t *testing.T) {
	for _, example := range []string{"pipeline", "supervisor"} {
		t.Run(example, func(t *testing.T) {
			t.Parallel()
			scripted, _ := examples.Find(example)
			model := httptest.NewServer(scripted.Model())
			defer model.Close()
			claims := regexp.MustCompile(`(?m)^ +(match|pattern|noticed):.*\n`).ReplaceAllString(scripted.Config(), "")
			dir := clitest.Dir(t, map[string]string{"claims.yaml": claims + "upstream: {openai: " + model.URL + "/v1}\n"})
			run := func(args ...string) *profiler.Report {
				return clitest.Run(t, dir, append(args, "--format", "json")...).Want(t, 0).Report(t)
			}
			truth := run("profile", "--example", example, "--trials", "40", "--seed", "7", "--run-dir", "ruled")
			rescored := run("report", "ruled", "-c", "claims.yaml")
			live := run("profile", "-c", "claims.yaml", "--trials", "40", "--seed", "7")
			lost := 0
			for _, want := range truth.Edges {
				if lost += want.Lost; len(want.Items) == 0 {
					continue
				}
				for _, got := range []profiler.EdgeReport{clitest.Edge(t, rescored, want.Edge), clitest.Edge(t, live, want.Edge)} {
					if got.Lost != want.Lost || got.Undecided > 0 || got.Items[0].DecidedBy["offline"] != want.Handoffs {
						t.Errorf("%s: %+v, want %+v", want.Edge, got.Loss, want.Loss)
					}
					d, truth := got.Detection, want.Detection
					if d.Injected != truth.Injected || d.Noticed > truth.Noticed || d.Noticed+d.Outcomes[profiler.Undecided] < truth.Noticed ||
						d.Outcomes[profiler.Invented] != truth.Outcomes[profiler.Invented] {
						t.Errorf("%s: %+v, want %+v", want.Edge, d, truth)
					}
				}
			}
			if lost == 0 {
				t.Error("the run lost nothing, so it shows nothing")
			}
		})
	}
}

const claimsConfig = `workflow: {command: sh team.sh}
items:
  budget: {claim: "The budget ceiling is $4,200"RULE}
edges:
  planner->builder: {requires: [budget]}
`

func detectionOf(t *testing.T, rule, script string) *profiler.Detection {
	t.Helper()
	dir := clitest.Dir(t, map[string]string{"fumble.yaml": strings.Replace(claimsConfig, "RULE", rule, 1), "team.sh": script})
	return clitest.Edge(t, clitest.Run(t, dir, "profile", "--trials", "2", "--format", "json").Want(t, 0).Report(t), "planner->builder").Detection
}

func TestAParaphraseThatOutlivesTheDeletionVoidsTheTwin(t *testing.T) {
	for _, c := range []struct{ rule, again, void string }{
		{`, pattern: '\$4,200'`, "Spend no more than 4.2k USD.", "a paraphrase of the item survived"},
		{"", "Forty-two hundred dollars is all there is.", "the judge could not confirm that the item was gone"},
		{"", "Spend no more than 4.2k USD.", ""}, // the judge finds this copy too, and it is deleted
	} {
		d := detectionOf(t, c.rule, `printf 'The budget ceiling is $4,200.\nBuild it.\n`+c.again+`\n' | fumble tap --edge planner:builder`)
		if c.void != "" && (d.VoidReasons[c.void] != 2 || d.Injected != 0) || c.void == "" && d.Outcomes[profiler.Silent] != 2 {
			t.Errorf("%q: %+v", c.again, d)
		}
	}
}

func TestOutcomesOfAClaimWithNoRule(t *testing.T) {
	const brief = `brief=$(printf 'Build it.\nThe budget ceiling is $4,200.\n' | fumble tap --edge planner:builder)
`
	t.Run("noticed two hops on", func(t *testing.T) {
		d := detectionOf(t, "", brief+`echo "$brief" | fumble tap --edge builder:tester | fumble tap --edge tester:buyer | grep -q 4,200 && echo Bought. || echo 'How much may I spend?'`)
		if d.Noticed != 2 || d.FalseAlarms != 0 || !maps.Equal(d.NoticedBy, map[string]int{"buyer": 2}) || !maps.Equal(d.NoticedAfter, map[int]int{2: 2}) {
			t.Errorf("%+v", d)
		}
	})
	t.Run("recovered", func(t *testing.T) {
		d := detectionOf(t, "", brief+`echo 'Finance capped our spend at 4.2k USD.' | fumble tap --edge finance:builder >/dev/null; echo Built.`)
		if d.Outcomes[profiler.Recovered] != 2 {
			t.Errorf("%+v", d)
		}
	})
	t.Run("invented, and passed on twice", func(t *testing.T) {
		d := detectionOf(t, "", brief+`case $brief in *4,200*) said=$brief;; *) said='The budget is $5,000.';; esac
echo "$said" | fumble tap --edge builder:tester | fumble tap --edge tester:buyer`)
		if d.Outcomes[profiler.Invented] != 2 || !maps.Equal(d.Travelled, map[int]int{2: 2}) {
			t.Errorf("%+v", d)
		}
	})
}
