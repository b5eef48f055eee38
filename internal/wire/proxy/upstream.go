package proxy

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/fumbleprof/fumble/internal/environ"
)

// A provider is a model vendor, and the variables by which clients are told its address.
type provider struct {
	// name is in the proxy's paths, and key is the provider's under `upstream`.
	name, key string
	// fallback is empty where each customer has an address of their own.
	fallback string
	// suffix ends every address that clients are given.
	suffix string
	// version is a first step of the path that some clients add themselves, and others expect in the address.
	version   string
	variables []string
	// wider is a variable that clients read if those are unset. It moves other services too, so it is never set.
	wider string
	// keyVariable is the usual one for a key that the fallback takes, and any other has one of the vendor's words.
	keyVariable string
	vendor      []string
	// ownPath says that clients read the path of the address, so they are given the inherited one.
	ownPath bool
}

// Clients disagree on which variable wins, so each is set, and each keeps its own inherited value.
var providers = []provider{
	{
		name: "openai", key: "openai", fallback: "https://api.openai.com/v1", suffix: "/v1",
		variables:   []string{"OPENAI_BASE_URL", "OPENAI_API_BASE"},
		keyVariable: "OPENAI_API_KEY", vendor: []string{"OPENAI", "CODEX"},
	},
	{
		name: "anthropic", key: "anthropic", fallback: "https://api.anthropic.com", version: "/v1",
		variables:   []string{"ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"},
		keyVariable: "ANTHROPIC_API_KEY", vendor: []string{"ANTHROPIC", "CLAUDE"},
	},
	{
		name: "gemini", key: "gemini", fallback: "https://generativelanguage.googleapis.com", version: "/v1beta",
		variables:   []string{"GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE"},
		keyVariable: "GEMINI_API_KEY", vendor: []string{"GEMINI", "GOOGLE"},
	},
	{name: "vertex", key: "vertex", variables: []string{"GOOGLE_VERTEX_BASE_URL"}},
	{name: "azure", key: "azure", variables: []string{"AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"}},
	{name: "azure-url", key: "azure", variables: []string{"AZURE_OPENAI_BASE_URL"}, ownPath: true},
	{name: "azure-path", key: "azure", variables: []string{"AZURE_OPENAI_BASE_PATH"}, ownPath: true},
	{name: "foundry", key: "anthropic-foundry", variables: []string{"ANTHROPIC_FOUNDRY_BASE_URL"}},
	{name: "anthropic-vertex", key: "anthropic-vertex", variables: []string{"ANTHROPIC_VERTEX_BASE_URL"}},
	{
		name: "bedrock", key: "bedrock", fallback: bedrockAddress,
		variables: []string{bedrockVariable}, wider: "AWS_ENDPOINT_URL", vendor: []string{"AWS"},
	},
	{name: "anthropic-bedrock", key: "bedrock", fallback: bedrockAddress, variables: []string{"ANTHROPIC_BEDROCK_BASE_URL"}, vendor: []string{"AWS"}},
	{name: "ollama", key: "ollama", fallback: ollamaAddress, variables: []string{ollamaHost}},
	{name: "ollama-base", key: "ollama", fallback: ollamaAddress, variables: []string{"OLLAMA_API_BASE"}},
}

const (
	bedrockAddress  = "https://bedrock-runtime." + anyRegion + ".amazonaws.com"
	bedrockVariable = "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"
	bedrockKey      = "AWS_BEARER_TOKEN_BEDROCK"
	ignoreAddresses = "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"
)

// unrouted are addresses that are not always pointed at the proxy. LiteLLM's for Bedrock moves other services of AWS too.
var unrouted = []string{
	"ANTHROPIC_AWS_BASE_URL", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL", "ANTHROPIC_GOOGLE_CLOUD_BASE_URL",
	"AWS_BEDROCK_RUNTIME_ENDPOINT", ollamaHost,
}

// Unrouted describes the model calls that the workflow's settings may lead past the proxy.
func (s *Server) Unrouted() (calls []string) {
	names := slices.DeleteFunc(slices.Clone(unrouted), func(name string) bool { return s.Environ.Get(name) == "" || s.Target(name) != "" })
	if goesToVertex(s.Environ) {
		names = append(names, "GOOGLE_GENAI_USE_VERTEXAI")
	}
	if s.Target(bedrockVariable) == "" && s.Environ.Final(bedrockKey) != "" {
		names = append(names, bedrockKey)
	}
	if isOn(s.Environ, ignoreAddresses) {
		names = append(names, ignoreAddresses)
	}
	for _, name := range names {
		calls = append(calls, "calls that follow "+name+" (unset it if the workflow makes none)")
	}
	return calls
}

// Target returns where the calls go that a variable leads to the proxy, or "".
func (s *Server) Target(variable string) string {
	if i := slices.IndexFunc(s.routes, func(r route) bool { return r.variable == variable }); i >= 0 {
		return s.routes[i].target.String()
	}
	return ""
}

// goesToVertex reports whether Google's client would take an address of ours for a gateway, and call it with no project or token.
func goesToVertex(env environ.Environ) bool {
	return isOn(env, "GOOGLE_GENAI_USE_VERTEXAI") && env.Get("GOOGLE_GEMINI_BASE_URL") == ""
}

func isOn(env environ.Environ, variable string) bool {
	on, _ := strconv.ParseBool(env.Final(variable))
	return on
}

// A route stands for one variable: the workflow is given /t/TOKEN/name+suffix, and that goes to target.
type route struct {
	provider
	variable string
	target   *url.URL
	// from is the setting that gave the target, and is empty for the fallback.
	from environ.Variable
	// conflict says why the target is in doubt. If there are keys, only a request with one of them may go to it.
	conflict error
	keys     map[string]bool
	// rivals are settings that give the variable another value, and may be the ones that the workflow uses.
	rivals  func() []rival
	keyring *keyring
}

// withVariables adds a provider for each variable that none has.
func withVariables(variables map[string]string) []provider {
	all := slices.Clone(providers)
	for i, name := range slices.Sorted(maps.Keys(variables)) {
		if !hasProvider(name) {
			all = append(all, provider{name: fmt.Sprint("variable", i+1), key: name, variables: []string{name}})
		}
	}
	return all
}

func hasProvider(variable string) bool {
	return slices.ContainsFunc(providers, func(p provider) bool { return slices.Contains(p.variables, variable) })
}

func routes(o Options) (all []route, err error) {
	env := o.Environ
	inCode, keyring := sync.OnceValue(env.InCode), newKeyring(env)
	for _, p := range withVariables(o.Variables) {
		for i, variable := range p.variables {
			r := route{provider: p, variable: variable, keyring: keyring}
			if i > 0 {
				r.name = fmt.Sprint(p.name, i+1)
			}
			if err := r.aim(cmp.Or(o.Variables[variable], o.Upstream[p.key]), env); err != nil {
				return nil, err
			}
			if r.target != nil && !r.isLeftAlone(env, inCode) {
				r.keys, r.rivals = r.vouchingKeys(env), sync.OnceValue(func() []rival { return r.rivalsIn(env, inCode) })
				all = append(all, r)
			}
		}
	}
	// Azure's clients prefer OpenAI's variables to their own, so those are left unset unless they may be needed.
	usesAzure := slices.ContainsFunc(all, func(r route) bool { return r.key == "azure" })
	return slices.DeleteFunc(all, func(r route) bool {
		unused := r.from.Source == "" && len(r.keys) == 0
		isForAzure := usesAzure && r.key == "openai" && unused
		return isForAzure || r.variable == "GOOGLE_GEMINI_BASE_URL" && goesToVertex(env)
	}), nil
}

// isLeftAlone reports whether setting the variable could break a workflow, and the config does not ask for it.
func (r route) isLeftAlone(env environ.Environ, inCode func() []environ.Variable) bool {
	switch {
	case r.from.Source == inConfig:
		return false
	case r.variable == bedrockVariable:
		return env.Final(bedrockKey) != "" // boto3 sends that only over HTTPS
	}
	return r.isLocal() && !r.wantsOllama(env, inCode)
}

// aim chooses the target: the config's, else the variable's own, else that of the provider's others, else the fallback.
func (r *route) aim(override string, env environ.Environ) error {
	for _, name := range append([]string{r.variable}, r.variables...) {
		if env.Get(name) != "" && r.from.Source == "" {
			r.from, r.conflict = env.Lookup(name)
		}
	}
	// The first variable is the only one that the vendor's own client reads, so that would not have gone there.
	if r.isFromFile() && r.variable == r.variables[0] && r.from.Name != r.variable {
		r.conflict = fmt.Errorf("not every client reads %s", r.from)
	}
	if r.wider != "" && r.from.Source == "" {
		if value := env.OnCommandLine(r.wider); value != "" {
			r.from = environ.Variable{Name: r.wider, Value: value, Source: environ.Command}
		} else if env.Get(r.wider) != "" {
			r.from, r.conflict = env.Lookup(r.wider)
		}
	}
	r.target = r.parse(cmp.Or(r.from.Value, r.fallback))
	if r.ownPath && r.target != nil {
		r.suffix = r.target.Path
	}
	switch {
	case r.ownPath && r.from.Source == "":
	case override != "":
		r.from, r.conflict = environ.Variable{Name: "`upstream`", Source: inConfig}, nil
		r.target = parse(override)
		if r.target == nil {
			return fmt.Errorf("the upstream for %s is not an address; write it as http://localhost:8080%s", r.key, r.suffix)
		}
		if r.ownPath {
			r.target.Path = cmp.Or(r.target.Path, r.suffix)
		} else if r.key == r.variable { // its client is not known, and may read the path
			r.suffix = r.target.Path
		}
	case r.target != nil, r.from.Source == "":
	default:
		notAddress := fmt.Errorf("%s is not an address; set it to one such as %s, or unset it",
			r.from, cmp.Or(r.fallback, "https://HOST"))
		if r.from.Source == environ.Shell && r.from.Name != r.wider {
			return notAddress
		}
		// A .env often has a placeholder for a provider that is never called.
		r.target, r.conflict = parse(r.fallback), notAddress
	}
	return nil
}

// parse reads a value of the route's variable.
func (r route) parse(value string) *url.URL {
	if r.variable == ollamaHost {
		value = asAddress(value)
	}
	return parse(value)
}

// isLocal reports whether the fallback is on the user's machine.
func (p provider) isLocal() bool { return p.fallback == ollamaAddress }

func (r route) isFromFile() bool {
	return r.from.Source != "" && r.from.Source != environ.Shell && r.from.Source != inConfig
}

const inConfig = "the config"

// shown leaves out the parts of an address that may hold a credential.
func shown(u *url.URL) string { return u.Scheme + "://" + u.Host + u.Path }

func parse(address string) *url.URL {
	target, err := url.Parse(strings.TrimRight(strings.TrimSpace(address), "/"))
	if err != nil || target.Host == "" || !slices.Contains([]string{"http", "https"}, target.Scheme) {
		return nil
	}
	return target
}

// below returns what to add to the target's path for a request, so that the API's version is there once.
func (r route) below(requested string) string {
	requested = strings.TrimPrefix(requested, r.suffix)
	last, steps := path.Base(r.target.Path), strings.Split(requested, "/")
	switch {
	case r.version == "":
	case isVersion(last) && len(steps) > 1 && steps[1] == last:
		return strings.TrimPrefix(requested, "/"+last)
	case r.from.Name != r.variable && !isVersion(last) && !slices.ContainsFunc(steps, isVersion):
		return r.version + requested
	}
	return requested
}

func isVersion(step string) bool {
	return strings.HasPrefix(step, "v") && strings.IndexAny(step, "0123456789") == 1
}
