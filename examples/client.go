package examples

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
)

// The parts of Chat Completions that the examples use.
type (
	message struct {
		Role       string     `json:"role"`
		Content    string     `json:"content"`
		ToolCalls  []toolCall `json:"tool_calls,omitempty"`
		ToolCallID string     `json:"tool_call_id,omitempty"`
	}
	toolCall struct {
		ID       string   `json:"id"`
		Type     string   `json:"type"`
		Function function `json:"function"`
	}
	function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	}
	request struct {
		Model    string    `json:"model"`
		Seed     int64     `json:"seed"`
		Messages []message `json:"messages"`
	}
	response struct {
		Choices []choice       `json:"choices"`
		Usage   map[string]int `json:"usage"`
	}
	choice struct {
		Message      message `json:"message"`
		FinishReason string  `json:"finish_reason"`
	}
)

// A client is the examples' stand-in for an agent framework.
type client struct {
	ctx  context.Context
	url  string
	seed int64
	// window is how many tool results an agent keeps in its context, or 0 for all.
	window int
}

func newClient(ctx context.Context) (*client, error) {
	if os.Getenv("FUMBLE_URL") == "" {
		return nil, errors.New("an example runs only inside a trial; use `fumble profile --example NAME`")
	}
	seed, err := strconv.ParseInt(os.Getenv("FUMBLE_SEED"), 10, 64)
	return &client{ctx: ctx, url: os.Getenv("OPENAI_BASE_URL") + "/chat/completions", seed: seed}, err
}

// A toolbox runs the tool that an agent calls.
type toolbox func(name, arguments string) (string, error)

// ask gives an agent a task, runs its tools, and returns its final reply.
func (c *client) ask(prompt, task string, tools toolbox) (string, error) {
	history := []message{{Role: "system", Content: prompt}, {Role: "user", Content: task}}
	for {
		reply, err := c.complete(history)
		if err != nil || len(reply.ToolCalls) == 0 {
			return reply.Content, err
		}
		history = append(history, reply)
		for _, call := range reply.ToolCalls {
			result, err := tools(call.Function.Name, call.Function.Arguments)
			if err != nil {
				return "", err
			}
			history = append(history, message{Role: "tool", Content: result, ToolCallID: call.ID})
		}
		if c.window > 0 && len(history) > 2+2*c.window {
			history = slices.Delete(history, 2, 4) // the oldest call and its result
		}
	}
}

func (c *client) complete(history []message) (message, error) {
	body, _ := json.Marshal(request{"scripted", c.seed, history})
	post, err := http.NewRequestWithContext(c.ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return message{}, err
	}
	post.Header.Set("Content-Type", "application/json")
	answer, err := http.DefaultClient.Do(post)
	if err != nil {
		return message{}, err
	}
	defer answer.Body.Close()
	var r response
	if json.NewDecoder(answer.Body).Decode(&r) != nil || len(r.Choices) == 0 {
		return message{}, fmt.Errorf("the model answered %s", answer.Status)
	}
	return r.Choices[0].Message, nil
}

// fit keeps as many whole lines as a length budget allows, and does not say that it dropped the rest.
func fit(text string, budget int) string {
	if len(text) <= budget {
		return text
	}
	return text[:max(strings.LastIndexByte(text[:budget+1], '\n'), 0)]
}
