package trial

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/wire/dialect"
	"github.com/fumbleprof/fumble/traces"
)

// A restoration is a part of a handoff, and its text with the missing claims added.
type restoration struct {
	sender   string
	role     traces.Role
	was, now string
}

// restorations are made again on every later call, since the client's history has none of them.
type restorations []restoration

func (w *watcher) restores(edge traces.Edge) bool {
	return slices.ContainsFunc(w.runner.variant.Restore, func(e traces.Edge) bool { return e.Covers(edge) })
}

// restoreCall returns the edits that add to each handoff in the call the claims that it lacks.
func (w *watcher) restoreCall(call *traces.Call, visit *traces.Visit, opened []opening) []traces.Edit {
	if visit == nil {
		return nil
	}
	for _, h := range opened {
		if !h.underContract || !w.restores(h.Edge) {
			continue
		}
		lacking := h.Handoff
		lacking.Received = traces.Apply(call.Context, w.restored.edits(visit.Agent, call.Context))
		claims := w.Restore(w.ctx, lacking, h.source)
		at, ok := lastWritable(call.Context, func(p *traces.Part) bool { return h.Parts == nil || h.Parts[p] })
		if !ok { // nothing came by it
			at, ok = lastWritable(call.Context, func(*traces.Part) bool { return true })
		}
		if claims != nil && ok {
			m, text := call.Context[at.Message], lacking.Received[at.Message].Parts[at.Part].Text
			w.restored = append(w.restored, restoration{h.From, m.Role, m.Parts[at.Part].Text, withClaims(text, claims)})
			w.trial.Varied = true
		}
	}
	return w.restored.edits(visit.Agent, call.Context)
}

// edits leaves the sender's own history alone.
func (all restorations) edits(agent string, context []traces.Message) (edits []traces.Edit) {
	for m, message := range context {
		for p, part := range message.Parts {
			for _, r := range slices.Backward(all) {
				if r.sender != agent && r.role == message.Role && r.was == part.Text && isWritable(part) {
					edits = append(edits, replacement(context, m, p, r.now))
					break
				}
			}
		}
	}
	return edits
}

// restoreDirect returns what the receiver of a tap, a remote agent or an episode is to get.
func (w *watcher) restoreDirect(h traces.Handoff, source Source) (received []traces.Message, changed bool) {
	if !w.restores(h.Edge) {
		return h.Received, false
	}
	claims := w.Restore(w.ctx, h, source)
	if claims == nil {
		return h.Received, false
	}
	at, ok := lastWritable(h.Received, func(*traces.Part) bool { return true })
	switch {
	case ok:
		text := withClaims(h.Received[at.Message].Parts[at.Part].Text, claims)
		received = traces.Apply(h.Received, []traces.Edit{replacement(h.Received, at.Message, at.Part, text)})
	case len(h.Received) == 0:
		received = []traces.Message{traces.Say(traces.User, withClaims("", claims))}
	default:
		return h.Received, false
	}
	w.trial.Varied = true
	return received, true
}

func isWritable(p traces.Part) bool {
	isValue := p.Structured && !strings.HasPrefix(p.Text, "{") && !strings.HasPrefix(p.Text, "[")
	return p.Sealed == "" && p.Kind != traces.Attachment && p.Kind != traces.Thinking && !isValue
}

func lastWritable(messages []traces.Message, fits func(*traces.Part) bool) (traces.Span, bool) {
	for m, message := range slices.Backward(messages) {
		for p := range slices.Backward(message.Parts) {
			if isWritable(message.Parts[p]) && fits(&message.Parts[p]) {
				return traces.Span{Message: m, Part: p}, true
			}
		}
	}
	return traces.Span{}, false
}

// plainPath is a JSONPath that names one member.
var plainPath = lazy.Regexp(`^\$(?:\.[A-Za-z_]\w*)+$`)

// withClaims keeps JSON valid. An object gains the member that an item's path names, or else "restored".
func withClaims(text string, items []contract.Item) string {
	for _, item := range items {
		// No path here can be refused.
		switch value := gjson.Parse(text); {
		case !dialect.ValidJSON(text), !value.IsObject() && !value.IsArray() && value.Type != gjson.String:
			body := strings.TrimRight(text, "\n")
			text = strings.TrimLeft(body+"\n\n", "\n") + item.Claim + text[len(body):]
		case value.IsArray():
			text, _ = sjson.Set(text, "-1", item.Claim)
		case value.Type == gjson.String:
			quoted, _ := json.Marshal(withClaims(value.Str, []contract.Item{item}))
			text = strings.Replace(text, value.Raw, string(quoted), 1)
		case plainPath().MatchString(item.Path) && item.Equals != nil:
			text, _ = sjson.SetRaw(text, item.Path[2:], string(item.Equals))
		case plainPath().MatchString(item.Path):
			text, _ = sjson.Set(text, item.Path[2:], item.Claim)
		default:
			text, _ = sjson.Set(text, "restored", strings.TrimSpace(value.Get("restored").Str+" "+item.Claim))
		}
	}
	return text
}

func replacement(messages []traces.Message, m, p int, text string) traces.Edit {
	return traces.Edit{Span: traces.Span{Message: m, Part: p, End: len(messages[m].Parts[p].Text)}, Text: text}
}

// compose returns edits to the messages that do first, which replace whole parts, and then second, which refer to their result.
func compose(messages []traces.Message, first, second []traces.Edit) []traces.Edit {
	after := traces.Apply(traces.Apply(messages, first), second)
	for i, e := range first {
		first[i].Text = after[e.Message].Parts[e.Part].Text
		second = slices.DeleteFunc(slices.Clone(second), func(s traces.Edit) bool { return s.Message == e.Message && s.Part == e.Part })
	}
	return append(first, second...)
}
