package proxy

import (
	"cmp"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/lazy"
)

// UsualHint is for a workflow whose settings and code show no way around the proxy, or are not at hand.
const UsualHint = "the workflow must take its address from OPENAI_BASE_URL or the like, and not from its code or a .env file that overrides"

// Hint says what may bring a workflow's model calls to the proxy, for a trial that made none there.
func (s *Server) Hint() string {
	if variable := s.Bypass(); variable != "" {
		return "the command sets " + variable + " itself; export it in the shell, or name that server under `upstream`"
	}
	return cmp.Or(s.hintFromAddresses(), s.hintFromCode(), s.hintFromSigns(), s.hintFromSettings(), UsualHint)
}

func listVariable(why, variable, address string) string {
	return fmt.Sprintf("%s; if the workflow's client reads %s, add `upstream: {variables: {%[2]s: %q}}` to the config", why, variable, address)
}

var (
	// modelVariable tells a model's address from that of a database or a tool.
	modelVariable = lazy.Regexp(`(?:_API_BASE|BEDROCK_\w*(?:URL|ENDPOINT))$` +
		`|(?:LLM|MODEL|AI|ANTHROPIC|OLLAMA|OPENROUTER|GROQ|DEEPSEEK|MISTRAL|TOGETHER)_(?:\w+_)?(?:URL|BASE|ENDPOINT)$`)
	addressInCode = lazy.Regexp(`(?i)\b(?:base_?url|api_?base|endpoint_url)["']?\s*[=:]\s*["'\x60](https?://[^\s"'\x60{$]+)["'\x60]`)
)

// hintFromAddresses finds a variable that has a model's address, and is not pointed at the proxy.
func (s *Server) hintFromAddresses() string {
	for _, v := range slices.Concat(s.Environ.InFiles(), s.Environ.InCode(), s.Environ.All()) {
		isKnown := s.Variables[v.Name] != "" || hasProvider(v.Name)
		address := parse(v.Value)
		if address == nil || isKnown {
			continue
		}
		if modelVariable().MatchString(v.Name) || path.Base(address.Path) == "v1" && s.mentions(v.Name) {
			return listVariable(v.String()+" names a server", v.Name, shown(address))
		}
	}
	return ""
}

func (s *Server) mentions(word string) bool {
	for range s.Environ.Mentioning(word) {
		return true
	}
	return false
}

func (s *Server) hintFromCode() string {
	for source, text := range s.Environ.Mentioning("://") {
		if found := addressInCode().FindStringSubmatch(text); found != nil && parse(found[1]) != nil {
			return listVariable(source+" has an address in its code, where fumble cannot change it", "MODEL_URL", shown(parse(found[1])))
		}
	}
	return ""
}

//go:embed hint.txt
var servicesFile string

func (s *Server) hintFromSigns() string {
	for line := range strings.Lines(servicesFile) {
		variable, entries, ok := strings.Cut(strings.TrimSpace(line), ": ")
		if !ok || variable[0] == '#' || s.Target(variable) != "" {
			continue
		}
		fields := strings.Split(entries, ", ")
		for _, sign := range fields[1:] {
			for source := range s.Environ.Mentioning(sign) {
				return listVariable(fmt.Sprintf("%s has %q", source, sign), variable, fields[0])
			}
		}
	}
	return ""
}

// hintFromSettings finds why a variable of fumble's own was left unset, or has no effect.
func (s *Server) hintFromSettings() string {
	if isOn(s.Environ, ignoreAddresses) {
		return ignoreAddresses + " keeps AWS's clients from the proxy; unset it"
	}
	if s.Environ.Final(bedrockKey) != "" {
		return bedrockKey + " is set, and boto3 sends it only over HTTPS, which the proxy does not serve; unset it and use an access key. " +
			"With AWS's client for Node, name your region's address under `upstream.bedrock`"
	}
	for source := range s.Environ.Mentioning("ollama") {
		if s.Target(ollamaHost) == "" {
			return fmt.Sprintf("%s mentions Ollama, and %s was left alone since the workflow reads it or starts the server; "+
				"start the server yourself, and add `upstream: {ollama: %q}` to the config", source, ollamaHost, ollamaAddress)
		}
		return source + " mentions Ollama; if the workflow calls that, give its client the address in " + ollamaHost + ". Otherwise " + UsualHint
	}
	return ""
}
