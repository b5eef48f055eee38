package proxy

import (
	"bytes"
	"io"
	"net/http"
	"time"
)

// A follower takes a model call through the redirects that its client would follow. The client
// would send its own body there, past the proxy. Only it may decide to take its key to another server.
type follower struct{ *exchange }

func (f follower) RoundTrip(r *http.Request) (*http.Response, error) {
	const most = 10 // as Go's own client
	for hops := 0; ; hops++ {
		response, err := f.session.server.transport.RoundTrip(r)
		if err != nil {
			return nil, err
		}
		keepsBody := response.StatusCode == http.StatusTemporaryRedirect || response.StatusCode == http.StatusPermanentRedirect
		next, err := response.Location()
		if !keepsBody || err != nil || hops == most {
			return response, nil
		}
		if next.Scheme != r.URL.Scheme || next.Host != r.URL.Host {
			f.session.later(func(time.Time) {
				f.session.unread("calls that are redirected to " + next.Scheme + "://" + next.Host + "; name that server under `upstream`")
			})
			return response, nil
		}
		_ = response.Body.Close()
		r = r.Clone(r.Context())
		r.URL, r.Body = next, io.NopCloser(bytes.NewReader(f.forwarded))
	}
}
