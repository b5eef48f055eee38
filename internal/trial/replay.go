package trial

import (
	"maps"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/trial/proc"
	"github.com/fumbleprof/fumble/traces"
)

// A prefix serves a twin its observed trial's responses, so that the two differ by
// the fault alone and the calls before the edge cost nothing.
type prefix struct {
	recorded []*traces.Call
	quiet    map[string]string // texts without their noise
	// mirror is the copy that the twin runs in, if any. Paths in requests and replies differ by its root.
	mirror *proc.Mirror
}

// take returns the recorded reply to the same request, once. Parallel calls may come in any order.
func (p *prefix) take(call *traces.Call) *traces.Reply {
	if call.Stateful {
		return nil
	}
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, p.sameButForNoise} {
		if i := slices.IndexFunc(p.recorded, func(r *traces.Call) bool { return usable(r) && sameRequest(r, call, same) }); i >= 0 {
			reply := *p.recorded[i].Reply
			if p.mirror != nil {
				reply.Body = p.mirror.Moved(reply.Body)
			}
			p.recorded = slices.Delete(p.recorded, i, i+1)
			return &reply
		}
	}
	return nil
}

func usable(r *traces.Call) bool { return r.Error == "" && r.Reply != nil && r.Reply.Body != "" }

func sameRequest(a, b *traces.Call, sameText func(a, b string) bool) bool {
	// Two contexts that could not be read in full may differ in what was not read.
	whole := a.Incomplete == "" && b.Incomplete == ""
	sameRoute := a.API == b.API && a.Model == b.Model && a.Stream == b.Stream
	samePart := func(p, q traces.Part) bool {
		sameKind := p.Kind == q.Kind && p.Tool == q.Tool && p.Media == q.Media
		return sameKind && sameText(p.Text, q.Text)
	}
	sameMessage := func(m, n traces.Message) bool {
		return m.Role == n.Role && slices.EqualFunc(m.Parts, n.Parts, samePart)
	}
	if !whole || !sameRoute || !slices.EqualFunc(a.Context, b.Context, sameMessage) {
		return false
	}
	return sameTools(a.Tools, b.Tools) && maps.EqualFunc(a.Headers, b.Headers, sameText)
}

// sameTools ignores order, since some frameworks keep their tools in a set.
func sameTools(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// noise is what differs between two runs of the same code: ids that the client made, clocks, and the trial's own folder.
var noise = lazy.Regexp(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{32}\b` +
	`|\d\d:\d\d:\d\d(?:\.\d+)?|\b1\d{9}(?:\d{3}|\.\d+)\b|\bfumble-[a-z2-7]{16}\b`)

func (p *prefix) sameButForNoise(a, b string) bool {
	return a == b || p.withoutNoise(a) == p.withoutNoise(b)
}

func (p *prefix) withoutNoise(s string) string {
	if p.quiet == nil {
		p.quiet = map[string]string{}
	}
	if _, known := p.quiet[s]; !known {
		quiet := s
		if p.mirror != nil {
			quiet = strings.ReplaceAll(s, p.mirror.Root, "")
		}
		p.quiet[s] = noise().ReplaceAllString(quiet, "")
	}
	return p.quiet[s]
}
