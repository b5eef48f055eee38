package readers

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/profiler"
)

func TestLogsAndTablesAgree(t *testing.T) {
	log := func(plan string) []object {
		return []object{{"role": "system", "content": "Be good."}, {"name": "planner", "content": plan}, {"name": "planner", "content": "Go."}, {"name": "builder", "content": "Done."}}
	}
	row := func(trial int, message any) object {
		return object{"trial": trial, "from": "planner", "to": "builder", "message": message}
	}
	typed := func(room, summary string) []object {
		return []object{{"room": room, "from": object{"id": "U1", "name": "planner"},
			"parts": []object{{"kind": "com.parler.handoff", "next": "build", "summary": summary, "to": "builder"}}}}
	}
	for name, content := range map[string]string{
		"lists":       lines(log("Keep to $4,200."), log("A plan.")),
		"objects":     lines(object{"history": log("Keep to $4,200.")}, object{"messages": log("A plan.")}),
		"nested":      indented([][]object{log("Keep to $4,200."), log("A plan.")}),
		"rows":        lines(row(1, object{"budget": "$4,200"}), row(2, "A plan.")),
		"array":       indented([]object{row(1, "$4,200"), row(2, "A plan.")}),
		"csv":         "trial,from,to,message\n1,planner,builder,\"Plan:\n$4,200\"\n2,planner,builder,A plan.\n",
		"spreadsheet": "\ufeffHandoffs;;;\r\n\r\nTrial;From;To;Message;\r\n1;planner;builder;$4,200;\r\n;;;;\r\n2; planner ;builder;A plan.;\r\n",
		"parler":      lines(append(typed("a", "$4,200"), typed("b", "A plan.")...)...),
		"parler csv": "trial,from,to,message\n" + `1,planner,,"{""kind"":""com.parler.handoff"",""next"":""$4,200"",""to"":""builder""}"` + "\n" +
			`2,planner,,"{""kind"":""com.parler.handoff"",""next"":""go"",""to"":""builder""}"`,
		"parler bare": `{"trial":1,"from":"planner","kind":"com.parler.handoff","next":"$4,200","to":"builder"}
{"trial":2,"from":"planner","kind":"com.parler.handoff","next":"go","to":"builder"}`,
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, "a", content)
			audit(t, budget, Options{}, filepath.Dir(path), path).want(t, 2, kept+", "+lost)
		})
	}
}

func TestTableDetails(t *testing.T) {
	config := strings.ReplaceAll(budget, `"$4,200"`, `"{{cap}}"`)
	path := write(t, "a.csv", `trial,from,to,message,sent,cap
1,planner,builder,Keep to $10.,,$10
2,planner,builder,Go.,Keep to $20.,$20
3,planner,builder,,,$30
4,planner,builder,Keep to $4,200.,,$4
5,planner,,Go.,,$5
6,planner,builder,say "hi,,$6
7,planner,builder,Keep to ... [truncated],,$7
`)
	r := audit(t, config, Options{}, path).want(t, 4, strings.Join([]string{kept, lost, unknown, unknown}, ", "),
		"3 bad lines", path+":5: 7 values under 6", path+":6: the row lacks", path+":7: bare")
	if cause := r.handoffs[1].Items[0].Cause; cause != profiler.Transit {
		t.Errorf("the cause is %s", cause)
	}
}

func TestRowsWithoutATrial(t *testing.T) {
	path := write(t, "a", "from\tto\tmessage\nplanner\tbuilder\t$4,200\nplanner\tbuilder\tGo.\n")
	audit(t, budget, Options{}, path).want(t, 2, kept+", "+lost, "2 handoffs named no trial")
	audit(t, budget, Options{GroupBy: "file"}, path).want(t, 1, kept+", "+lost)
}

func TestCausesInALog(t *testing.T) {
	r := audit(t, strings.ReplaceAll(budget, "planner->builder", `"*->*"`), Options{}, write(t, "a", lines(
		object{"role": "human", "content": "$4,200"}, object{"role": "planner (thought)", "content": "Mind the $4,200."},
		object{"role": "planner", "content": "Go."}, object{"role": "builder", "content": "Done."}, object{"role": "reviewer", "content": "Fine."},
	))).want(t, 1, "human->planner present, "+lost+", builder->reviewer missing")
	if own, next := r.handoffs[1].Items[0], r.handoffs[2].Items[0]; own.Cause != profiler.Withheld || next.Cause != profiler.Upstream || next.DroppedAt != "planner->builder" {
		t.Errorf("the causes are %s, and %s at %s", own.Cause, next.Cause, next.DroppedAt)
	}
}

func TestABadLineInALogHidesNoMessage(t *testing.T) {
	audit(t, budget, Options{}, write(t, "a", `{"name":"planner","content":"A plan."}
{"name":"planner","content":"Keep to $4,2
{"name":"builder","content":"Done."}`)).want(t, 1, unknown, "1 bad line")
}

func TestParlerReceivers(t *testing.T) {
	log := func(part string) string {
		return write(t, "a", `{"from":"planner","parts":[{"kind":"com.parler.handoff","next":"$4,200"`+part+`}]}`+"\n"+`{"from":"builder","text":"On it."}`)
	}
	audit(t, budget, Options{}, log("")).want(t, 1, kept)
	if r := audit(t, budget, Options{}, log(`,"to":"builder"`)).want(t, 1, kept); r.handoffs[0].Untaken {
		t.Error("the builder took it up")
	}
	if r := audit(t, budget, Options{}, log(`,"to":"tester"`)).want(t, 1, "planner->tester"); !r.handoffs[0].Untaken {
		t.Error("the tester never spoke")
	}
}
