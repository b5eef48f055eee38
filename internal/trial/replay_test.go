package trial

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/trial/proc"
	"github.com/fumbleprof/fumble/traces"
)

func TestNoise(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"in /tmp/fumble-ABCDEFGH234567AB/work", "in /tmp/fumble-ZYXWVUTS765432ZY/work", true},
		{"Now: 10:44:11.785793.", "Now: 10:44:12.000001.", true},
		{"call 0b0e7a52-6f0c-4a52-9d4e-1c2b3a4d5e6f", "call 9f8e7d6c-5b4a-4392-8170-aabbccddeeff", true},
		{`{"id":"a43281eb166b6a2d4","nickname":"Ada"}`, `{"id":"abaa2e40091fde2f0","nickname":"Bo the 2nd"}`, true},
		{"<duration_ms>72</duration_ms>", "<duration_ms>104</duration_ms>", true},
		{"The budget is $4,200.", "The budget is $4,300.", false},
	} {
		if new(prefix).sameButForNoise(c.a, c.b) != c.same {
			t.Errorf("%q and %q: want %v", c.a, c.b, c.same)
		}
	}
}

func TestAReplayedReplyNamesTheTwinsOwn(t *testing.T) {
	const (
		observed = "a43281eb166b6a2d4 in /tmp/fumble-ABCDEFGH234567AB"
		twin     = "abaa2e40091fde2f0 in /tmp/fumble-ZYXWVUTS765432ZY"
		live     = ""
	)
	stream := func(chunks string) (body string) {
		for chunk := range strings.SplitSeq(chunks, "|") {
			body += fmt.Sprintf("data: {\"index\":0,\"delta\":{\"text\":%q}}\n\n", chunk)
		}
		return body
	}
	request := func(texts ...string) *traces.Call {
		call := &traces.Call{Headers: map[string]string{"thread-id": strings.Fields(texts[0])[0]}}
		for _, text := range texts {
			call.Context = append(call.Context, traces.Say(traces.User, text))
		}
		return call
	}
	for name, c := range map[string]struct {
		said, want string // in chunks
		again      string // what the twin has where the observed request repeats itself
		thinking   bool
	}{
		"whole":              {said: "Wait for |" + observed, want: "Wait for |" + twin},
		"the user's folder":  {said: "Read |/app/a.txt", want: "Read |/tmp/copy/app/a.txt"},
		"a split id":         {said: "Wait for a43281eb|166b6a2d4", want: live},
		"a split folder":     {said: "Write /ap|p/a.txt", want: live},
		"signed reasoning":   {said: observed, thinking: true, want: live},
		"one id for two":     {said: observed, again: "0123456789abcdef0" + twin[17:], want: live},
		"nothing that moves": {said: "All |done.", again: "0123456789abcdef0" + twin[17:], want: "All |done."},
	} {
		r := request(observed, observed)
		r.Reply = &traces.Reply{Body: stream(c.said)}
		r.Output = []traces.Message{traces.Say(traces.Assistant, strings.ReplaceAll(c.said, "|", ""))}
		if c.thinking {
			r.Output[0].Parts[0].Kind = traces.Thinking
		}
		p := prefix{recorded: []*traces.Call{r}, mirror: &proc.Mirror{Root: "/tmp/copy", Source: "/app"}}
		got := p.take(request(twin, cmp.Or(c.again, twin)))
		if (got == nil) != (c.want == live) || got != nil && got.Body != stream(c.want) {
			t.Errorf("%s: got %+v, want %q", name, got, c.want)
		}
	}
}

func TestChunksAreJoinedFromBareLines(t *testing.T) {
	if got := joinChunks("{\"response\":\"/ap\"}\n{\"response\":\"p\"}\n"); got[".response"] != "/app" {
		t.Errorf("got %q", got)
	}
}
