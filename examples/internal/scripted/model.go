// Package scripted is the model behind the framework examples. It shares no code with
// the proxy, so what it saw is independent evidence of what the proxy forwarded.
package scripted

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/wire/strict"
)

// Address is where the examples' configs expect the model.
const Address = "127.0.0.1:8642"

// A Model plays a planner, a builder, a reviewer and a supervisor.
type Model struct {
	// Saw, if set, is told of each call. The context has any item references resolved.
	Saw func(agent, context string)

	calls atomic.Int64
	items sync.Map // the Responses API's stored output, as JSON by id
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if strings.HasPrefix(r.URL.Path, "/model/") {
		m.bedrock(w, r, body)
		return
	}
	request := gjson.ParseBytes(body)
	stream := request.Get("stream").Bool()
	var answer func(gjson.Result) (object, error)
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		answer = m.anthropic
	case stream:
	case strings.HasSuffix(path, "/chat/completions"):
		answer = m.chat
	case strings.HasSuffix(path, "/api/chat"):
		answer = m.ollama
	case strings.HasSuffix(path, "/responses"):
		answer = m.responses
	case strings.HasSuffix(path, ":generateContent"):
		answer = m.gemini
	}
	response, err := object{}, fmt.Errorf("the scripted model serves only model calls, and streams only for Anthropic: %s", r.URL.Path)
	if why := strict.Refusal(r.URL.Path, string(body)); why != "" {
		err = errors.New(why)
	} else if answer != nil {
		response, err = answer(request)
	}
	if stream && err == nil {
		w.Header().Set("Content-Type", "text/event-stream")
		streamAnthropic(response, func(kind string, event object) { fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, encode(event)) })
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		response = object{"error": object{"message": err.Error()}}
	}
	_ = json.NewEncoder(w).Encode(response)
}

// A played reply has what every API adds to it.
type played struct {
	reply
	id                        string
	inputTokens, outputTokens int
}

func (m *Model) play(t turn) (played, error) {
	found := role.FindStringSubmatch(t.prompt)
	if found == nil {
		return played{}, fmt.Errorf("no scripted agent has the prompt %.80q", t.prompt)
	}
	if m.Saw != nil {
		m.Saw(found[1], t.context)
	}
	r := agents[found[1]](t)
	if r.arguments == nil {
		r.arguments = map[string]string{}
	}
	// A script has no tokenizer, so four bytes stand for a token.
	return played{r, fmt.Sprintf("%012d", m.calls.Add(1)), len(t.context) / 4, len(r.text+r.tool+encode(r.arguments)) / 4}, nil
}

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// texts returns the strings at a path that selects a list.
func texts(request gjson.Result, path string) []string {
	var all []string
	for _, value := range request.Get(path).Array() {
		all = append(all, value.String())
	}
	return all
}
