package traces

import (
	"cmp"
	"time"
)

// A Call is one request to a model, with its reply.
type Call struct {
	Seq int `json:"seq"` // order of arrival within the trial, from 1
	// Agent is set where the source names the caller. Otherwise the config's
	// agents decide, each time the record is scored.
	Agent string `json:"agent,omitempty"`
	// Caller is set where a trace shows that this is the first call inside one of that agent's tools.
	Caller string `json:"caller,omitempty"`
	// Errand is the id of the tool call that started the call's thread, where a transcript shows it.
	Errand  string            `json:"-"`
	API     string            `json:"api,omitempty"`
	Model   string            `json:"model,omitempty"`
	Tools   []string          `json:"tools,omitempty"`   // names of the tools offered
	Headers map[string]string `json:"headers,omitempty"` // only those that tell agents and threads apart
	Stream  bool              `json:"stream,omitempty"`
	// Settings is a digest of what else in the request bears on the reply, such as its temperature, schemas and images.
	Settings string `json:"settings,omitempty"`
	// Route is the variable that led the call to the proxy.
	Route string    `json:"-"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end,omitzero"` // zero while the call is in flight

	// Context is all that the model was given, system prompt included, after any edits.
	Context []Message `json:"-"`
	Output  []Message `json:"-"`
	// Edits were applied to the client's request before it was forwarded.
	Edits []Edit `json:"edits,omitempty"`
	// Unedited says why edits that were due could not be made.
	Unedited string `json:"unedited,omitempty"`

	// Incomplete says why Context may lack something that the model had. An item
	// that is absent from such a context is undecided, not missing.
	Incomplete string `json:"incomplete,omitempty"`
	// LacksOnlyPrompt says that Incomplete is about the system prompt alone.
	LacksOnlyPrompt bool `json:"-"`
	// OutputIncomplete says the same of Output.
	OutputIncomplete string `json:"output_incomplete,omitempty"`
	// Opaque says that the history is a reference or blob that could not be read.
	Opaque bool `json:"opaque,omitempty"`
	// Cleared says that the server kept older tool results or thinking in Context from the model.
	Cleared bool `json:"cleared,omitempty"`
	// Compacted says that the call is the first after a compaction. Only a Transcript states that.
	Compacted bool `json:"-"`
	// Warmup says that the call only fills a cache, so that no agent speaks in it.
	Warmup bool `json:"warmup,omitempty"`
	// Stateful says that the call changes state on the server, so it cannot be replayed.
	Stateful bool `json:"stateful,omitempty"`
	// Refused says that the model never saw the call: fumble answered with an Error of its own, or halted the trial.
	Refused bool `json:"refused,omitempty"`
	// Cut says that the reply stopped at its token limit, or where its client stopped reading.
	Cut bool `json:"cut,omitempty"`
	// Echoed says that the raw reply has the request's text in a form that cannot be searched, such as tokens.
	Echoed bool `json:"-"`
	// Error is why the call gave no usable reply.
	Error string `json:"error,omitempty"`

	InputTokens  int    `json:"input_tokens,omitempty"`
	CachedTokens int    `json:"cached_tokens,omitempty"` // of the input
	OutputTokens int    `json:"output_tokens,omitempty"`
	Reply        *Reply `json:"reply,omitempty"`
	Replayed     bool   `json:"replayed,omitempty"` // Reply came from a recording, not the model
}

// Tokens returns the call's counts. Streams often give none, and then it takes four bytes of text for a token.
func (c *Call) Tokens() (input, output int, estimated bool) {
	if c.InputTokens+c.OutputTokens > 0 || c.Error != "" {
		return c.InputTokens, c.OutputTokens, false
	}
	estimate := func(messages []Message) int {
		bytes := 0
		for _, m := range messages {
			for _, p := range m.Parts {
				bytes += len(p.Text)
			}
		}
		return (bytes + 3) / 4
	}
	return estimate(c.Context), estimate(c.Output), true
}

// The headers by which coding agents mark a thread, and the thread that started it.
var (
	ThreadHeaders = []string{"x-claude-code-agent-id", "thread-id"}
	ParentHeaders = []string{"x-claude-code-parent-agent-id", "x-codex-parent-thread-id"}
)

// ThreadID returns the id that the source gives the call's thread, or "".
func (c *Call) ThreadID() string { return c.stated(ThreadHeaders) }

// ParentID returns the id of the thread that started the call's own, or "".
func (c *Call) ParentID() string { return c.stated(ParentHeaders) }

func (c *Call) stated(headers []string) (id string) {
	for _, name := range headers {
		id = cmp.Or(id, c.Headers[name])
	}
	return id
}

// StandIn is the API of a call that stands for an agent's span with no model call below it.
const StandIn = "agent span"

// Transcript is the API of a call that was rebuilt from a coding agent's own record.
const Transcript = "transcript"

// StatusHungUp stands in a Reply for a client that left before the model answered. It is no status of the model's.
const StatusHungUp = 499

// A Reply is a response as it came over the wire, but that binary frames are written as text.
type Reply struct {
	Status      int    `json:"status"`
	ContentType string `json:"content_type,omitempty"`
	Body        string `json:"body,omitempty"`
	// Closed says that the client had read enough of the stream, and closed it.
	Closed bool `json:"closed,omitempty"`
	// Truncated says that the prompt did not fit the model, so the server cut it.
	Truncated bool `json:"truncated,omitempty"`
}

// A Visit is a stretch of one thread's work, from one handoff to it until the next.
type Visit struct {
	Agent   string
	Number  int // counts this agent's visits in the trial, from 1
	Calls   []*Call
	Senders []*Visit
	// Thread tells the copies of an agent apart, from 1. Before is the same thread's last visit, if any.
	Thread int
	Before *Visit
}

// Last returns the visit's latest call.
func (v *Visit) Last() *Call { return v.Calls[len(v.Calls)-1] }
