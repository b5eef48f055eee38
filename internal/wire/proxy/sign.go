package proxy

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/fumbleprof/fumble/internal/lazy"
)

// A signature is what AWS's SigV4 says of a request. It covers the host, the path and the body, so it holds for the proxy alone.
type signature struct {
	keyID, token    string
	region, service string
	headers         []string
}

var sigV4 = lazy.Regexp(`^AWS4-HMAC-SHA256 Credential=([^/]+)/\d+/([^/]+)/([^/]+)/aws4_request,\s*SignedHeaders=([^,]+),`)

func signatureOf(header http.Header) (_ signature, isSigned bool) {
	fields := sigV4().FindStringSubmatch(header.Get("Authorization"))
	if fields == nil {
		return signature{}, false
	}
	return signature{fields[1], header.Get("X-Amz-Security-Token"), fields[2], fields[3], strings.Split(fields[4], ";")}, true
}

// anyRegion stands in an upstream's host for the region that each call is signed for.
const anyRegion = "REGION"

// A region goes into a host's name, where another word could lead to somebody's bucket. China's have other hosts.
var regionName = lazy.Regexp(`^[a-z]{2}(?:-gov)?-[a-z]+-\d+$`)

// reach returns the server that a trial's request goes to, and a transport that signs it again if its client had signed it.
func (s *Session) reach(r *http.Request, to route) (*url.URL, http.RoundTripper, error) {
	signed, isSigned := signatureOf(r.Header)
	target := *to.target
	if strings.Contains(target.Host, anyRegion) {
		if !regionName().MatchString(signed.region) || strings.HasPrefix(signed.region, "cn-") {
			return nil, nil, to.unsure("the call is not signed for a region that fumble knows, as with a bearer key, so write yours in place of " + anyRegion)
		}
		target.Host = strings.Replace(target.Host, anyRegion, signed.region, 1)
	}
	if !isSigned {
		return &target, s.server.transport, nil
	}
	if to.from.Source == "" && to.wider != "" {
		if setting := to.keyring.otherAddress(signed.keyID, to.wider); setting != "" {
			return nil, nil, to.unsure(setting + " may name another server")
		}
	}
	if strings.HasPrefix(r.Header.Get(bodyDigest), "STREAMING") {
		return nil, nil, UnsafeError("a stream that is signed event by event cannot pass the proxy; give that client its address in code")
	}
	credentials, err := to.keyring.credentials(r.Context(), signed)
	s.later(func(time.Time) { s.keepSecret([]string{credentials.SecretAccessKey, credentials.SessionToken}) })
	return &target, signer{s.server.transport, signed, credentials}, err
}

const bodyDigest = "X-Amz-Content-Sha256"

// A signer signs each request as it leaves, for the region and service and over the headers that its client chose.
type signer struct {
	next http.RoundTripper
	signature
	credentials aws.Credentials
}

func (s signer) RoundTrip(r *http.Request) (_ *http.Response, err error) {
	var body []byte
	if r.Body != nil {
		body, err = io.ReadAll(http.MaxBytesReader(nil, r.Body, MaxBody))
		if _ = r.Body.Close(); err != nil {
			return nil, err
		}
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(body))
	r = r.Clone(r.Context())
	r.Body, r.ContentLength, r.TransferEncoding = http.NoBody, int64(len(body)), nil
	if len(body) > 0 {
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	if r.Header.Get(bodyDigest) != "" {
		r.Header.Set(bodyDigest, digest)
	}
	r.Header.Del("X-Amz-Security-Token") // it belongs to the key
	all := r.Header.Clone()
	maps.DeleteFunc(r.Header, func(name string, _ []string) bool { return !slices.Contains(s.headers, strings.ToLower(name)) })
	if err := v4.NewSigner().SignHTTP(r.Context(), s.credentials, r, digest, s.service, s.region, time.Now()); err != nil {
		return nil, err
	}
	maps.Copy(all, r.Header)
	r.Header = all
	return s.next.RoundTrip(r)
}
