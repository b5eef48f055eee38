package parler

import "testing"

func TestReceiver(t *testing.T) {
	for text, want := range map[string]string{
		`{"kind":"com.parler.handoff","next":"test it","to":"tester"}`:                                 "tester",
		`{"to":"room","parts":[{"kind":"text"},{"kind":"com.parler.handoff","next":"go","to":"ops"}]}`: "ops",
		`{"kind":"com.parler.handoff","next":"go"}`:                                                    Unaddressed,
		`{"note":"com.parler.handoff","to":"tester"}`:                                                  "",
	} {
		if got, ok := Receiver(text); got != want || ok != (want != "") {
			t.Errorf("%s is for %q, want %q", text, got, want)
		}
	}
}
