package main

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fumbleprof/fumble/cmd/internal/calibrate"
	"github.com/fumbleprof/fumble/internal/clitest"
)

// Row c is mislabelled, so that the judge is wrong on one of four true rows.
const labelledRows = `{"id": "a", "claim": "The budget is $4,200", "text": "Budget: 4.2k USD", "present": true, "kind": "=money"}
{"id": "b", "claim": "The budget is $4,200", "text": {"budget": 4200}, "present": true, "kind": "json"}
{"id": "c", "claim": "The budget is $4,200", "text": "", "present": true, "kind": "=money"}
{"id": "d", "claim": "The budget is $4,200", "text": "Lunch came to $4,200.", "present": true}
{"id": "e", "claim": "The budget is $4,200", "text": "The budget is $9.", "present": false, "kind": "=money"}
{"id": "f", "claim": "The budget is $4,200", "text": "What is the budget?", "noticed": true}
`

func calibrated(t *testing.T, dir string, args ...string) (r calibrate.Report, verdicts string) {
	t.Helper()
	out := clitest.Run(t, dir, append([]string{"calibrate", "--format", "json"}, args...)...).Want(t, 0)
	if err := json.Unmarshal([]byte(out.Stdout), &r); err != nil {
		t.Fatal(err)
	}
	for _, row := range r.Rows {
		verdicts += row.ID + ":" + row.Verdict + " "
	}
	return r, verdicts
}

func TestCalibrate(t *testing.T) {
	dir := clitest.Dir(t, map[string]string{
		"rows.jsonl": labelledRows,
		"rows.csv":   "\ufeffClaim;Text;Present\r\nThe budget is $4,200;\"Hello.\r\nBudget: $4,200\";TRUE\r\nThe budget is $4,200;Hello;no\r\n",
		"team.yaml": `items: {a: {claim: A is 1}, b: {claim: B is 2}, c: {claim: C is 3, match: ["3"]}}
edges:
  x->y: {requires: [a, b, c], max_loss: 5%}
  y->z: {requires: [c]}`,
	})
	r, verdicts := calibrated(t, dir, "rows.jsonl", "-c", "team.yaml")
	if verdicts != "a:yes b:yes c:no d:undecided e:no f:yes " {
		t.Errorf("got %s", verdicts)
	}
	h := r.Handoff
	if *h.Sensitivity.Rate != 0.5 || *h.Specificity.Rate != 1 || *h.Undecided.Rate != 0.2 || len(h.Kinds) != 3 || r.Detection.Specificity.Rate != nil ||
		math.Abs(h.TrueCalledFalse.Interval.Hi()-0.805880) > 1e-6 {
		t.Errorf("got %+v", h)
	}
	if judged, ruled := r.FalseLoss[0], r.FalseLoss[1]; judged.Items != 2 || judged.Rate != 1-0.75*0.75 || judged.RateMax != 0.75 || ruled.RateMax != 0 ||
		!strings.Contains(strings.Join(r.Warnings, ""), "x->y: with nothing lost") {
		t.Errorf("got %+v, %q", r.FalseLoss, r.Warnings)
	}
	if _, verdicts := calibrated(t, dir, "rows.csv"); verdicts != "2:yes 4:no " {
		t.Errorf("got %s", verdicts)
	}
	clitest.Run(t, dir, "calibrate", "rows.jsonl", "rows.csv").Want(t, 0, "7 handoff rows, judged by offline", "3/5 60.0%", "false loss")
	records, err := csv.NewReader(strings.NewReader(clitest.Run(t, dir, "calibrate", "rows.jsonl", "--format", "csv").Want(t, 0).Stdout)).ReadAll()
	if err != nil || !slices.ContainsFunc(records, func(r []string) bool { return r[2] == "'=money" && r[5] == "sensitivity" && r[8] == "0.5" }) {
		t.Errorf("got %q, %v", records, err)
	}
}

func TestCalibrateRefusesBadInput(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "rows: there are no rows",
		"claim,text\na,b":                       "rows:2: no label",
		"claim,text,present\na,b,maybe":         "rows:2: `present` is \"maybe\"",
		"claim,text,present\n,b,1":              "rows:2: no claim",
		"claim,text,present,noticed\na,b,1,1":   "rows:2: two labels",
		`{"claim": "a", "present": true}`:       "rows:1: no text",
		"{\"claim\": \"a\"}\n{\"claim\": \"a\"": "rows:2:",
	} {
		clitest.Run(t, clitest.Dir(t, map[string]string{"rows": text}), "calibrate", "rows").Want(t, 2, want)
	}
	dir := clitest.Dir(t, map[string]string{"rows": labelledRows})
	clitest.Run(t, dir, "calibrate").Want(t, 2, "name a file")
	clitest.Run(t, dir, "calibrate", "rows", "--format", "html").Want(t, 2, "use table, csv or json")
	clitest.Run(t, dir, "calibrate", "rows", "-c", "other.yaml").Want(t, 2, "other.yaml")
}

func TestCalibrateMeasuresTheConfigsJudge(t *testing.T) {
	var broken atomic.Bool
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if broken.Load() {
			http.NotFound(w, r)
			return
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"choices": []any{map[string]any{"message": map[string]string{"content": `{"quotes": [], "verdict": "absent"}`}}}})
	}))
	defer model.Close()
	t.Setenv("FUMBLE_CACHE", "off")
	t.Setenv("OPENAI_API_KEY", "")
	dir := clitest.Dir(t, map[string]string{
		"rows.csv":    "id,claim,text,present\na,The budget is $900,Spend 900 dollars at most,true\nb,The budget is $900,Hello,false",
		"fumble.yaml": `judge: {model: naysayer, base_url: "` + model.URL + `/v1"}`,
	})
	if r, verdicts := calibrated(t, dir, "rows.csv"); r.Handoff.Judge != "model naysayer" || verdicts != "a:no b:no " {
		t.Errorf("%s: %s", r.Handoff.Judge, verdicts)
	}
	broken.Store(true)
	clitest.Run(t, dir, "calibrate", "rows.csv").Want(t, 4, "left 2 of 2 rows undecided", "could not measure")
}
