package profiler_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/fumbleprof/fumble/profiler"
)

// spoils are the ways in which a trial goes wrong, other than by losing its item. The model acts on those that it knows.
var spoils = []string{
	"crash", "hang", "around", "unknown block", "file", "stored history", "unreadable", "two agents", "cut prompt", "refused brief",
	"400", "401", "408", "429", "500", "cut stream", "error event", "error under 200", "stall", "pings", "filtered",
}

func spoiledModel(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	const chunk = `data: {"choices":[{"delta":{"content":"Build it. "}}]}` + "\n\n"
	status, tokens := 0, 9
	switch spoil := r.Header.Get("Spoil"); spoil {
	case "hang":
		<-r.Context().Done()
		return
	case "cut stream", "error event", "stall", "pings":
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, chunk, map[string]string{"error event": `data: {"error":{"message":"busy"}}` + "\n\n"}[spoil])
		if _ = http.NewResponseController(w).Flush(); spoil == "stall" {
			<-r.Context().Done()
		}
		for spoil == "pings" && r.Context().Err() == nil {
			fmt.Fprint(w, ": keep-alive\n\n")
			_ = http.NewResponseController(w).Flush()
			time.Sleep(20 * time.Millisecond)
		}
		return
	case "filtered":
		fmt.Fprint(w, `{"choices":[{"message":{},"finish_reason":"content_filter"}]}`)
		return
	case "error under 200":
		fmt.Fprint(w, `{"error":{"code":502}}`)
		return
	case "cut prompt":
		tokens = 600
	default:
		if _, err := fmt.Sscan(spoil, &status); err == nil {
			w.WriteHeader(status)
			return
		}
	}
	fmt.Fprintf(w, `{"id":"reply-1","choices":[{"message":{"content":"Build it."}}],"usage":{"prompt_tokens":%d}}`, tokens)
}

// playSpoiled runs a and then b. With lossy, the budget never reaches b.
func playSpoiled(ctx context.Context, env profiler.Env, spoil string, lossy bool) error {
	ask := func(prompt, content, more, spoil string) {
		limit := time.Minute
		if spoil == "hang" || spoil == "stall" || spoil == "pings" {
			limit = time.Second
		}
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		body := fmt.Sprintf(`{"messages":[{"role":"system","content":%q},{"role":"user","content":%s}]%s}`, prompt, content, more)
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, env.Getenv("OPENAI_BASE_URL")+"/chat/completions", strings.NewReader(body))
		request.Header.Set("Spoil", spoil)
		if response, err := http.DefaultClient.Do(request); err == nil {
			_, _ = io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
	}
	if spoil == "around" {
		return nil
	}
	ask("You are a.", `"`+theBudget+`"`, "", strings.TrimPrefix(spoil, "cut prompt"))
	prompt, brief, more, own := "You are b.", `"Build it."`, "", ""
	switch spoil {
	case "":
		brief = `"` + map[bool]string{false: theBudget, true: "Build it."}[lossy] + `"`
	case "crash":
		return errors.New("crashed")
	case "unknown block":
		brief = `[{"type":"memo","ref":"m1"}]`
	case "file":
		brief = `[{"type":"file","file":{"file_id":"f1"}}]`
	case "stored history":
		more = `,"continue_from":"reply-1"`
	case "unreadable":
		more = `,"temperature":NaN`
	case "two agents":
		prompt += " You are c."
	case "refused brief":
		brief, own = `"`+theBudget+`"`, "400"
	case "cut prompt":
		brief, own = `"`+theBudget+strings.Repeat(" More words.", 900)+`"`, spoil
	}
	ask(prompt, brief, more, own)
	return nil
}

func gateOn(t *testing.T, edge string, s profiler.Settings, play func(context.Context, profiler.Env) error) *profiler.Report {
	t.Helper()
	model := httptest.NewServer(http.HandlerFunc(spoiledModel))
	defer model.Close()
	s.NoInject = true
	r, err := profiler.Profile(t.Context(), profiler.Options{
		ConfigText: causeConfig + "  a->b: {requires: [budget], " + edge + "}", Settings: s, Jobs: 24,
		Upstream: map[string]string{"openai": model.URL}, Workflow: play,
	})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// The lossy workflow's losses are all in its spoiled trials, so that only doubt stands between it and a pass.
func TestSpoiledTrialsNeitherPassALossyWorkflowNorFailACleanOne(t *testing.T) {
	const trials = 48
	for seed := range uint64(len(spoils) + 6) {
		random := rand.New(rand.NewPCG(seed, 0))
		var spoiled [trials + 1]string
		for n := range spoiled {
			kind := int(seed)
			if kind >= len(spoils) {
				kind = random.IntN(len(spoils))
			}
			if n%8 == 2 || random.IntN(5) == 0 {
				spoiled[n] = spoils[kind]
			}
		}
		for _, limit := range []string{"max_loss: 0", "max_loss: 10%"} {
			s := profiler.Settings{Trials: trials, StopEarly: random.IntN(2) == 0}
			r := gateOn(t, limit, s, func(ctx context.Context, env profiler.Env) error {
				return playSpoiled(ctx, env, spoiled[env.Trial], false)
			})
			if e := r.Edges[0]; r.Verdict == profiler.Pass || r.Verdict == profiler.Fail || e.NotReached > 0 {
				t.Errorf("%s with %q: %s, %+v", limit, spoiled[2], r.Verdict, e)
			}
		}
	}
}

func TestAHealthyWorkflowHasNoDoubt(t *testing.T) {
	for lossy, want := range map[bool]profiler.Verdict{false: profiler.Pass, true: profiler.Fail} {
		r := gateOn(t, "max_loss: 5%", profiler.Settings{Trials: 72}, func(ctx context.Context, env profiler.Env) error { return playSpoiled(ctx, env, "", lossy) })
		if e := r.Edges[0]; r.Verdict != want || e.Unaccounted+e.Undecided > 0 || !strings.Contains(r.Warnings[0], "one sample") {
			t.Errorf("%s, %q, %+v", r.Verdict, r.Warnings, e)
		}
	}
}

func TestWhatCannotBeReadCanBeIgnored(t *testing.T) {
	r := gateOn(t, "unreadable: ignore", profiler.Settings{Trials: 3}, func(ctx context.Context, env profiler.Env) error {
		return playSpoiled(ctx, env, []string{"file", "stored history", "unreadable"}[env.Trial-1], false)
	})
	if e := r.Edges[0]; e.Lost != 2 || e.NotReached != 1 || e.Unaccounted != 0 {
		t.Errorf("%+v", e)
	}
}

func TestADelegationThatNobodyTookLeavesATrialUnaccounted(t *testing.T) {
	for tool, want := range map[string]bool{"spawn_agent": true, "ask_b": true, "ask_user": false, "spawn_process": false, "search": false} {
		call := modelSays("").calling(tool, aBrief)
		scored, _ := runScript(t, "a->b"+needsBudget, false, by("a", fullTask, call), by("a", fullTask, call, toolSays(tool, "Done."), finished))
		if got := len(scored.Gaps) > 0; got != want {
			t.Errorf("%s: %+v", tool, scored.Gaps)
		}
	}
}

func TestATwinThatTheModelRefusesIsVoid(t *testing.T) {
	scored, _ := runScript(t, "a->b"+needsBudget, true, by("a", fullTask, modelSays(theBudget)), by("b", userSays(theBudget+" Refuse without it."), finished))
	if twin := scored.Twin; !strings.Contains(twin.Void, "400") {
		t.Errorf("outcome %q%s", twin.Outcome, twin.Void)
	}
}

func TestWhenExemptsNoBriefThatIsInDoubt(t *testing.T) {
	r := gateOn(t, "when: budget", profiler.Settings{Trials: 2}, func(ctx context.Context, env profiler.Env) error {
		return playSpoiled(ctx, env, []string{"file", "500"}[env.Trial-1], false)
	})
	if e := r.Edges[0]; e.Undecided != 2 {
		t.Errorf("%+v", e)
	}
}

func TestCallsThatMayGoAroundTheProxyLeaveATrialUnaccounted(t *testing.T) {
	play := func(ctx context.Context, env profiler.Env) error {
		if env.Trial > 2 {
			return playSpoiled(ctx, env, "", false)
		}
		_ = playSpoiled(ctx, env, "crash", false) // b's call goes elsewhere
		return nil
	}
	var runs []*profiler.Report
	for _, host := range []string{"", "127.0.0.1:1"} {
		t.Setenv("ANTHROPIC_AWS_BASE_URL", host)
		runs = append(runs, gateOn(t, "max_loss: 0", profiler.Settings{Trials: 4}, play))
	}
	if runs[0].Verdict != profiler.Pass || runs[1].Verdict != profiler.Inconclusive || runs[1].Edges[0].Unaccounted != 2 {
		t.Errorf("%s, then %s with %+v", runs[0].Verdict, runs[1].Verdict, runs[1].Edges[0])
	}
}

func TestAReportReadFromJSONKeepsItsDoubt(t *testing.T) {
	read := func(spoil string) (r *profiler.Report) {
		data, _ := json.Marshal(gateOn(t, "handoffs: first", profiler.Settings{Trials: 60}, func(ctx context.Context, env profiler.Env) error {
			return playSpoiled(ctx, env, []string{"", spoil}[env.Trial%2], false)
		}))
		if err := json.Unmarshal(data, &r); err != nil {
			t.Fatal(err)
		}
		return r
	}
	if c, err := profiler.Compare(read(""), read("crash"), 0); err != nil || c.Verdict != profiler.Inconclusive {
		t.Errorf("%+v, %v", c, err)
	}
}
