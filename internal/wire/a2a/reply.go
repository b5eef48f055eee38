package a2a

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/wire/dialect"
)

// The states that end a remote agent's turn, as both versions spell them once normalised.
const (
	completed     = "completed"
	inputRequired = "input-required"
)

// A reply gathers a remote agent's answer from one response, or from the events of a stream.
type reply struct {
	content
	task, context string
	state         string
	// status is the text of the latest status message: the question, when input is required.
	status string
}

func (r *reply) ended() bool {
	return !slices.Contains([]string{"", "submitted", "working", "auth-required", "unspecified", "unknown"}, r.state)
}

// read takes one document. Version 1.0 wraps each kind of result in a member of its own, where 0.3 has a `kind`.
func (r *reply) read(document []byte) {
	r.documents = append(r.documents, document)
	if !dialect.ValidJSON(string(document)) {
		return
	}
	at := ""
	if r.get("jsonrpc").Exists() {
		at = "result"
	}
	for _, wrapper := range []string{"task", "message", "msg", "statusUpdate", "artifactUpdate"} {
		if r.get(join(at, wrapper)).IsObject() {
			at = join(at, wrapper)
			break
		}
	}
	result := r.get(at)
	r.task = cmp.Or(r.task, result.Get("taskId").Str, result.Get("id").Str)
	r.context = cmp.Or(r.context, result.Get("contextId").Str)
	if result.Get("role").Exists() {
		r.addParts(at)
		r.state = completed
		return
	}
	// A task's history echoes the caller's own message, so it is not part of the answer.
	for i := range result.Get("artifacts").Array() {
		r.addArtifact(join(join(at, "artifacts"), i), false)
	}
	if result.Get("artifact").IsObject() {
		r.addArtifact(join(at, "artifact"), result.Get("append").Bool())
		r.addValue(join(at, "metadata"))
	}
	if state := result.Get("status.state"); state.Exists() {
		r.state = strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(state.Str), "task_state_"), "_", "-")
		first := len(r.parts)
		r.addParts(join(at, "status.message"))
		r.status = ""
		for _, part := range r.parts[first:] {
			r.status += part.Text + "\n"
		}
		r.addValue(join(at, "metadata"))
	}
}
