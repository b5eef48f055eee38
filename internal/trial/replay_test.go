package trial

import "testing"

func TestNoise(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"in /tmp/fumble-ABCDEFGH234567AB/work", "in /tmp/fumble-ZYXWVUTS765432ZY/work", true},
		{"Now: 10:44:11.785793.", "Now: 10:44:12.000001.", true},
		{"call 0b0e7a52-6f0c-4a52-9d4e-1c2b3a4d5e6f", "call 9f8e7d6c-5b4a-4392-8170-aabbccddeeff", true},
		{"The budget is $4,200.", "The budget is $4,300.", false},
	} {
		if new(prefix).sameButForNoise(c.a, c.b) != c.same {
			t.Errorf("%q and %q: want %v", c.a, c.b, c.same)
		}
	}
}
