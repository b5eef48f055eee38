package proxy

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/environ"
	"github.com/fumbleprof/fumble/internal/text/redact"
)

// An UnsafeError says why a request was not sent, and what the user is to set.
type UnsafeError string

func (e UnsafeError) Error() string { return string(e) }

// permit returns why a request with these credentials may not be forwarded. The variable that points a client at
// fumble hides any address that the workflow would have found later, so a guess could send its key to a stranger.
func (r route) permit(credentials []string) error {
	why := ""
	rivals := r.rivals()
	rival := slices.IndexFunc(rivals, func(other rival) bool { return other.mayHaveSent(credentials) })
	switch {
	case r.conflict != nil:
		why = r.conflict.Error()
	case rival >= 0:
		why = fmt.Sprintf("%s names another server", rivals[rival])
	case r.keys == nil, slices.ContainsFunc(credentials, func(c string) bool { return r.keys[c] }):
		return nil
	case r.from.Source == "" && r.fallback == bedrockAddress: // reach sends it only if the keyring has its key
		return nil
	case r.from.Unsure:
		why = fmt.Sprintf("%s may not be loaded, since the call's key is not from there", r.from)
	default:
		why = fmt.Sprintf("no address is set, and the call's key is in no variable such as %s, in the shell or .env", r.keyVariable)
		if r.key == "openai" {
			why += " (an Azure client comes here too while that is set)"
		}
	}
	return r.unsure(why)
}

func (r route) unsure(why string) error {
	return UnsafeError(fmt.Sprintf("cannot tell where the workflow's %[1]s calls go without fumble, so none was sent: %[2]s. "+
		"Export %[3]s, or name the server in the config, as in `upstream: {%[1]s: %[4]s}`",
		r.key, why, r.variable, shown(r.target)))
}

// A rival is a setting for another address. If its file has keys that would be used, a call with none of them rules it out.
type rival struct {
	environ.Variable
	keys []string
}

func (other rival) mayHaveSent(credentials []string) bool {
	return other.keys == nil || slices.ContainsFunc(credentials, func(c string) bool { return slices.Contains(other.keys, c) })
}

func (r route) rivalsIn(env environ.Environ, inCode func() []environ.Variable) (rivals []rival) {
	if r.from.Source != "" && !r.isFromFile() {
		return nil
	}
	settings := env.InFiles()
	if r.from.Source == "" {
		settings = append(settings, inCode()...)
	}
	for _, v := range settings {
		address := r.parse(v.Value)
		if v.Name != r.variable || address == nil || serverOf(address) == serverOf(r.target) {
			continue
		}
		other := rival{Variable: v}
		for _, key := range settings {
			if _, inShell := os.LookupEnv(key.Name); key.Source == v.Source && r.namesVendor(key.Name) && !inShell {
				other.keys = append(other.keys, key.Value)
			}
		}
		rivals = append(rivals, other)
	}
	return rivals
}

func serverOf(u *url.URL) string { return strings.Replace(u.Host, "localhost", "127.0.0.1", 1) }

// vouchingKeys returns the keys that show a route's address to be the workflow's own, or nil if it needs none.
func (r route) vouchingKeys(env environ.Environ) map[string]bool {
	if !r.from.Unsure && (r.from.Source != "" || r.isLocal()) {
		return nil
	}
	keys := map[string]bool{}
	for _, v := range env.All() {
		vouches := v.Source == r.from.Source
		if !r.from.Unsure {
			vouches = r.namesVendor(v.Name) && (v.Source == environ.Command || env.Get(v.Name) == strings.TrimSpace(v.Value))
		}
		if value := strings.TrimSpace(v.Value); vouches && value != "" {
			keys[value] = true
			for _, key := range redact.InVariable(v) {
				keys[key] = true
			}
		}
	}
	return keys
}

// namesVendor tells OPENAI_API_KEY_2 from AZURE_OPENAI_API_KEY and from GATEWAY_KEY.
func (p provider) namesVendor(variable string) bool {
	variable = strings.ToUpper(variable)
	names := slices.ContainsFunc(p.vendor, func(word string) bool { return strings.Contains(variable, word) })
	isKey := strings.Contains(variable, "KEY") || strings.Contains(variable, "TOKEN")
	return names && isKey && !strings.Contains(variable, "AZURE")
}

// An Upstream is where one provider's calls go.
type Upstream struct {
	Provider string `json:"provider"`
	Address  string `json:"address"`
	// From is the setting that says so.
	From string `json:"from"`
}

func (u Upstream) String() string {
	return fmt.Sprintf("%s calls go to %s (%s)", u.Provider, u.Address, u.From)
}

// Upstreams lists the servers that calls may reach.
func (s *Server) Upstreams() (all []Upstream) {
	for _, r := range s.routes {
		u := Upstream{r.key, shown(r.target), "the default"}
		if r.from.Source != "" {
			u.From = r.from.String()
		}
		hasKey := r.keys == nil || len(r.keys) > 0 || r.fallback == bedrockAddress && r.keyring.hasFiles()
		if r.conflict == nil && hasKey && !slices.Contains(all, u) {
			all = append(all, u)
		}
	}
	return all
}

// Bypass returns an address variable that the command sets for itself, or "". Calls that use it never reach the proxy.
func (s *Server) Bypass() (variable string) {
	for _, p := range withVariables(s.Variables) {
		for _, name := range p.variables {
			if s.Environ.OnCommandLine(name) != "" {
				variable = cmp.Or(variable, name)
			}
		}
	}
	return variable
}
