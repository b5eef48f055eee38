package simulated_test

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/wire/dialect"
	"github.com/fumbleprof/fumble/traces"
)

// A player is the harness. It runs a team, and notes each crossing as it makes it. Where a choice in the team would
// leave a record that nobody could settle, it takes the nearest one that can be settled.
type player struct {
	team
	clock
	truth
	trial      traces.Trial
	transcript []string
	dialects   dialect.Set
	tools      []string
	items      map[string]string
	atWork     int // threads that have been started and have not stopped

	threads, uses, subjects, values int // counters that keep ids and words apart
}

func play(t team) *player {
	p := &player{team: t, dialects: dialect.NewSet(), items: map[string]string{}}
	p.tools = []string{"read_file", "shell", "write_todos", "task", "spawn_agent", "wait_agent", "send_message"}
	for _, j := range all(t.Stages...) {
		if j.Naming == "tool" && p.isChild(j.Agent) && !slices.Contains(p.tools, "ask_"+j.Agent) {
			p.tools = append(p.tools, "ask_"+j.Agent)
		}
	}
	if slices.ContainsFunc(t.Stages, func(g group) bool { return g.Transfer }) {
		p.tools = append(p.tools, "transfer_to_agent")
		for _, g := range t.Stages {
			p.tools = append(p.tools, "transfer_to_"+g.Jobs[0].Agent)
		}
	}
	p.trial = traces.Trial{Number: 1, Arm: traces.Observed, Start: p.time()}
	p.run(p.pipeline)
	p.trial.End = p.time()
	return p
}

func (p *player) threadsOf(g group, parent *thread) []*thread {
	threads := each(g.Jobs, func(j job) *thread { return p.thread(j, parent) })
	if g.Message == nil || len(threads) < 2 || g.Serial {
		return threads
	}
	from, to := threads[0], threads[1]
	namesakes := slices.DeleteFunc(all(p.Stages...), func(j job) bool { return j.Agent != to.Agent })
	if len(namesakes) == 1 { // a name must address one thread
		from.writesTo, from.message, to.hearsFrom = to, *g.Message, from
	}
	return threads
}

// launch starts the threads. It returns a wait for those that are not in the background.
func (p *player) launch(threads []*thread, serial bool, work func(*thread)) (join func()) {
	for i, t := range threads {
		t.stopped = false
		p.atWork++
		p.start(func() {
			if serial && i > 0 {
				p.await(func() bool { return threads[i-1].stopped })
			}
			work(t)
			t.stopped = true
			p.atWork--
		})
	}
	busy := func(t *thread) bool { return t.Route == "" && !t.stopped }
	return func() { p.await(func() bool { return !slices.ContainsFunc(threads, busy) }) }
}

func (p *player) transfers(stage int) bool {
	if stage < 1 || stage >= len(p.Stages) {
		return false
	}
	return p.Stages[stage].Transfer && len(p.Stages[stage].Jobs)+len(p.Stages[stage-1].Jobs) == 2
}

// pipeline runs the stages in turn.
func (p *player) pipeline() {
	// Only declared edges tell a fan-out from a chain.
	branches := slices.ContainsFunc(p.Stages, func(g group) bool { return len(g.Jobs) > 1 })
	var before []*thread
	now := p.threadsOf(p.Stages[0], nil)
	now[0].open(request)
	for i, stage := range p.Stages {
		var next []*thread
		if i+1 < len(p.Stages) {
			next = p.threadsOf(p.Stages[i+1], nil)
		}
		if p.transfers(i) && p.transfers(i+1) && p.Stages[i+1].Back {
			t := before[0]
			t.job = job{Agent: t.Agent, Pace: t.Pace, Steps: next[0].Steps}
			next[0] = t
			p.rewound = append(p.rewound, t.Agent)
		}
		sent := map[*thread]note{}
		p.launch(now, stage.Serial, func(t *thread) {
			t.work()
			sent[t] = p.write(reports, p.item(t.Agent, "next"))
			reply := turn{}
			if p.transfers(i+1) && next[0].Naming == "argument" {
				reply = calling("transfer_to_agent", object{"agent_name": next[0].Agent})
			} else if p.transfers(i + 1) {
				reply = calling("transfer_to_"+next[0].Agent, object{})
			}
			reply.text = sent[t].String()
			t.say(reply)
		})()
		for _, to := range next {
			texts := []string{request}
			for _, from := range now {
				f := to.Brief
				if len(now) > 1 {
					f = from.Result
				}
				texts = append(texts, sent[from].after(f))
				declared := !to.OmitIn || branches && !p.transfers(i+1)
				p.cross(from, to, sent[from].item, f.keepsItem(), declared)
			}
			to.open(strings.Join(texts, "\n\n"))
			if p.transfers(i+1) && to.Brief == copied {
				now[0].answer("Transferred.")
				to.rewrite(now[0].context)
			}
		}
		before, now = now, next
	}
}

// work does all that comes before a thread's final reply.
func (t *thread) work() {
	if t.Restarts {
		t.read("notes", "")
		t.read("notes", "")
		t.rewrite(t.opening)
		t.rewound = append(t.rewound, t.Agent)
	}
	for _, s := range t.Steps {
		switch s.Do {
		case "":
			t.read(cmp.Or(s.Mentions, "notes"), "")
		case "todo":
			todo := fmt.Sprintf("Leave the %s to the %s", t.write(outputs, "").subject, cmp.Or(s.Mentions, "owner"))
			t.say(calling("write_todos", object{"todos": []object{{"content": todo, "status": "pending"}}}))
			t.answer("The list is saved.")
		case "retry":
			t.flaky = true
		case "delegate":
			t.delegate(s.Children)
		case "collect":
			t.collect()
		default:
			t.compact(s)
		}
	}
	if to := t.writesTo; to != nil {
		t.pause(func() bool { return to.lastCall > 0 })
		n := t.write(news, t.item(t.Agent, to.Agent))
		t.say(calling("send_message", object{"to": to.Agent, "message": n.String()}))
		t.answer("Queued.")
		if t.message != emptied {
			to.inbox = append(to.inbox, letter{text: "Message from a teammate: " + n.after(t.message)})
		}
		t.cross(t, to, n.item, t.message.keepsItem(), true)
		t.wrote = true
	}
	if from := t.hearsFrom; from != nil {
		t.pause(func() bool { return from.wrote })
	}
	t.collect()
}

func (t *thread) delegate(g group) {
	if len(g.Jobs) == 0 {
		return
	}
	children := t.threadsOf(g, t)
	var reply turn
	for _, c := range children {
		n := t.write(briefs, t.item(t.Agent, c.Agent))
		// With no words, name or header to go by, only control shows the parent, and only while all else is still.
		traceable := c.Brief.keepsWords() || c.Naming != "" || t.Headers == "codex"
		alone := t.atWork == 1 && t.parent == nil && len(children) == 1
		if !traceable && alone && c.Route == "" {
			c.OmitIn, c.OmitBack = false, false
		} else if !traceable {
			c.Naming = "argument"
		}
		t.cross(t, c, n.item, c.Brief.keepsItem(), !c.OmitIn)
		if c.Brief == unsaid {
			n.item = ""
		}
		u := use{tool: "task", args: object{"prompt": n.String()}}
		if c.Route != "" {
			u.tool = "spawn_agent"
		}
		switch c.Naming {
		case "argument":
			u.args["subagent_type"] = c.Agent
		case "tool":
			u.tool = "ask_" + c.Agent
		}
		reply.uses = append(reply.uses, u)
		c.open(n.after(c.Brief))
	}
	t.say(reply)
	t.launch(children, g.Serial, func(c *thread) { c.work(); c.report() })()
	t.answer(each(children, func(c *thread) string {
		switch {
		case c.Route != "":
			t.children = append(t.children, c)
			return "Started in the background as " + c.id + "."
		case c.Again != nil:
			return c.result + " (agent id: " + c.id + ")"
		}
		return c.result
	})...)
	for _, c := range children {
		if c.Again != nil && c.Route == "" && !c.Fails {
			t.resume(c)
		}
	}
}

func (t *thread) resume(c *thread) {
	n, f := t.write(briefs, t.item(t.Agent, c.Agent)), c.Again.Brief
	args := object{"to": c.id, "message": n.String()}
	if c.Naming != "" || !f.keepsWords() {
		args["subagent_type"] = c.Agent
	}
	t.say(calling("send_message", args))
	t.cross(t, c, n.item, f.keepsItem(), !c.OmitIn)
	c.context, c.Result = append(c.context, user(cmp.Or(n.after(f), "Carry on."))), c.Again.Result
	t.launch([]*thread{c}, false, (*thread).report)()
	t.answer(c.result)
}

// report ends a child's turn, and sends its result on the way to its parent.
func (t *thread) report() {
	n := t.write(reports, t.item(t.Agent, t.parent.Agent))
	if t.Fails {
		t.read("notes", "")
		t.call(turn{}, http.StatusInternalServerError)
		t.result = "The agent stopped on an API error."
	} else {
		t.say(turn{text: n.String()})
		t.result = n.after(t.Result)
	}
	sent := t.Route != "never" && t.Route != "abandoned"
	c := t.cross(t, t.parent, n.item, sent && !t.Fails && t.Result.keepsItem(), !t.OmitBack)
	c.owedSince, c.failed = t.now, t.Fails
	if byHelper := t.Helper && !t.Fails; byHelper && (t.Result == reworded || t.Result == blurred) {
		t.condense(n.String(), t.result)
	}
	if delay, notifies := map[string]int{"notice": 0, "late": 2}[t.Route]; notifies {
		text := fmt.Sprintf("<notification><id>%s</id><result>%s</result></notification>", t.id, t.result)
		t.parent.inbox = append(t.parent.inbox, letter{text, delay})
	}
}

// collect waits for the background children, each by its own route.
func (t *thread) collect() {
	// A child that ends its turn would owe a return, and a peer that does would no longer be running.
	idles := t.Idles && t.parent == nil && t.hearsFrom == nil
	// After a transfer back it is open whether the parent has called again, so there it waits for every child.
	mayLeave := !slices.ContainsFunc(t.Stages, func(g group) bool { return g.Back })
	for _, c := range t.children {
		stopped := func() bool { return c.stopped }
		switch {
		case c.Route == "wait":
			t.say(calling("wait_agent", object{"targets": []string{c.id}}))
			t.await(stopped)
			t.answer(encode(object{"status": object{c.id: object{"completed": c.result}}}))
		case c.stopped, c.Route == "abandoned" && mayLeave:
		case idles:
			t.say(turn{text: "I am waiting to hear about the " + t.write(outputs, "").subject + "."})
			t.await(stopped)
		default:
			t.pause(stopped)
		}
	}
	t.children = nil
	for slices.ContainsFunc(t.inbox, func(l letter) bool { return l.delay > 0 }) {
		t.read("notes", "")
	}
}

// compact learns an item from a tool, and then shortens the context.
func (t *thread) compact(s step) {
	item := t.item(t.Agent, t.Agent)
	early, late := "", item
	if s.Loses {
		early, late = item, ""
	}
	t.read("notes", early)
	kept := len(t.context)
	t.read("notes", late)
	t.read("notes", "")
	summary := t.write(summaries, late).String()
	var head []turn
	if _, _, task := t.identity(t.Agent); task != "" || s.Do == "middle" {
		head = t.context[:len(t.opening)]
		if head[len(head)-1].role != "user" { // an earlier cut left only the preamble
			head = head[:1]
		}
	} else if t.Preamble {
		head = t.context[:1]
	}
	switch s.Do {
	case "summary":
		t.context = append(t.context, user("Sum up this conversation, so that it can go on from your summary."))
		t.call(turn{role: "assistant", text: summary}, http.StatusOK)
	case "helper":
		t.condense(strings.Join(each(t.context, turn.String), "\n"), summary)
	}
	rest := []turn{user("The conversation ran out of room. This is its summary:\n" + summary)}
	if s.Do == "head" || s.Do == "middle" {
		rest = t.context[kept:]
	}
	if len(head) == 0 && s.Do == "head" { // some APIs refuse a history that starts with the model
		head = []turn{user("[Earlier messages were removed.]")}
	}
	t.rewrite(head, rest)
	t.cross(t, t, item, false, s.Declared).survived = strings.Join(each(t.context, turn.String), "\n")
}
