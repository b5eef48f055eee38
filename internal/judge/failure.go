package judge

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"
)

// A failure is a request that got no reply from the model. Its reason goes into reports, so it
// never repeats the server's words, which may echo the key or the message.
type failure struct {
	reason string
	// passing says that the same request may work later, and general that any other would fail too.
	passing, general bool
	after            time.Duration // how long the server asked us to wait
}

func (f *failure) Error() string { return f.reason }

func (c *client) unreachable(err error) *failure {
	address, _ := url.Parse(c.endpoint) // newClient wrote it
	f := &failure{passing: true, general: true}
	var timeout net.Error
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		f.passing, f.reason = false, "the model judge's certificate is not trusted; check `judge.base_url`, or set SSL_CERT_FILE"
	case errors.As(err, &timeout) && timeout.Timeout():
		f.passing, f.reason = false, fmt.Sprintf("the model judge at %s did not answer in time; check its server, or lower `judge.jobs`", address.Host)
	default:
		f.reason = fmt.Sprintf("cannot reach the model judge at %s; start its server, or correct `judge.base_url`", address.Host)
	}
	return f
}

func (c *client) rejected(response *http.Response, said string) *failure {
	f, fix := &failure{general: true}, ""
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		fix = fmt.Sprintf("put a key that may use %s in %s", c.model, cmp.Or(c.keyEnv, "a variable, and name that in `judge.key_env`"))
	case status == http.StatusPaymentRequired || mentions(said, "insufficient_quota", "credit balance"):
		fix = "add credit to the account"
	case status == http.StatusTooManyRequests:
		f.passing, fix = true, "lower `judge.jobs`, or score the run later with `fumble report`"
	case status == http.StatusRequestEntityTooLarge || mentions(said, "context size", "context length", "context_length", "too long"):
		f.general, fix = false, "give the model a context of 4,096 tokens or more"
	case status >= 500 || status == http.StatusRequestTimeout || status == http.StatusConflict:
		f.passing, fix = true, "check its server, then score the run again with `fumble report`"
	case status < 400:
		fix = "set `judge.base_url` to the API's own address; redirects are not followed"
	default:
		f.general = status == http.StatusNotFound || status == http.StatusMethodNotAllowed
		fix = "check `judge.model`, `judge.provider` and `judge.base_url`, which for an OpenAI-compatible server usually ends in /v1"
	}
	f.reason = fmt.Sprintf("the model judge answered HTTP %d; %s", response.StatusCode, fix)
	f.after = retryAfter(response.Header, c.pace.now())
	return f
}
