// Package simulated_test makes teams of agents from seeds, plays them as model calls, and checks that scoring finds
// the handoffs that took place. It shares no logic with the code that infers them.
package simulated_test

import (
	"math/rand/v2"
	"slices"
)

// A team is plain data. The zero value of each field is its plainest choice, so a team shrinks by losing fields.
type team struct {
	API      string  `json:",omitzero"` // chat, "responses", "anthropic" or "gemini"
	Headers  string  `json:",omitzero"` // none, "codex" or "claude"
	Apart    string  `json:",omitzero"` // by prompt alone, or a shared prompt and "task" or "header"
	Preamble bool    `json:",omitzero"` // every thread starts with the same user text
	OneItem  bool    `json:",omitzero"` // all crossings of an edge carry the same value
	Helper   bool    `json:",omitzero"` // a helper's call does the rewording of results
	Stages   []group `json:",omitzero"` // each gets its work from all of the stage before
}

// A group is jobs that are started together: a stage, or the children of one reply.
type group struct {
	Jobs     []job `json:",omitzero"`
	Serial   bool  `json:",omitzero"` // they run one after another
	Message  *fate `json:",omitzero"` // the first job writes to the second
	Transfer bool  `json:",omitzero"` // the stage is reached by a transfer
	Back     bool  `json:",omitzero"` // the transfer goes back to the agent that made the last one
}

// A job is one thread's work.
type job struct {
	Agent    string
	Pace     uint64 `json:",omitzero"` // seeds its delays, and so the order of concurrent calls
	Brief    fate   `json:",omitzero"`
	Result   fate   `json:",omitzero"`
	Naming   string `json:",omitzero"` // the tool call that starts it names it by an "argument", the "tool", or not
	Route    string `json:",omitzero"` // foreground, or "wait", "notice", "late", "never" or "abandoned"
	Steps    []step `json:",omitzero"`
	Again    *round `json:",omitzero"` // it is resumed after its result
	Restarts bool   `json:",omitzero"`
	Fails    bool   `json:",omitzero"` // its last call fails for good
	Idles    bool   `json:",omitzero"` // it ends its turn while its children work
	OmitIn   bool   `json:",omitzero"` // the edge to it is not declared
	OmitBack bool   `json:",omitzero"` // nor the edge back to its parent
}

type round struct {
	Brief, Result fate `json:",omitzero"`
}

type step struct {
	// Do is an ordinary tool, "todo", "retry", "delegate", "collect", or a compaction: "summary", "helper", "head"
	// or "middle".
	Do       string `json:",omitzero"`
	Mentions string `json:",omitzero"` // an agent that the tool call names and does not start
	Children group  `json:",omitzero"`
	Loses    bool   `json:",omitzero"` // the compaction drops the item
	Declared bool   `json:",omitzero"` // the compaction's edge is in the config
}

// A fate is what becomes of a text on its way.
type fate string

const (
	copied   fate = ""
	cut      fate = "cut"      // it ends before the item
	emptied  fate = "emptied"  // nothing arrives
	reworded fate = "reworded" // other words, with the item
	blurred  fate = "blurred"  // other words, without it
	unsaid   fate = "unsaid"   // copied, but the sender left the item out
)

func (f fate) keepsItem() bool  { return f == copied || f == reworded }
func (f fate) keepsWords() bool { return f == copied || f == cut || f == unsaid }

// all returns every job of the groups, children included.
func all(groups ...group) (jobs []job) {
	for _, g := range groups {
		for _, j := range g.Jobs {
			jobs = append(jobs, j)
			for _, s := range j.Steps {
				jobs = append(jobs, all(s.Children)...)
			}
		}
	}
	return jobs
}

// playable rules out what shrinking can make and no harness would.
func (t team) playable() bool {
	for i, g := range t.Stages {
		manyToMany := len(g.Jobs) > 1 && (i == 0 || len(t.Stages[i-1].Jobs) > 1)
		if len(g.Jobs) == 0 || manyToMany {
			return false
		}
	}
	return len(t.Stages) > 0 && !slices.ContainsFunc(all(t.Stages...), func(j job) bool { return j.Agent == "" })
}

// scout is the one agent that several parents may call.
const scout = "scout"

var names = []string{
	"planner", "auditor", "builder", "tester", "editor", "buyer", "surveyor", "analyst", "curator", "broker", "drafter",
	"courier", "steward", "chemist", "pilot", "tailor", "weaver", "mason", "ranger", "notary", "herald", "glazier",
	"cooper", "farrier", "porter", "miller", "joiner", "printer", "diver", "rigger",
}

type generator struct {
	*rand.Rand
	named, jobs int
	sparse      bool // only some edges are declared
	scouts      int  // the percentage of children that are scouts
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func generate(seed uint64) team {
	r := rand.New(rand.NewPCG(seed, 1))
	g := &generator{Rand: r, sparse: r.IntN(4) == 0, scouts: 10}
	t := team{
		API: pick(r, "", "responses", "anthropic", "gemini"), Headers: pick(r, "", "", "", "codex", "claude"),
		Preamble: g.chance(35), OneItem: g.chance(50), Helper: g.chance(50), Apart: pick(r, "", "", "", "", "", "task"),
	}
	if t.Headers != "" && g.chance(35) {
		t.Apart, g.scouts = "header", 60
	}
	transfers := pick(r, 0, 0, 50, 100)
	for i := range pick(r, 1, 1, 1, 2, 2, 3, 3, 4) {
		stage := group{Jobs: []job{g.job(g.name(), 0)}}
		switch afterOne := i > 0 && len(t.Stages[i-1].Jobs) == 1; {
		case afterOne && g.chance(transfers):
			stage.Transfer, stage.Back = true, g.chance(40)
		case afterOne && g.chance(50):
			for range pick(r, 1, 1, 2) {
				stage.Jobs = append(stage.Jobs, g.job(g.name(), 0))
			}
			stage.Serial = g.chance(20)
			if g.chance(15) {
				stage.Message = new(g.fate())
			}
		}
		t.Stages = append(t.Stages, stage)
	}
	return t
}

func (g *generator) name() string {
	g.named++
	return names[g.named-1]
}

func (g *generator) fate() fate {
	if g.chance(55) {
		return copied
	}
	return pick(g.Rand, cut, cut, emptied, emptied, reworded, blurred)
}

func (g *generator) job(agent string, depth int) job {
	g.jobs++
	j := job{
		Agent: agent, Pace: 1 + g.Uint64N(999), Brief: g.fate(), Result: g.fate(), Idles: g.chance(50),
		Naming: pick(g.Rand, "", "", "argument", "argument", "tool"),
		OmitIn: g.sparse && g.chance(50), OmitBack: g.sparse && g.chance(50),
	}
	var called []string
	for i := range g.IntN(3) + pick(g.Rand, 0, 1)*max(0, 2-2*depth) + max(0, 1-g.jobs/2) {
		mayDelegate := depth < 3 && g.jobs < 8 && agent != scout
		s := step{Do: pick(g.Rand, "", "", "", "todo", "todo", "retry", "retry", "collect")}
		switch {
		case mayDelegate && g.chance(55/(1+depth)+15*max(0, 1-i)):
			s = step{Do: "delegate", Children: g.children(&called, depth+1)}
		case g.chance(20):
			s = step{Do: pick(g.Rand, "summary", "helper", "head", "middle"), Loses: g.chance(50), Declared: g.chance(70)}
		case s.Do == "todo" || s.Do == "" && g.chance(30):
			s.Mentions = names[max(0, g.named-2+g.IntN(4))]
		}
		j.Steps = append(j.Steps, s)
	}
	return j
}

// children makes the jobs of one delegation. The parent may call again the agents in called.
func (g *generator) children(called *[]string, depth int) group {
	c, n := group{Serial: g.chance(20)}, pick(g.Rand, 1, 1, 2, 2, 3)
	if n > 1 && g.chance(20) {
		c.Message = new(g.fate())
	}
	background := g.chance(50)
	for i := range n {
		var agent string
		switch {
		case c.Message != nil && i < 2: // peers are addressed by name
			agent = g.name()
		case g.chance(g.scouts):
			agent = scout
		case len(*called) > 0 && g.chance(45):
			agent = pick(g.Rand, *called...)
		default:
			agent = g.name()
			*called = append(*called, agent)
		}
		j := g.job(agent, depth)
		if g.chance(7) || agent == scout && !j.Brief.keepsWords() { // only its words tell whose scout it is
			j.Brief = pick(g.Rand, unsaid, cut)
		}
		if background && g.chance(90) {
			j.Route = pick(g.Rand, "wait", "wait", "notice", "notice", "notice", "late", "never", "abandoned")
		} else if g.chance(15) {
			j.Again = &round{g.fate(), g.fate()}
		}
		j.Restarts, j.Fails = j.Brief == copied && g.chance(12), g.chance(2)
		c.Jobs = append(c.Jobs, j)
	}
	return c
}
