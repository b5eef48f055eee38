package examples

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// An agent is a script. Like a model, it knows only what its request holds.
type agent func(turn) message

// A turn is one request, as a script sees it.
type turn request

// sees reports whether the text is anywhere in the context.
func (t turn) sees(text string) bool {
	return slices.ContainsFunc(t.Messages, func(m message) bool { return strings.Contains(m.Content, text) })
}

// quote returns the first line of the context that holds the text, or "".
func (t turn) quote(text string) string {
	for _, m := range t.Messages {
		for line := range strings.SplitSeq(m.Content, "\n") {
			if strings.Contains(line, text) {
				return line
			}
		}
	}
	return ""
}

// results returns the tool results so far.
func (t turn) results() []string {
	var results []string
	for _, m := range t.Messages {
		if m.Role == "tool" {
			results = append(results, m.Content)
		}
	}
	return results
}

// draw returns a number in [0, 1) that depends on the seed and its name alone.
func (t turn) draw(name string) float64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d/%s", t.Seed, name))
	return float64(binary.BigEndian.Uint64(sum[:])>>11) / (1 << 53)
}

// line returns the text if the condition holds.
func line(when bool, text string) string {
	if when {
		return text
	}
	return ""
}

// say returns a final reply of the lines that are not empty.
func say(lines ...string) message {
	return message{Role: "assistant", Content: strings.Join(slices.DeleteFunc(lines, func(l string) bool { return l == "" }), "\n")}
}

// use returns a reply that calls a tool with one argument.
func (t turn) use(tool, input string) message {
	arguments, _ := json.Marshal(map[string]string{"input": input})
	id := fmt.Sprintf("call_%d_%s", t.Seed, tool)
	return message{Role: "assistant", ToolCalls: []toolCall{{id, "function", function{tool, string(arguments)}}}}
}

// model serves the agents, each under its system prompt.
type model map[string]agent

func (m model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var t turn
	if json.NewDecoder(r.Body).Decode(&t) != nil || len(t.Messages) == 0 || m[t.Messages[0].Content] == nil {
		http.Error(w, "no scripted agent has this prompt", http.StatusBadRequest)
		return
	}
	reply, reason := m[t.Messages[0].Content](t), "stop"
	if len(reply.ToolCalls) > 0 {
		reason = "tool_calls"
	}
	// A script has no tokenizer, so four bytes stand for a token.
	usage := map[string]int{"prompt_tokens": int(r.ContentLength) / 4, "completion_tokens": len(reply.Content)/4 + 1}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(response{[]choice{{reply, reason}}, usage})
}
