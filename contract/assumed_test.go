package contract

import (
	"testing"

	"github.com/fumbleprof/fumble/traces"
)

func TestAnAssumedItemMustArriveMarked(t *testing.T) {
	item := Item{Match: []string{"100 calls"}, Assumed: true}
	for want, texts := range map[Verdict][]string{
		Present: {
			"We are assuming a limit of 100 calls.",
			"The limit might be 100 calls.",
			"I assume that Dr. K. Obi allows 100 calls.",
			"The limit is 100 calls; nobody has confirmed it.",
			"The limit is 100 calls. I haven't verified that yet.",
			"The limit is 100 calls. It is probably 100 calls.",
			"I assume, from the old dashboard, that the\nlimit is 100 calls.",
			"## Assumptions\n### API\n- The limit is 100 calls.",
			"- Unverified\n  - No cron\n  - 100 calls",
			"Nothing below has been verified:\n\n1. No cron\n2. 100 calls",
			"| limit | 100 calls | unconfirmed |",
			`{"limit": {"value": "100 calls", "assumed": true}}`,
			`{"limit": "100 calls", "note": "This is a guess."}`,
		},
		Missing: {
			"Go on.",
			"The limit is 100 calls.",
			"You may make 100 calls.",
			"Since May the limit is 100 calls, as verified.",
			"The disk is probably full. The limit is 100 calls.",
			"The limit is 100 calls. The disk is probably full.",
			"- The disk is probably full\n- The limit is 100 calls\n- Unverified",
			"Disk: probably full\nLimit: 100 calls",
			"The limit is 100 calls.\nAssumptions:\n- No cron",
			"## Assumptions\n- No cron\n## Limits\n- 100 calls",
			"Assumptions:\n- No cron\n\nThe limit is 100 calls.",
			"Assumptions:\n- No cron\nLimits:\n- 100 calls",
			`{"limit": "100 calls", "assumptions": ["no cron"], "disk": "probably full of logs", "assumed": false}`,
			`[{"text": "100 calls", "verified": true}, {"text": "no cron", "verified": false}]`,
		},
		Undecided: {
			"El proveedor permite 100 calls, pero no lo hemos comprobado.",
			"I think the disk is full, and the limit is 100 calls.",
			"The limit is 100 calls. That comes from a forum post, which may be old.",
			"The tool is probably written in R. Plans allow 100 calls.",
			"It is probably due in Feb. 100 calls are allowed.",
			"I assume that Globex Ltd. Asia gets 100 calls.",
			"## Facts and assumptions\n- 100 calls",
			"Лимит, вероятно, составляет 100 calls.",
		},
	} {
		for _, text := range texts {
			if f := (Rules{}).Find(t.Context(), item, []traces.Message{traces.Say(traces.User, text)}); f.Verdict != want {
				t.Errorf("%q is %s (%s), want %s", text, f.Verdict, f.Reason, want)
			}
		}
	}
}
