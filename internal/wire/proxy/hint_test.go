package proxy

import (
	"strings"
	"testing"
)

func TestHint(t *testing.T) {
	for _, c := range []struct{ command, dotenv, script, want string }{
		{"", "DATABASE_URL=https://db.test\nMAIL_URL=https://mail.test\nOPENAI_BASE_URL=http://a", "import openai", ""},
		{"OPENAI_BASE_URL=http://a run", "", "", "the command sets OPENAI_BASE_URL"},
		{"", "LITELLM_PROXY_API_BASE=https://me:pass-1@gateway.test/v1?key=k", "", `{LITELLM_PROXY_API_BASE: "https://gateway.test/v1"}`},
		{"", "", `getenv("LLM_URL", "http://gpu.test/v1")`, `{LLM_URL: "http://gpu.test/v1"}`},
		{"", "OPENROUTER_API_KEY=k", `OpenAI(base_url="https://openrouter.ai/api/v1")`, "team.py has an address in its code"},
		{"", "GATEWAY=https://gateway.test/v1", `getenv("GATEWAY")`, `{GATEWAY: "https://gateway.test/v1"}`},
		{"", "MODEL=openrouter/a/b", "", `{OPENROUTER_API_BASE: "https://openrouter.ai/api/v1"}`},
		{"", "GROQ_API_KEY=k", "from groq import Groq", `{GROQ_BASE_URL: "https://api.groq.com"}`},
		{"", "", `completion(model="groq/llama")`, `{GROQ_API_BASE: "https://api.groq.com/openai/v1"}`},
		{"", "", `completion(model="bedrock/nova")`, "AWS_BEDROCK_RUNTIME_ENDPOINT"},
		{"", ignoreAddresses + "=true", "", ignoreAddresses},
		{"", bedrockKey + "=k\n" + bedrockVariable + "=https://own.test", "", "only over HTTPS"},
		{"ollama serve & run", "", "", "upstream: {ollama:"},
		{"", "", `import ollama from "ollama"`, "give its client the address in OLLAMA_HOST"},
	} {
		s := everyHost(t, Options{Environ: project(t, c.command, map[string]string{".env": c.dotenv, "team.py": c.script})}, nil, nil)
		if got := s.server.Hint(); !strings.Contains(got, c.want) || (got == UsualHint) != (c.want == "") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
