package store

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fumbleprof/fumble/traces"
)

func TestARecordKeepsItsTrial(t *testing.T) {
	message := rapid.Custom(func(t *rapid.T) traces.Message {
		text := rapid.OneOf(rapid.SampledFrom([]string{"again", "a\nb"}), rapid.String())
		return traces.Say(rapid.SampledFrom([]traces.Role{traces.User, traces.Tool}).Draw(t, "role"), text.Draw(t, "text"))
	})
	messages := rapid.OneOf(rapid.Just[[]traces.Message](nil), rapid.SliceOfN(message, 0, 4))
	rapid.Check(t, func(t *rapid.T) {
		trial := &traces.Trial{
			Number: 1, Arm: traces.Injected, Injection: &traces.Injection{Before: messages.Draw(t, "before")},
			Calls:    []*traces.Call{{Context: messages.Draw(t, "context"), Output: messages.Draw(t, "output")}},
			Handoffs: []traces.Handoff{{Held: messages.Draw(t, "held"), Received: messages.Draw(t, "received")}},
		}
		line, _ := encode(trial)
		got, err := decode(line)
		if err != nil || !reflect.DeepEqual(got, trial) || strings.Count(string(line), "\n") != 1 || strings.Count(string(line), `"again"`) > 2 {
			t.Fatalf("%s: %+v, %v", line, got, err)
		}
	})
}

func FuzzOpen(f *testing.F) {
	f.Add(`{"number":1,"arm":"observed","calls":[{"context":[0]}],"messages":[{}]}` + "\r\n" + `{"number":1,"arm":"inj`)
	f.Add(`{"number":2,"arm":"observed","handoffs":[{"held":[7]}]}`)
	f.Add("\ufeff\n\n" + `{"number":1,"arm":"observed","x":` + strings.Repeat("[", 20_000))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(filepath.Join(dir, trialsFile), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		r := &Run{Dir: dir}
		defer r.Close()
		if err := r.open(os.O_RDONLY); err != nil {
			t.Fatal(err)
		}
		for _, number := range r.Numbers() {
			if arms, err := r.Load(number); (arms == nil) == (err == nil) {
				t.Fatalf("trial %d: %v, %v", number, arms, err)
			}
		}
	})
}
