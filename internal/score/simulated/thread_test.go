package simulated_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/wire/dialect"
	"github.com/fumbleprof/fumble/traces"
)

const helper = "condenser"

// childHeader is the header that only a child's calls bear, by harness.
var childHeader = map[string]string{"codex": "x-codex-parent-thread-id", "claude": "x-claude-code-agent-id"}

// A thread is one conversation with the model, as a harness keeps it.
type thread struct {
	*player
	job
	id       string
	parent   *thread
	pace     *rand.Rand
	context  []turn
	opening  []turn
	inbox    []letter
	children []*thread // those in the background that it has not collected
	lastCall int       // when its latest call began
	shown    int       // how much of the context the transcript has
	flaky    bool      // its next call fails once
	stopped  bool
	result   string // what its parent is to get

	writesTo, hearsFrom *thread
	message             fate
	wrote               bool
}

// A letter joins a thread's context once the thread has made delay more calls.
type letter struct {
	text  string
	delay int
}

func (p *player) thread(j job, parent *thread) *thread {
	p.threads++
	id := fmt.Sprintf("a%dc%x", p.threads, 4096+211*p.threads)
	return &thread{player: p, job: j, id: id, parent: parent, pace: rand.New(rand.NewPCG(j.Pace, 2))}
}

// open starts the context afresh with a user's turn.
func (t *thread) open(text string) {
	_, _, task := t.identity(t.Agent)
	text = strings.TrimSpace(task + "\n" + text)
	if text == "" {
		text = "Begin."
	}
	switch {
	case t.Preamble && task != "": // the task must be in the first user message
		t.opening = []turn{user(preamble + "\n" + text)}
	case t.Preamble:
		t.opening = []turn{user(preamble), user(text)}
	default:
		t.opening = []turn{user(text)}
	}
	t.rewrite(t.opening)
}

func (t *thread) rewrite(context ...[]turn) { t.context, t.shown = slices.Concat(context...), 0 }

func (t *thread) headers() map[string]string {
	switch isChild := t.parent != nil; {
	case t.Headers == "codex" && isChild:
		return map[string]string{"thread-id": t.id, childHeader["codex"]: t.parent.id}
	case t.Headers == "codex" && t.Agent != helper:
		return map[string]string{"thread-id": t.id}
	case t.Headers == "claude" && isChild:
		return map[string]string{childHeader["claude"]: t.id}
	}
	return nil
}

// call records one model call. With any status but 200 the reply is never given.
func (t *thread) call(reply turn, status int) {
	t.sleep(t.pace.IntN(pick(t.pace, 10, 100, 900)))
	api, tools := apis[t.API], t.tools
	if t.Agent == helper {
		tools = nil
	}
	_, prompt, _ := t.identity(t.Agent)
	body := api.request(prompt, slices.Concat(each(t.context, api.turn)...), each(tools, api.tool))
	c := &traces.Call{Seq: len(t.trial.Calls) + 1, Start: t.time(), Headers: t.headers()}
	d := t.dialects.For(http.MethodPost, api.path)
	if err := dialect.ReadRequest(d, c, api.path, []byte(encode(body))); err != nil {
		panic(err)
	}
	t.trial.Calls, t.lastCall = append(t.trial.Calls, c), t.now
	t.transcript = append(t.transcript, "")

	t.sleep(20 + t.pace.IntN(pick(t.pace, 100, 600, 2500)))
	answer, said := api.reply(fmt.Sprint(c.Seq), reply, api.turn(reply)), reply.String()
	if status != http.StatusOK {
		answer, said = object{"error": object{"type": "api_error", "message": "Overloaded"}}, fmt.Sprint(status)
	}
	c.End, c.Reply = t.time(), &traces.Reply{Status: status, ContentType: "application/json", Body: encode(answer)}
	dialect.ReadReply(d, c)

	news := strings.Join(each(t.context[t.shown:], turn.String), " | ")
	if t.shown > 0 {
		news = "+ " + news
	}
	t.transcript[c.Seq-1] = fmt.Sprintf("%2d %5d-%-5d %s/%s  %s  => %s",
		c.Seq, t.lastCall, t.now, t.Agent, t.id, strings.ReplaceAll(news, preamble, "<preamble>"), said)
	t.shown = len(t.context)
}

func (t turn) String() string {
	words := []string{strings.ReplaceAll(t.text, "\n", " ")}
	for _, u := range t.uses {
		if t.role == "tool" {
			words = append(words, "["+u.result+"]")
		} else {
			words = append(words, u.tool+encode(u.args))
		}
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// say has the model give a reply, after the letters that are due have been delivered.
func (t *thread) say(reply turn) {
	var later []letter
	for _, l := range t.inbox {
		if l.delay == 0 {
			t.context = append(t.context, user(l.text))
		} else {
			later = append(later, letter{l.text, l.delay - 1})
		}
	}
	t.inbox = later
	if t.context[len(t.context)-1].role == "assistant" {
		t.context = append(t.context, user("Carry on."))
	}
	reply.role = "assistant"
	for i := range reply.uses {
		t.uses++
		reply.uses[i].id = fmt.Sprintf("call_%d", t.uses)
	}
	if t.flaky {
		t.flaky = false
		t.call(reply, pick(t.pace, http.StatusTooManyRequests, http.StatusInternalServerError))
	}
	t.call(reply, http.StatusOK)
	t.context = append(t.context, reply)
}

// answer gives the results of the last reply's tool calls.
func (t *thread) answer(results ...string) {
	uses := slices.Clone(t.context[len(t.context)-1].uses)
	for i := range uses {
		uses[i].result = results[i]
	}
	t.context = append(t.context, turn{role: "tool", uses: uses})
}

// read runs an ordinary tool, whose result holds the item if there is one.
func (t *thread) read(folder, item string) {
	n := t.write(outputs, item)
	t.say(calling("read_file", object{"path": folder + "/" + strings.ReplaceAll(n.subject, " ", "_") + ".md"}))
	t.answer(n.String())
}

// pause runs a tool that takes until ready holds.
func (t *thread) pause(ready func() bool) {
	t.say(calling("shell", object{"command": fmt.Sprint("sleep ", 5+t.uses)}))
	t.await(ready)
	t.answer("exit 0")
}

// condense has the helper turn one text into another.
func (t *thread) condense(from, to string) {
	h := t.thread(job{Agent: helper, Pace: t.Pace}, nil)
	h.rewrite([]turn{user(from)})
	h.say(turn{text: to})
}
