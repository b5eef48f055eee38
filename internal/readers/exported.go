package readers

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/fumbleprof/fumble/traces"
)

// readExportedTrial reads the span that fumble's own export has for a trial.
func readExportedTrial(t *traces.Trial, s *span) {
	if arm := traces.Arm(s.attrs["fumble.trial.arm"]); arm != traces.Observed {
		t.Arm = arm
	}
	t.Case = s.attrs["fumble.trial.case"]
	if s.failure != "" {
		t.Failure = "the workflow failed"
	}
	_ = json.Unmarshal([]byte(s.attrs["fumble.trial.values"]), &t.Values) // absent without --otel-content
}

// exportedHandoff reads the span for a handoff. Its verdict is left alone, since the contract may have changed.
func exportedHandoff(s *span) traces.Handoff {
	h := traces.Handoff{
		Edge: traces.Edge{From: s.attrs["fumble.handoff.from"], To: s.attrs["fumble.handoff.to"]}, At: at(s.start),
		Via: traces.ViaSpan, Untaken: strings.EqualFold(s.attrs["fumble.handoff.untaken"], "true"),
		Incomplete: s.attrs["fumble.handoff.incomplete"],
	}
	if s.attrs["fumble.handoff.via"] == "log" {
		h.Via = traces.ViaLog
	}
	read := func(point string) (messages []traces.Message) {
		if json.Unmarshal([]byte(s.attrs["fumble.handoff."+point]), &messages) != nil {
			return nil
		}
		return messages
	}
	h.Held, h.Sent, h.Received = read("held"), read("sent"), read("received")
	if s.attrs["fumble.handoff.received"] == "" {
		h.Incomplete = cmp.Or(h.Incomplete, "the export has no message text; export again with --otel-content")
	} else if h.Received == nil {
		h.Incomplete = cmp.Or(h.Incomplete, cutValue)
	}
	return h
}
