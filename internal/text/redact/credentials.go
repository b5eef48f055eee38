package redact

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
)

// The names under which credentials travel.
var (
	variableName = regexp.MustCompile(`(?i)(?:key|token|secret|password)$`)
	// fieldName is a header's or a query parameter's. Azure calls a function's key `code`.
	fieldName = regexp.MustCompile(`(?i)(?:key|token|secret|password|credential|auth|authorization|sig|signature|^code)$`)
)

// isPlaceholder leaves alone values such as "test" and "unused", which would blank ordinary words.
func isPlaceholder(value string) bool {
	const shortestKey, longestWord = 8, 15
	isWord := len(value) <= longestWord && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == ""
	return len(value) < shortestKey || isWord
}

func inEnvironment() (found []string) {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if variableName.MatchString(name) {
			found = append(found, value, strings.TrimSpace(value))
		}
		found = append(found, InAddress(value)...)
	}
	return found
}

// InAddress returns the credentials in a URL's password and query. Other text has none.
func InAddress(address string) []string {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Host == "" {
		return nil
	}
	found := inQuery(u)
	if password, ok := u.User.Password(); ok {
		basicAuth := base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
		found = append(found, password, basicAuth)
	}
	return found
}

// InRequest returns the credentials in a request's headers and query.
func InRequest(r *http.Request) []string {
	found := inQuery(r.URL)
	for name, values := range r.Header {
		// An idempotency key is new with each request, and opens nothing.
		if !fieldName.MatchString(name) || strings.Contains(name, "Idempotency") {
			continue
		}
		for _, value := range values {
			found = append(found, value[strings.IndexByte(value, ' ')+1:]) // without a scheme such as Bearer
		}
	}
	if _, password, ok := r.BasicAuth(); ok {
		found = append(found, password)
	}
	return found
}

func inQuery(u *url.URL) (found []string) {
	for name, values := range u.Query() {
		if fieldName.MatchString(name) {
			found = append(found, values...)
		}
	}
	return found
}
