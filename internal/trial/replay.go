package trial

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/trial/proc"
	"github.com/fumbleprof/fumble/internal/wire/dialect"
	"github.com/fumbleprof/fumble/traces"
)

// A prefix serves a trial the responses of another, so that the two differ by
// the fault or the variant alone, and the calls before that cost nothing.
type prefix struct {
	recorded []*traces.Call
	// sameSettings is for another variant's trial, which may differ in a request's schema or temperature and nothing else.
	sameSettings bool
	quiet        map[string]quiet
	// mirror is the copy that the twin runs in, if any. Paths in requests and replies differ by its root.
	mirror *proc.Mirror
}

// take returns the recorded reply to the same request, once. Parallel calls may come in any order.
func (p *prefix) take(call *traces.Call) *traces.Reply {
	if call.Stateful {
		return nil
	}
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, p.sameButForNoise} {
		for i, r := range p.recorded {
			isAlike := !p.sameSettings || r.Settings == call.Settings
			if usable(r) && isAlike && sameRequest(r, call, same) {
				p.recorded = slices.Delete(p.recorded, i, i+1)
				return p.replyFor(r, call)
			}
		}
	}
	return nil
}

// replyFor returns r's reply with the twin's ids and folders in place of the observed trial's,
// or nil if that cannot be done safely.
func (p *prefix) replyFor(r, call *traces.Call) *traces.Reply {
	if isBound(r) && !sameRequest(r, call, func(a, b string) bool { return a == b }) {
		return nil
	}
	names, unclear := p.pairNames(r, call)
	move := func(s string) string {
		if p.mirror != nil {
			s = p.mirror.Moved(s)
		}
		return names.Replace(s)
	}
	isUnsafe := func(part traces.Part) bool {
		isSigned := part.Kind == traces.Thinking // the provider refuses it if it comes back changed
		isNamed := func(name string) bool { return strings.Contains(part.Text, name) }
		return isSigned && move(part.Text) != part.Text || slices.ContainsFunc(unclear, isNamed)
	}
	for _, m := range r.Output {
		if slices.ContainsFunc(m.Parts, isUnsafe) {
			return nil
		}
	}
	reply := *r.Reply
	reply.Body = move(reply.Body)
	moved := joinChunks(reply.Body)
	for place, whole := range joinChunks(r.Reply.Body) {
		if after, ok := moved[place]; ok && after != move(whole) {
			return nil // a name is split over chunks
		}
	}
	return &reply
}

// pairNames pairs the names in two requests that are the same but for noise.
// A name of r's is unclear if the twin has more than one in its places.
func (p *prefix) pairNames(r, call *traces.Call) (names *strings.Replacer, unclear []string) {
	var pairs []string
	twins := map[string]string{}
	sameRequest(r, call, func(a, b string) bool {
		if a == b {
			return true
		}
		observed, own := p.withoutNoise(a).names, p.withoutNoise(b).names
		for i, name := range observed[:min(len(observed), len(own))] {
			if twins[name] == "" {
				twins[name], pairs = own[i], append(pairs, name, own[i])
			} else if twins[name] != own[i] {
				unclear = append(unclear, name)
			}
		}
		return true
	})
	return strings.NewReplacer(pairs...), unclear
}

// joinChunks joins the strings that a stream's events have at the same place, as a client does.
func joinChunks(body string) map[string]string {
	chunks := map[string][]string{}
	var walk func(place string, value gjson.Result)
	walk = func(place string, value gjson.Result) {
		if value.Type == gjson.String {
			chunks[place] = append(chunks[place], value.Str)
		}
		if value.Type == gjson.JSON {
			place += value.Get("index").Raw + value.Get("output_index").Raw // parallel tool calls may take turns
			for key, member := range value.ForEach {
				walk(place+"."+key.Str, member)
			}
		}
	}
	for line := range strings.Lines(body) {
		if data := strings.TrimPrefix(line, "data:"); dialect.ValidJSON(data) { // Ollama's lines are bare
			walk("", gjson.Parse(data))
		}
	}
	joined := map[string]string{}
	for place, texts := range chunks {
		joined[place] = strings.Join(texts, "")
	}
	return joined
}

// isBound reports whether the API takes the call's reply back only behind the very same request.
func isBound(call *traces.Call) bool {
	return slices.ContainsFunc(call.Output, func(m traces.Message) bool {
		return slices.ContainsFunc(m.Parts, func(p traces.Part) bool { return p.Sealed == dialect.SignedThinking })
	})
}

func usable(r *traces.Call) bool { return r.Error == "" && r.Reply != nil && r.Reply.Body != "" }

func sameRequest(a, b *traces.Call, sameText func(a, b string) bool) bool {
	// Two contexts that could not be read in full may differ in what was not read.
	whole := a.Incomplete == "" && b.Incomplete == ""
	sameRoute := a.API == b.API && a.Model == b.Model && a.Stream == b.Stream
	if !whole || !sameRoute || !sameMessages(a.Context, b.Context, sameText) {
		return false
	}
	return sameTools(a.Tools, b.Tools) && maps.EqualFunc(a.Headers, b.Headers, sameText)
}

func sameMessages(a, b []traces.Message, sameText func(a, b string) bool) bool {
	samePart := func(p, q traces.Part) bool {
		sameKind := p.Kind == q.Kind && p.Tool == q.Tool && p.Media == q.Media
		return sameKind && sameText(p.Text, q.Text)
	}
	return slices.EqualFunc(a, b, func(m, n traces.Message) bool {
		return m.Role == n.Role && slices.EqualFunc(m.Parts, n.Parts, samePart)
	})
}

// sameTools ignores order, since some frameworks keep their tools in a set.
func sameTools(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
