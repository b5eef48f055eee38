package proxy

import (
	"bytes"
	"io"
	"net/http"
	"time"
)

// follow takes a model call through the redirects that its client would follow. The client
// would send its own body there, past the proxy. Only it may decide to take its key to another server.
func (c courier) follow(r *http.Request, body []byte) (*http.Response, error) {
	const most = 10 // as Go's own client
	for hops, to := 0, r.URL; ; hops++ {
		r = r.Clone(r.Context())
		r.URL, r.Body, r.ContentLength = to, io.NopCloser(bytes.NewReader(body)), int64(len(body))
		response, err := c.next.RoundTrip(r)
		if err != nil {
			return nil, err
		}
		keepsBody := response.StatusCode == http.StatusTemporaryRedirect || response.StatusCode == http.StatusPermanentRedirect
		next, err := response.Location()
		if !keepsBody || err != nil || hops == most {
			return response, nil
		}
		if next.Scheme != r.URL.Scheme || next.Host != r.URL.Host {
			c.session.later(func(time.Time) {
				c.session.unread("calls that are redirected to " + next.Scheme + "://" + next.Host + "; name that server under `upstream`")
			})
			return response, nil
		}
		_ = response.Body.Close()
		to = next
	}
}
