package strict

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// Signer returns the id and scope of the key that signed a request to AWS, as in ID/20261231/us-east-1/bedrock/aws4_request.
// It is "" if the signature is not that of the request as it arrived, under the secret.
func Signer(r *http.Request, body []byte, secret string) string {
	fields := regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=([^/]+)/(\S+), SignedHeaders=(\S+), Signature=(\w+)$`).
		FindStringSubmatch(r.Header.Get("Authorization"))
	digest := fmt.Sprintf("%x", sha256.Sum256(body))
	if stated := r.Header.Get("X-Amz-Content-Sha256"); fields == nil || stated != "" && stated != digest {
		return ""
	}
	id, scope, names, signature := fields[1], fields[2], fields[3], fields[4]
	header := r.Header.Clone()
	header.Set("Host", r.Host)
	header.Set(":authority", r.Host)
	header.Set("Content-Length", strconv.Itoa(len(body)))
	headers := ""
	for name := range strings.SplitSeq(names, ";") {
		headers += name + ":" + strings.Join(strings.Fields(header.Get(name)), " ") + "\n"
	}
	escapedTwice := strings.ReplaceAll(url.QueryEscape(r.URL.EscapedPath()), "%2F", "/")
	canonical := strings.Join([]string{r.Method, escapedTwice, r.URL.Query().Encode(), headers, names, digest}, "\n")
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", r.Header.Get("X-Amz-Date"), scope, sha256.Sum256([]byte(canonical)))
	key := []byte("AWS4" + secret)
	for _, step := range append(strings.Split(scope, "/"), toSign) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(step))
		key = mac.Sum(nil)
	}
	if fmt.Sprintf("%x", key) != signature {
		return ""
	}
	return id + "/" + scope
}
