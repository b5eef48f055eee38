package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatYAMLWouldChangeIsRefusedWithTheLineToType(t *testing.T) {
	for line, want := range map[string]string{
		"claim: Post it in #ops-eu":           "'Post it in #ops-eu'",
		"claim: Bo's room is # 12":            "'Bo''s room is # 12'",
		"match:\n      - PR #88":              "'PR #88'",
		"match: [soon, June 1, 2031]":         "'June 1, 2031'",
		"match: [Monday, 3 June]":             "'Monday, 3 June'",
		"match: [Globex, Inc.]":               "'Globex, Inc.'",
		`pattern: "\bfee\b"`:                  `'\bfee\b'`,
		`match: ["C:\temp"]`:                  `'C:\temp'`,
		"claim: It is late # see the ticket":  "",
		"claim: 'It is late' #see the ticket": "",
		"match: [June 1, July 2, 10, 20]":     "",
		`pattern: "\\bfee\\b\n"`:              "",
	} {
		c, err := Parse("f", t.TempDir(), "items:\n  x:\n    "+line+"\n")
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		if got := fmt.Sprint(c.Slip); (c.Slip == nil) != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestABlockValueEndsWithItsText(t *testing.T) {
	c, err := Parse("f", t.TempDir(), "redact:\n  - >\n    ID-\\d+\nitems:\n  x:\n    pattern: |\n      fee \\d\n")
	if err != nil || c.Items[0].Pattern != `fee \d` || c.Redact[0].String() != `ID-\d+` {
		t.Errorf("%+v, %v", c, err)
	}
}
