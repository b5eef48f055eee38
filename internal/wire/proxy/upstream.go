package proxy

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
)

// A provider is a model vendor, and the variables by which clients are told its address.
type provider struct {
	name string
	// fallback is empty where each customer has an address of their own.
	fallback string
	// suffix ends every address that clients are given.
	suffix string
	// version is a first step of the path that some clients add themselves, and others expect in the address.
	version   string
	variables []string
}

// Clients disagree on which variable wins, so each is set, and each keeps its own inherited value.
var providers = []provider{
	{name: "openai", fallback: "https://api.openai.com/v1", suffix: "/v1",
		variables: []string{"OPENAI_BASE_URL", "OPENAI_API_BASE"}},
	{name: "anthropic", fallback: "https://api.anthropic.com", version: "/v1",
		variables: []string{"ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"}},
	{name: "gemini", fallback: "https://generativelanguage.googleapis.com", version: "/v1beta",
		variables: []string{"GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE"}},
	{name: "vertex", variables: []string{"GOOGLE_VERTEX_BASE_URL"}},
	{name: "azure", variables: []string{"AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"}},
}

// A route stands for one variable: the workflow is given /t/TOKEN/name+suffix, and that goes to target.
type route struct {
	provider
	variable string
	target   *url.URL
	// inherited says that the client would have used target as it stands.
	inherited bool
}

func routes(overrides map[string]string, getenv func(string) string) ([]route, error) {
	chosen := map[string]string{}
	for _, p := range providers {
		chosen[p.name] = overrides[p.name]
		for _, variable := range p.variables {
			if address := getenv(variable); address != "" && overrides[p.name] == "" && parse(address) == nil {
				return nil, fmt.Errorf("%s is not an address; set it to one such as %s, or unset it",
					variable, cmp.Or(p.fallback, "https://HOST"))
			}
			chosen[p.name] = cmp.Or(chosen[p.name], getenv(variable))
		}
	}
	var all []route
	for _, p := range providers {
		// Azure's clients prefer OpenAI's variables to their own, and would take their key to the wrong vendor.
		onlyAzure := chosen["azure"] != "" && chosen["openai"] == "" && getenv("OPENAI_API_KEY") == ""
		if p.name == "openai" && onlyAzure {
			continue
		}
		for i, variable := range p.variables {
			address := cmp.Or(overrides[p.name], getenv(variable), chosen[p.name], p.fallback)
			target := parse(address)
			if address == "" {
				continue
			} else if target == nil {
				return nil, fmt.Errorf("the upstream for %s is not an address; write it as http://localhost:8080%s",
					p.name, p.suffix)
			}
			r := route{provider: p, variable: variable, target: target}
			r.inherited = overrides[p.name] == "" && getenv(variable) != ""
			if i > 0 {
				r.name = fmt.Sprint(p.name, i+1)
			}
			all = append(all, r)
		}
	}
	return all, nil
}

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
	case !r.inherited && !isVersion(last) && !slices.ContainsFunc(steps, isVersion):
		return r.version + requested
	}
	return requested
}

func isVersion(step string) bool {
	return strings.HasPrefix(step, "v") && strings.IndexAny(step, "0123456789") == 1
}
