package redact

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/traces"
)

func TestNotesOnATrialHoldNoSecret(t *testing.T) {
	const secret = "s3cret-key-4711"
	original := &traces.Trial{
		Shared: "cache/" + secret, Outages: []traces.Outage{{Service: secret}},
		Calls: []*traces.Call{{Unedited: secret, Context: []traces.Message{{Parts: []traces.Part{{Unread: secret}}}}}},
	}
	count := func(trial *traces.Trial) int { return strings.Count(fmt.Sprint(*trial, *trial.Calls[0]), secret) }
	stored := Redactor{}.With(secret).Trial(original, func(_, _ string) string { return "" })
	if count(stored) != 0 || count(original) != 4 {
		t.Errorf("the secret is %d times in the copy and %d times in the original", count(stored), count(original))
	}
}

func TestAReplyThatEchoesASecretAsTokensIsNotKept(t *testing.T) {
	const secret = "s3cret-key-4711"
	for prompt, isKept := range map[string]bool{"hello": true, secret: false} {
		call := &traces.Call{Context: []traces.Message{traces.Say(traces.User, prompt)}, Echoed: true, Reply: &traces.Reply{Body: "[1,2]", Truncated: true}}
		stored := Redactor{}.With(secret).Trial(&traces.Trial{Calls: []*traces.Call{call}}, func(_, _ string) string { return "" })
		if reply := stored.Calls[0].Reply; (reply.Body != "") != isKept || !reply.Truncated {
			t.Errorf("%s: %+v", prompt, reply)
		}
	}
}
