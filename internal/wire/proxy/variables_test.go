package proxy

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestFurtherVariablesLeadToTheirOwnUpstreams(t *testing.T) {
	variables := map[string]string{
		"ROUTER_API_BASE": "https://router.test/api/v1", "ANTHROPIC_AWS_BASE_URL": "https://aws.test", "OPENAI_API_BASE": "http://second.test/v1",
	}
	env := project(t, "ROUTER_API_BASE=http://own run", map[string]string{".env": "ANTHROPIC_AWS_BASE_URL=https://old.test"})
	o := Options{Environ: env, Variables: variables, Upstream: map[string]string{"openai": "http://first.test/v1"}}
	s := everyHost(t, o, nil, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.String()) })
	variables["OPENAI_BASE_URL"] = o.Upstream["openai"]
	for variable, upstream := range variables {
		if _, got := post(t, s.address(variable)+"/chat/completions", question); got != upstream+"/chat/completions" {
			t.Errorf("%s leads to %s", variable, got)
		}
	}
	if calls := s.Close().Calls; len(calls) != len(variables) || !strings.HasSuffix(s.address("ROUTER_API_BASE"), "/api/v1") {
		t.Errorf("%d calls were read, by %q", len(calls), s.Env())
	}
	if s.server.Unrouted() != nil || s.server.Bypass() != "ROUTER_API_BASE" {
		t.Errorf("unrouted %q, bypass %q", s.server.Unrouted(), s.server.Bypass())
	}
}
