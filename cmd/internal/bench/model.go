//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"time"
)

// scriptedModel answers every request alike, after a delay. A stream's second chunk comes 2 ms after its first.
func scriptedModel(delay time.Duration) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		time.Sleep(delay)
		if r.Header.Get("Accept") != "text/event-stream" {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w,
				`{"choices":[{"message":{"role":"assistant","content":"Done."},"finish_reason":"stop"}]}`+"\n")
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"Done."}}]}`+"\n\n")
		_ = http.NewResponseController(w).Flush()
		time.Sleep(2 * time.Millisecond)
		_, _ = io.WriteString(w, "data: [DONE]\n\n")
	}))
}

// request returns a Chat Completions body for an agent with this history.
func request(agent string, stream bool, history ...string) []byte {
	messages := []map[string]string{{"role": "system", "content": "You are the " + agent}}
	for _, text := range history {
		messages = append(messages, map[string]string{"role": "user", "content": text})
	}
	return must(json.Marshal(map[string]any{"model": "scripted", "stream": stream, "messages": messages}))
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 128}}

// call returns the time to the first line of the reply.
func call(base string, body []byte, stream bool) time.Duration {
	r := must(http.NewRequest(http.MethodPost, base+"/chat/completions", bytes.NewReader(body)))
	if stream {
		r.Header.Set("Accept", "text/event-stream")
	}
	start := time.Now()
	response, err := client.Do(r)
	check(err)
	defer response.Body.Close()
	must(bufio.NewReader(response.Body).ReadString('\n'))
	took := time.Since(start)
	must(io.Copy(io.Discard, response.Body))
	if response.StatusCode != http.StatusOK {
		log.Panic(response.Status)
	}
	return took
}
