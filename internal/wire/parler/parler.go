// Package parler reads Parler's typed handoff, a message part such as
// {"kind":"com.parler.handoff","next":…,"summary":…,"to":…,"bundle":…}.
package parler

import (
	"strings"

	"github.com/fumbleprof/fumble/internal/text"
)

const kind = "com.parler.handoff"

// Unaddressed is the receiver of a handoff whose `to` is absent. Only `next` is required.
const Unaddressed = "(anyone)"

// Receiver finds a handoff part anywhere in the text, and returns whom it is for.
func Receiver(s string) (string, bool) {
	if !strings.Contains(s, kind) {
		return "", false
	}
	for _, l := range text.Layers(s) {
		if l.Text != kind || l.Node == nil || l.Node.Key != "kind" || l.Node.Parent.Cut {
			continue
		}
		if to := l.Node.Parent.Member("to"); to != nil && to.Inner != nil && strings.TrimSpace(to.Inner.Text) != "" {
			return to.Inner.Text, true
		}
		return Unaddressed, true
	}
	return "", false
}
