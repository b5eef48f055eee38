package contract_test

import (
	"testing"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/inject"
	"github.com/fumbleprof/fumble/traces"
)

func TestADeletionCutsWhereTheRuleRead(t *testing.T) {
	match := func(phrase string) contract.Item { return contract.Item{Match: []string{phrase}} }
	owner := contract.Item{Path: "$.owner"}
	for _, c := range []struct {
		item       contract.Item
		text, want string
	}{
		{match("250"), `{"sizes":[100,250,500]}`, `{"sizes":[100,500]}`},
		{match("T&C"), "Q&amp;A is done. The T&amp;C changed. Ship it.", "Q&amp;A is done. Ship it."},
		{match("lint failed"), "\x1b[32mbuilt\x1b[0m\n\x1b[31mlint failed\x1b[0m\ndone", "\x1b[32mbuilt\x1b[0m\ndone"},
		{match("860"), "確認しました。在庫は８６０個です。お願いします。", "確認しました。お願いします。"},
		{owner, `{"owner": "ana", "log": ["a", "b… (cut)`, `{"log": ["a", "b… (cut)`},
		{owner, `{"owner": "ana", "lo`, `{"lo`},
		{owner, `… "z"], "n": 1, "owner": "ana"}`, `… "z"], "n": 1}`},
	} {
		messages := []traces.Message{traces.Say(traces.User, c.text)}
		spans := contract.Rules{}.Find(t.Context(), c.item, messages).Spans
		edits, err := inject.Delete{}.Edits(inject.Target{Item: c.item, Messages: messages, Spans: spans})
		if got := traces.Apply(messages, edits)[0].Text(); err != nil || got != c.want {
			t.Errorf("%q became %q (%v), want %q", c.text, got, err, c.want)
		}
	}
}
