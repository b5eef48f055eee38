package dialect

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/traces"
)

const compacted = "the history was compacted into a form that only the provider can read"

// A store mirrors what the Responses API keeps on its server, as far as one trial's exchanges show it.
type store struct {
	items         map[string]gjson.Result
	responses     map[string]history
	conversations map[string]history
	// given holds one copy of each input item, so that a resent history does not keep every body in memory.
	given map[string]gjson.Result
	// background finishes a call whose reply the client fetches later.
	background map[string]func(gjson.Result)
}

// A history is the items that a response or conversation stands for.
type history struct {
	items []gjson.Result
	// unseen says why there may be more.
	unseen string
	// diverged says that a rewrite has left the server with something else.
	diverged bool
}

func newStore() *store {
	return &store{
		items: map[string]gjson.Result{}, responses: map[string]history{}, conversations: map[string]history{},
		given: map[string]gjson.Result{}, background: map[string]func(gjson.Result){},
	}
}

func (s *store) response(id string) history {
	if h, ok := s.responses[id]; ok {
		return h
	}
	return history{unseen: "the request continues a stored response that this trial did not make"}
}

func (s *store) conversation(id string) history {
	if h, ok := s.conversations[id]; ok {
		return h
	}
	return history{unseen: "the request continues a stored conversation that this trial did not start"}
}

// isReference allows for the type being optional.
func isReference(item gjson.Result) bool {
	kind := item.Get("type").Str
	bareID := kind == "" && item.Get("id").Exists() && !item.Get("role").Exists()
	return kind == "item_reference" || bareID
}

// item returns what a reference stands for. Any other item, or an unknown reference, stands for itself.
func (s *store) item(item gjson.Result) gjson.Result {
	if stored, ok := s.items[item.Get("id").Str]; ok && isReference(item) {
		return stored
	}
	kept, ok := s.given[item.Raw]
	if !ok {
		kept = gjson.Parse(strings.Clone(item.Raw))
		s.given[kept.Raw] = kept
	}
	return kept
}

func (s *store) remember(items []gjson.Result) {
	for _, item := range items {
		if id := item.Get("id").Str; id != "" && !isReference(item) {
			s.items[id] = item
		}
	}
}

// with returns the history followed by a turn. The server forgets what came before a compaction of its own.
func (h history) with(input, output []gjson.Result) history {
	h.items = slices.Concat(h.items, input, output)
	isCompaction := func(item gjson.Result) bool { return item.Get("type").Str == "compaction" }
	if i := slices.IndexFunc(output, isCompaction); i >= 0 {
		h.items = output[i:]
	}
	return h
}

func (s *store) record(id string, q *request, output []gjson.Result) {
	s.remember(output)
	s.responses[id] = q.earlier.with(q.input, output)
	if q.conversation != "" {
		// Another call may have added to it meanwhile.
		h := s.conversation(q.conversation).with(q.input, output)
		h.diverged = h.diverged || q.earlier.diverged
		s.conversations[q.conversation] = h
	}
}

func (s *store) Keeps(path string) bool {
	return strings.Contains(path+"/", "/conversations/") || strings.HasPrefix(segmentAfter(path, "responses"), "resp")
}

func (s *store) keep(method, path string, request, response gjson.Result) {
	id, listed := segmentAfter(path, "conversations"), response.Get("data").Array()
	s.remember(listed)
	readable := request.IsObject() || request.Raw == ""
	switch finish := s.background[response.Get("id").Str]; {
	case finish != nil && slices.Contains([]string{"completed", "incomplete"}, response.Get("status").Str):
		delete(s.background, response.Get("id").Str)
		finish(response)
	case method == http.MethodPost && strings.HasSuffix(path, "/conversations") && readable:
		s.conversations[response.Get("id").Str] = history{items: s.added(request, nil)}
	case method == http.MethodPost && strings.HasSuffix(path, "/items"):
		h := s.conversation(id).with(s.added(request, listed), nil)
		if !request.IsObject() {
			h.unseen = "items were added to the stored conversation in a request that could not be read"
		}
		s.conversations[id] = h
	case method == http.MethodDelete && segmentAfter(path, "items") != "":
		s.conversations[id] = s.without(s.conversation(id), segmentAfter(path, "items"))
	}
}

// added returns the items that a request added. The server's list has their ids.
func (s *store) added(request gjson.Result, listed []gjson.Result) []gjson.Result {
	items := request.Get("items").Array()
	for i, item := range items {
		items[i] = s.item(item)
		if len(listed) == len(items) && isReference(items[i]) {
			items[i] = listed[i]
		}
	}
	return items
}

// without finds an item by its id or, since the server gives input its ids, by what a listing showed it to hold.
func (s *store) without(h history, id string) history {
	i := slices.IndexFunc(h.items, func(item gjson.Result) bool { return item.Get("id").Str == id })
	if listed, ok := s.items[id]; i < 0 && ok {
		want := responsesItem(listed, "")
		alike := func(p, q traces.Part) bool { return p.Text == q.Text && p.CallID == q.CallID }
		for j, item := range h.items {
			m := responsesItem(item, "")
			if m.ID == "" && m.Role == want.Role && slices.EqualFunc(m.Parts, want.Parts, alike) {
				i = j
			}
		}
	}
	if i < 0 {
		return history{unseen: "an item that this trial did not see was deleted from the stored conversation"}
	}
	h.items = slices.Delete(slices.Clone(h.items), i, i+1)
	return h
}
