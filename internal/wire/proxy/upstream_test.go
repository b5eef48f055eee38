package proxy

import (
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/environ"
)

func TestWhereARequestGoes(t *testing.T) {
	pairs := func(text string) map[string]string {
		values := map[string]string{}
		for field := range strings.FieldsSeq(text) {
			name, value, _ := strings.Cut(field, "=")
			values[name] = value
		}
		return values
	}
	export := func(settings string) environ.Environ {
		for _, p := range providers {
			for _, name := range p.variables {
				t.Setenv(name, pairs(settings)[name])
			}
		}
		t.Setenv("OPENAI_API_KEY", pairs(settings)["OPENAI_API_KEY"])
		return environ.Environ{}
	}
	for _, c := range []struct{ env, config, variable, path, want string }{
		{"", "", "OPENAI_API_BASE", "/v1/responses", "https://api.openai.com/v1/responses"},
		{"OPENAI_BASE_URL=http://a/x/", "", "OPENAI_API_BASE", "/v1/responses", "http://a/x/responses"},
		{"OPENAI_BASE_URL=http://a OPENAI_API_BASE=http://b", "", "OPENAI_API_BASE", "/v1/responses", "http://b/responses"},
		{"OPENAI_BASE_URL=http://a", "openai=http://c/v1", "OPENAI_BASE_URL", "/v1/responses", "http://c/v1/responses"},
		{"", "", "ANTHROPIC_BASE_URL", "/messages", "https://api.anthropic.com/v1/messages"},
		{"", "anthropic=http://c/v1", "ANTHROPIC_BASE_URL", "/v1/messages", "http://c/v1/messages"},
		{"ANTHROPIC_BASE_URL=http://a/gateway", "", "ANTHROPIC_BASE_URL", "/messages", "http://a/gateway/messages"},
		{"", "", "GOOGLE_GEMINI_BASE_URL", "/upload/v1beta/files", "https://generativelanguage.googleapis.com/upload/v1beta/files"},
		{"", "", "ANTHROPIC_FOUNDRY_BASE_URL", "", ""},
		{"ANTHROPIC_FOUNDRY_BASE_URL=http://f/anthropic/", "", "ANTHROPIC_FOUNDRY_BASE_URL", "/v1/messages", "http://f/anthropic/v1/messages"},
		{"", "anthropic-foundry=http://c/anthropic", "ANTHROPIC_FOUNDRY_BASE_URL", "/v1/messages", "http://c/anthropic/v1/messages"},
		{"ANTHROPIC_VERTEX_BASE_URL=http://v/v1", "anthropic=http://c", "ANTHROPIC_VERTEX_BASE_URL", "/projects/p", "http://v/v1/projects/p"},
		{"ANTHROPIC_VERTEX_BASE_URL=http://v/v1", "anthropic-vertex=http://c/v1", "ANTHROPIC_VERTEX_BASE_URL", "/projects/p", "http://c/v1/projects/p"},
		{"", "", "AZURE_OPENAI_ENDPOINT", "", ""},
		{"AZURE_OPENAI_ENDPOINT=http://z/", "", "AZURE_OPENAI_ENDPOINT", "/openai/v1/responses", "http://z/openai/v1/responses"},
		{"AZURE_OPENAI_BASE_URL=http://z/openai/v1/", "", "AZURE_OPENAI_BASE_URL", "/openai/v1/responses", "http://z/openai/v1/responses"},
		{"AZURE_OPENAI_BASE_URL=http://z/openai/v1", "azure=http://c", "AZURE_OPENAI_BASE_URL", "/openai/v1/responses", "http://c/openai/v1/responses"},
		{"AZURE_OPENAI_ENDPOINT=http://z", "azure=http://c", "AZURE_OPENAI_BASE_URL", "", ""},
		{"AZURE_OPENAI_ENDPOINT=http://z", "", "OPENAI_BASE_URL", "", ""},
		{"AZURE_OPENAI_ENDPOINT=http://z OPENAI_API_KEY=k", "", "OPENAI_BASE_URL", "/v1/responses", "https://api.openai.com/v1/responses"},
	} {
		all, err := routes(Options{Upstream: pairs(c.config), Environ: export(c.env)})
		got := ""
		for _, r := range all {
			if r.variable == c.variable {
				got = r.target.String() + r.below(c.path)
			}
		}
		if got != c.want || err != nil {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
	if _, err := routes(Options{Environ: export("GEMINI_API_BASE=localhost:1")}); err == nil || !strings.HasPrefix(err.Error(), "GEMINI_API_BASE") {
		t.Errorf("the error does not name the variable at fault: %v", err)
	}
}
