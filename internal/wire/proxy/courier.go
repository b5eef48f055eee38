package proxy

import (
	"bytes"
	"io"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/wire/dialect"
)

// A courier takes a model call to its server.
//
// A server that cuts a long prompt without a word is first told not to. If the prompt fits, the model gets just what it would
// have. If not, the server refuses before the model runs: then the client's own request goes, and its reply is marked.
type courier struct {
	*exchange
	next http.RoundTripper
}

func (c courier) RoundTrip(r *http.Request) (*http.Response, error) {
	whole := c.untruncated(r)
	if whole == nil {
		return c.follow(r, c.forwarded)
	}
	response, err := c.follow(r, whole)
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	why, err := io.ReadAll(io.LimitReader(response.Body, MaxBody))
	_ = response.Body.Close()
	if err != nil {
		return nil, err
	}
	c.truncated = saysTooLong().Match(why)
	// A gateway may refuse the member that was added.
	if isInvalid := response.StatusCode == http.StatusBadRequest || response.StatusCode == http.StatusUnprocessableEntity; c.truncated || isInvalid {
		return c.follow(r, c.forwarded)
	}
	response.Body = io.NopCloser(bytes.NewReader(why))
	return response, nil
}

var saysTooLong = lazy.Regexp(`(?i)context (?:length|size|window)`)

// untruncated returns the request to try first, or nil if there is none that gives the model the same prompt.
func (c courier) untruncated(r *http.Request) []byte {
	d, truncates := c.dialect.(dialect.Truncator)
	if !truncates {
		return nil
	}
	whole := d.Untruncated(c.forwarded)
	rehearsal, address := d.Rehearsal(whole)
	if rehearsal == nil {
		return whole
	}
	full := c.rendered(r, rehearsal, address)
	if full == "" {
		return nil
	}
	rehearsal, _ = d.Rehearsal(c.forwarded)
	if c.truncated = c.rendered(r, rehearsal, address) != full; c.truncated {
		return nil
	}
	return whole
}

// rendered returns the prompt in the reply to a rehearsal, or "". The call itself will meet any failure again.
func (c courier) rendered(r *http.Request, rehearsal []byte, address string) string {
	response, err := c.follow(r, rehearsal)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(io.LimitReader(response.Body, MaxBody))
	return gjson.GetBytes(reply, address).Str
}
