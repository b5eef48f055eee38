package a2a

import (
	"net"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

func isCard(document []byte, at string) bool {
	has := func(key string) bool { return gjson.GetBytes(document, join(at, key)).Exists() }
	hasAddress := has("url") || has("supportedInterfaces")
	return hasAddress && has("name") && has("capabilities")
}

// rewriteCard points a card's addresses at the relay, since a client sends its messages
// where the card says. An address on another host is left alone: only the configured one is relayed.
func (r *Relay) rewriteCard(document []byte, at string) []byte {
	paths := []string{join(at, "url")}
	for _, list := range []string{join(at, "supportedInterfaces"), join(at, "additionalInterfaces")} {
		for i := range gjson.GetBytes(document, list).Array() {
			paths = append(paths, join(join(list, i), "url"))
		}
	}
	rewritten := false
	for _, path := range paths {
		address, err := url.Parse(gjson.GetBytes(document, path).Str)
		if err != nil || !sameServer(address, r.Target) {
			continue
		}
		relayed := r.Public + strings.TrimPrefix(address.String(), address.Scheme+"://"+address.Host)
		if edited, err := sjson.SetBytes(document, path, relayed); err == nil {
			document, rewritten = edited, true
		}
	}
	if !rewritten {
		r.Observer.Unread("messages to " + r.Agent +
			": its agent card sends clients to another address; give that one as its `a2a.url`")
	}
	return document
}

func sameServer(a, b *url.URL) bool {
	local := func(u *url.URL) bool {
		ip := net.ParseIP(u.Hostname())
		return u.Hostname() == "localhost" || ip.IsLoopback() || ip.IsUnspecified()
	}
	sameHost := strings.EqualFold(a.Hostname(), b.Hostname()) || local(a) && local(b)
	return sameHost && a.Scheme == b.Scheme && a.Port() == b.Port()
}
