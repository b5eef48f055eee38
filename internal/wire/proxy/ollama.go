package proxy

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/environ"
	"github.com/fumbleprof/fumble/internal/lazy"
)

const (
	ollamaHost    = "OLLAMA_HOST"
	ollamaPort    = "11434"
	ollamaAddress = "http://127.0.0.1:" + ollamaPort
)

// asAddress completes OLLAMA_HOST as clients do. It is also where the server listens, so it may be 0.0.0.0, or a port alone.
func asAddress(host string) string {
	scheme, rest, hasScheme := strings.Cut(strings.TrimSpace(host), "://")
	if !hasScheme {
		scheme, rest = "http", scheme
	}
	u, err := url.Parse(scheme + "://" + rest)
	if err != nil {
		return host
	}
	name, port := u.Hostname(), u.Port()
	if name == "" || net.ParseIP(name).IsUnspecified() {
		name = "127.0.0.1"
	}
	if !hasScheme {
		port = cmp.Or(port, ollamaPort)
	}
	u.Host = strings.TrimSuffix(net.JoinHostPort(name, port), ":")
	return u.String()
}

// startsOllama matches a shell's `ollama serve &` and a program's Popen(["ollama", "serve"]), but no advice to run it.
var startsOllama = lazy.Regexp(`(?m)^[^#"'\x60\n]*\bollama serve\b.*&|\(\[?\s*["']ollama(?:["'],\s*\[?["']| )serve`)

// wantsOllama reports whether to set one of Ollama's variables where the config does not say so. A server that the workflow
// starts would listen at the proxy's address, and code that reads an unset variable may take it as a switch.
func (r route) wantsOllama(env environ.Environ, inCode func() []environ.Variable) bool {
	var isMentioned, isRead bool
	for _, text := range env.Mentioning("ollama") {
		if r.variable == ollamaHost && startsOllama().MatchString(text) {
			return false
		}
		isMentioned, isRead = true, isRead || strings.Contains(text, r.variable)
	}
	if isRead && r.from.Source == "" {
		return slices.ContainsFunc(inCode(), func(v environ.Variable) bool { return v.Name == r.variable })
	}
	return isMentioned || r.from.Source != ""
}
