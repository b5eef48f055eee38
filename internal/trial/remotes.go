package trial

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/wire/a2a"
)

// caller returns the agent that sends to a remote one: as configured, or else the one
// that shares its edges. A2A messages do not say who they are from.
func caller(c *config.Config, remote config.Remote) (string, error) {
	var others []string
	for _, e := range c.Edges {
		for _, ends := range [][2]string{{e.To, e.From}, {e.From, e.To}} {
			if ends[0] == remote.Agent && ends[1] != "*" && !slices.Contains(others, ends[1]) {
				others = append(others, ends[1])
			}
		}
	}
	if remote.Caller == "" && len(others) > 1 {
		return "", fmt.Errorf("%s: %s shares edges with %s and %s; say which sends to it, in `a2a.caller`", c.Name, remote.Agent, others[0], others[1])
	}
	return cmp.Or(append(append([]string{remote.Caller}, others...), "caller")...), nil
}

// mountRemotes gives each remote agent a relay, and returns the variables that point the workflow at them.
func (w *watcher) mountRemotes(c *config.Config) (env []string, err error) {
	for i, remote := range c.Remotes {
		prefix := fmt.Sprint("/a2a/", i+1)
		relay := &a2a.Relay{Agent: remote.Agent, Public: w.session.URL() + prefix, Observer: w}
		if relay.Caller, err = caller(c, remote); err != nil {
			return nil, err
		}
		if relay.Target, err = url.Parse(remote.URL); err != nil {
			return nil, err
		}
		w.remotes = append(w.remotes, mount{prefix, http.StripPrefix(prefix, relay)})
		env = append(env, remote.Env+"="+relay.Public+relay.Target.EscapedPath())
	}
	return env, nil
}

type mount struct {
	prefix string
	http.Handler
}
