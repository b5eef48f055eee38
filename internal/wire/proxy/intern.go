package proxy

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/traces"
)

// An interner keeps one copy of each text in a trial. Clients resend their history with
// every call, and what is parsed from a body points into it, so the bodies would all stay in memory.
type interner struct {
	texts map[string]string
	last  []traces.Message
}

func (in *interner) call(call *traces.Call) {
	in.text(&call.Model)
	for i := range call.Tools {
		in.text(&call.Tools[i])
	}
	for i := range call.Context {
		m := &call.Context[i]
		in.text(&m.Name)
		in.text(&m.ID)
		if i < len(in.last) && slices.Equal(m.Parts, in.last[i].Parts) {
			m.Parts = in.last[i].Parts
			continue
		}
		for j := range m.Parts {
			p := &m.Parts[j]
			for _, text := range []*string{&p.Text, &p.Tool, &p.CallID, &p.Media} {
				in.text(text)
			}
		}
	}
	in.last = call.Context
}

func (in *interner) text(text *string) {
	kept, ok := in.texts[*text]
	if !ok {
		kept = strings.Clone(*text)
		in.texts[kept] = kept
	}
	*text = kept
}
