package proxy

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
)

// A provider is a model vendor, and the variables by which clients are told its address.
type provider struct {
	name      string
	fallback  string
	variables []string
}

// Clients disagree on which variable wins, so each is set, and each keeps its own inherited value.
var providers = []provider{
	{"openai", "https://api.openai.com/v1", []string{"OPENAI_BASE_URL", "OPENAI_API_BASE"}},
}

// A route stands for one variable: the workflow is given /t/TOKEN/name+suffix, and that goes to target.
type route struct {
	name, suffix, variable string
	target                 *url.URL
}

func routes(overrides map[string]string, getenv func(string) string) ([]route, error) {
	var all []route
	for _, p := range providers {
		inherited := ""
		for _, variable := range p.variables {
			inherited = cmp.Or(inherited, getenv(variable))
		}
		for i, variable := range p.variables {
			address := cmp.Or(overrides[p.name], getenv(variable), inherited, p.fallback)
			target, err := url.Parse(strings.TrimRight(address, "/"))
			if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
				return nil, fmt.Errorf("%s is not an address; set it to one such as %s, or unset it", variable, p.fallback)
			}
			r := route{name: p.name, suffix: "/v1", variable: variable, target: target}
			if i > 0 {
				r.name = fmt.Sprint(p.name, i+1)
			}
			all = append(all, r)
		}
	}
	return all, nil
}
