// Package tap shows fumble a handoff that no model request would show. Outside a
// trial every call does nothing, so taps can stay in production code.
package tap

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
)

type urlKey struct{}

// WithURL returns a context whose taps go to url and not to $FUMBLE_URL. A
// workflow that is profiled in process is given such a context.
func WithURL(ctx context.Context, url string) context.Context {
	return context.WithValue(ctx, urlKey{}, url)
}

// A Detail adds to a handoff what tells the causes of a loss apart.
type Detail struct {
	key   string
	value any
}

// Sent is the message as the sender wrote it, before any compaction or filter.
func Sent(message any) Detail { return Detail{"sent", message} }

// Held is all that the sender knew.
func Held(context any) Detail { return Detail{"held", context} }

// Handoff reports the message that the receiver is about to get, and returns the
// one to go on with. T must survive encoding/json. On an error the message comes back unchanged.
func Handoff[T any](ctx context.Context, from, to string, message T, details ...Detail) (T, error) {
	body := map[string]any{"from": from, "to": to, "message": message}
	for _, d := range details {
		body[d.key] = d.value
	}
	var reply struct {
		Message json.RawMessage
		Changed bool
	}
	if err := post(ctx, "/handoff", body, &reply); err != nil || !reply.Changed {
		return message, err
	}
	var changed T
	if err := json.Unmarshal(reply.Message, &changed); err != nil {
		return message, fmt.Errorf("fumble tap: %w", err)
	}
	return changed, nil
}

// Output reports what an agent said or did.
func Output(ctx context.Context, agent, text string) error {
	return post(ctx, "/output", map[string]any{"agent": agent, "text": text}, &struct{}{})
}

// Notice reports that an agent says something is missing. Item names it, or is empty.
func Notice(ctx context.Context, agent, item, text string) error {
	return post(ctx, "/notice", map[string]any{"agent": agent, "item": item, "text": text}, &struct{}{})
}

// The tap is on loopback, so it must not go through a proxy that the environment names.
var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

func post(ctx context.Context, route string, body, reply any) error {
	url, ok := ctx.Value(urlKey{}).(string)
	if !ok {
		url = os.Getenv("FUMBLE_URL")
	}
	if url == "" {
		return nil
	}
	if err := exchange(ctx, url+route, body, reply); err != nil {
		return fmt.Errorf("fumble tap: %w", err)
	}
	return nil
}

func exchange(ctx context.Context, url string, body, reply any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(body); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, &encoded)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, bytes.TrimSpace(data))
	}
	return json.Unmarshal(data, reply)
}
