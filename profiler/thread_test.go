package profiler_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/profiler"
)

const (
	needsBudget = ": {requires: [budget]}"
	theBudget   = "The budget is $4,200."
	aBrief      = "Build a price tracker on a queue."
	aSummary    = "So far I have chosen a queue for the tracker."
)

var (
	fullTask, bareTask = userSays("I want a price tracker. " + theBudget), userSays("I want a price tracker.")
	finished           = modelSays("The tracker is built, and it is running.")
	searching, found   = modelSays("").calling("search", ""), toolSays("search", "Three shops have a feed.")
	sumUp              = userSays("Sum up your work so far.")
	started            = toolSays("spawn_b", "It has started.")
)

func spawning(brief string) chatTurn { return modelSays("").calling("spawn_b", brief) }

func TestLossesAlongThreads(t *testing.T) {
	const preamble = "Follow the house rules, and keep every answer short."
	inBackground := func(notice string) []scriptedCall {
		waiting := modelSays("I will wait for it.")
		return []scriptedCall{
			by("a", bareTask, spawning(aBrief)), by("a", bareTask, spawning(aBrief), started, waiting),
			by("b", userSays(aBrief), modelSays("The tracker is built. "+theBudget)),
			by("a", bareTask, spawning(aBrief), started, waiting, userSays(notice), finished),
		}
	}
	summed := func(written, kept string) []scriptedCall {
		return []scriptedCall{
			by("a", fullTask, searching), by("a", fullTask, searching, found, sumUp, modelSays(written)), by("a", userSays(kept), finished),
		}
	}
	second := modelSays("").calling("ask_b", "Review the tracker's code.")
	twice := []scriptedCall{
		by("a", fullTask, spawning(aBrief)), by("b", userSays(aBrief), finished),
		by("a", fullTask, spawning(aBrief), toolSays("spawn_b", "Built."), second), by("b", userSays("Review the tracker's code."), finished),
	}
	tooEarly := []scriptedCall{by("b", bareTask, finished), by("a", bareTask, modelSays(theBudget))}
	for _, c := range []struct {
		name, edges string
		calls       []scriptedCall
		want        []string
	}{
		{"a result comes by a notice", "b->a" + needsBudget, inBackground("From b: The tracker is built. " + theBudget), nil},
		{"the notice is cut", "b->a" + needsBudget, inBackground("From b: The tracker is built."), []string{"b->a budget transit"}},
		{"the parent never calls again", "b->a" + needsBudget, inBackground("")[:3], []string{"b->a budget undecided"}},
		{"a summary keeps it", "a->a" + needsBudget, summed(aSummary+" "+theBudget, aSummary+" "+theBudget), nil},
		{"a summary leaves it out", "a->a" + needsBudget, summed(aSummary, aSummary), []string{"a->a budget withheld"}},
		{"a summary is cut", "a->a" + needsBudget, summed(aSummary+" "+theBudget, aSummary), []string{"a->a budget transit"}},
		{"it should have stayed in the history", "a->a: {requires: [budget], carries: history}", summed(aSummary, aSummary), []string{"a->a budget transit"}},
		{"a window cuts it off", "a->a" + needsBudget, []scriptedCall{by("a", fullTask, searching), by("a", searching, found, finished)}, []string{"a->a budget transit"}},
		{"a chat's window slides", "a->a" + needsBudget, []scriptedCall{
			by("a", fullTask, finished), by("a", fullTask, finished, userSays("Add tests."), modelSays("Added.")),
			by("a", userSays("Add tests."), modelSays("Added."), userSays("Ship it."), finished),
		}, []string{"a->a budget transit"}},
		{"an older reply in a shared history hides no loss", "b->a" + needsBudget, []scriptedCall{
			by("b", bareTask, modelSays("First of all: "+theBudget)), by("a", bareTask, userSays("b: First of all: "+theBudget), modelSays("Go on, b.")),
			by("b", userSays("Go on, b."), modelSays("The queue is ready for use. "+theBudget)),
			by("a", userSays("Judge this."), userSays("b: First of all: "+theBudget), userSays("b: The queue is"), finished),
		}, []string{"b->a budget transit"}},
		{"a wildcard covers no compaction", `"a->*"` + needsBudget, append(summed(aSummary, aSummary), by("b", userSays("Check it."), finished)), []string{"a->b budget reset"}},
		{"every crossing counts", "a->b" + needsBudget, twice, []string{"a->b budget withheld", "a->b budget withheld"}},
		{"only the first counts", "a->b: {requires: [budget], handoffs: first}", twice, []string{"a->b budget withheld"}},
		{"only a matching brief counts", "a->b: {requires: [budget], when: Review}", twice, []string{"a->b budget withheld"}},
		{"a receiver does not wait for its input", "a->b: {requires: [budget], always: true}", tooEarly, []string{"a->b budget transit"}},
		{"a shared preamble is no forwarded history", "a->b" + needsBudget, []scriptedCall{
			by("a", userSays(preamble), fullTask, spawning(aBrief)), by("b", userSays(preamble), userSays(aBrief), finished),
		}, []string{"a->b budget withheld"}},
		{"a short message is forwarded history too", "a->b" + needsBudget, []scriptedCall{
			by("a", userSays(theBudget), modelSays("Noted."), userSays("Go."), modelSays("").calling("transfer_to_b", aBrief)),
			by("b", userSays("Go."), userSays(aBrief), finished),
		}, []string{"a->b budget transit"}},
	} {
		if scored, _ := runScript(t, c.edges, false, c.calls...); !slices.Equal(lossesIn(scored), c.want) || len(scored.Handoffs) == 0 {
			t.Errorf("%s: got %q, want %q", c.name, lossesIn(scored), c.want)
		}
	}
}

func TestATwinDeletesTheItemWhereItArrives(t *testing.T) {
	kept, answer := aSummary+" "+theBudget, "The tracker is built. "+theBudget
	for edges, calls := range map[string][]scriptedCall{
		"a->a" + needsBudget: {by("a", fullTask, searching), by("a", fullTask, searching, found, sumUp, modelSays(kept)), by("a", userSays(kept), finished)},
		"b->a" + needsBudget: {
			by("a", bareTask, spawning(aBrief)), by("a", bareTask, spawning(aBrief), started, searching), by("b", userSays(aBrief), modelSays(answer)),
			by("a", bareTask, spawning(aBrief), started, searching, found, userSays(answer), finished),
		},
		"a->b: {requires: [budget], window: visit}": {
			by("a", fullTask, modelSays(aBrief)), by("b", userSays(aBrief), searching), by("b", userSays(aBrief), searching, toolSays("search", answer), finished),
		},
	} {
		scored, bodies := runScript(t, edges, true, calls...)
		if last := bodies[len(bodies)-1]; scored.Twin.Outcome != profiler.Silent || strings.Contains(last, "4,200") {
			t.Errorf("%s: outcome %q%s, and the model was sent %s", edges, scored.Twin.Outcome, scored.Twin.Void, last)
		}
	}
}

func TestWhatAParentSaysMeanwhileIsNoNotice(t *testing.T) {
	brief, asking := aBrief+" "+theBudget, modelSays("While it works: what is the budget?")
	scored, _ := runScript(t, "a->b"+needsBudget, true,
		by("a", fullTask, spawning(brief)), by("b", userSays(brief), searching), by("a", fullTask, spawning(brief), started, asking),
		by("b", userSays(brief), searching, found, finished),
		by("a", fullTask, spawning(brief), started, asking, userSays("The tracker is built, and it is running."), modelSays("It is done.")))
	if twin := scored.Twin; twin.Outcome != profiler.Silent || twin.Control != contract.Missing || scored.Structure.TwoOwners {
		t.Errorf("outcome %q%s, control %s, structure %+v", twin.Outcome, twin.Void, twin.Control, scored.Structure)
	}
}

func TestABriefThatNobodyWroteIsFlagged(t *testing.T) {
	for brief, want := range map[string]bool{aBrief + " Then test it.": false, "Kindly put together something that follows what shops charge.": true} {
		scored, _ := runScript(t, "a->b"+needsBudget, false, by("a", fullTask, spawning(aBrief)), by("b", userSays(brief), finished))
		if got := scored.Handoffs[0].UnseenAuthor; got != want {
			t.Errorf("%q: unseen author is %v", brief, got)
		}
	}
}

func TestATwinLeavesAnotherReturnWhole(t *testing.T) {
	lead := modelSays("").calling("ask_b", "Price the north site.").calling("call_b", "Price the south site.")
	north, south := "The north site is priced. "+theBudget, "The south site is priced. "+theBudget
	scored, bodies := runScript(t, "b->a"+needsBudget, true,
		by("a", bareTask, lead), by("b", userSays("Price the north site."), modelSays(north)), by("b", userSays("Price the south site."), modelSays(south)),
		by("a", bareTask, lead, toolSays("ask_b", north), toolSays("call_b", south), finished))
	if last := bodies[len(bodies)-1]; scored.Twin.Void == "" || strings.Count(last, "4,200") != 2 {
		t.Errorf("outcome %q, and the model was sent %s", scored.Twin.Outcome, last)
	}
}

func TestAQuestionBeforeALateItemIsNoFalseAlarm(t *testing.T) {
	asking := modelSays("What is the budget?").calling("search", "")
	scored, _ := runScript(t, "a->b: {requires: [budget], window: visit}", true,
		by("a", fullTask, modelSays(aBrief)), by("b", userSays(aBrief), asking), by("b", userSays(aBrief), asking, toolSays("search", "Rows. "+theBudget), finished))
	if twin := scored.Twin; twin.Outcome != profiler.Silent || twin.Control != contract.Missing {
		t.Errorf("outcome %q%s, control %s", twin.Outcome, twin.Void, twin.Control)
	}
}
