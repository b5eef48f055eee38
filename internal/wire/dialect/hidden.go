package dialect

import (
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/traces"
)

var knownMembers = words.Set("member")

// ReplyIDs are the ids of one trial's replies. By one of them, a request in any API may refer to history on the server.
type ReplyIDs map[string]bool

// Add notes the ids in a reply, or in the first event of a stream.
func (ids ReplyIDs) Add(reply string) {
	const shortest = 4 // a shorter id, such as "1", turns up anywhere
	first := gjson.Parse(reply)
	if !first.IsObject() {
		for first = range events(reply) {
			break
		}
	}
	for _, path := range []string{"id", "responseId", "message.id", "response.id"} {
		if id := first.Get(path).Str; len(id) >= shortest {
			ids[id] = true
		}
	}
}

// Check marks the call as incomplete if a member of its request that is not known names an earlier reply.
func (ids ReplyIDs) Check(call *traces.Call, request []byte) {
	if len(ids) == 0 || call.Incomplete != "" {
		return
	}
	for name, value := range gjson.ParseBytes(request).ForEach {
		if !knownMembers[name.Str] && ids.anyIn(value) {
			call.Opaque = true
			call.Incomplete = fmt.Sprintf("the request's member %.40q names an earlier reply, so the server may hold more history", name.Str)
		}
	}
}

func (ids ReplyIDs) anyIn(value gjson.Result) bool {
	if value.Type != gjson.JSON {
		return ids[value.Str]
	}
	for _, inner := range value.ForEach {
		if ids.anyIn(inner) {
			return true
		}
	}
	return false
}

// HostsAgents reports whether a request has the vendor run agents on its own side.
func HostsAgents(request []byte) bool {
	hosted := gjson.GetBytes(request, "multi_agent")
	return hosted.IsObject() && hosted.Get("enabled").Type != gjson.False
}
