package traces

import (
	"regexp"
	"strings"
	"sync"
)

// CalledTools returns the tool of each call in the reply, and of each that is written as text for a framework to run:
// after "Action:" in the ReAct style, or in JSON beside its arguments.
func (c *Call) CalledTools() (tools []string) {
	for _, m := range c.Output {
		for _, p := range m.Parts {
			if p.Kind == ToolCall {
				tools = append(tools, p.Tool)
			} else if p.Kind == Text && hasArguments().MatchString(p.Text) {
				for _, named := range toolInText().FindAllStringSubmatch(p.Text, -1) {
					tools = append(tools, strings.TrimSpace(named[1]+named[2]))
				}
			}
		}
	}
	return tools
}

var (
	hasArguments = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`Action Input|"(?:action_input|arguments|args|parameters|tool_input)"\s*:`)
	})
	toolInText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^[ *#]*Action\W*: *[*\x60"']*(\w[\w .:/-]*)|"(?:action|name|tool)"\s*:\s*"([^"]+)"`)
	})
)

// NamesTool reports whether a name in a request is that of the tool. Frameworks
// change its case and spaces, and put a server's name before it, as in mcp__billing__refund.
func NamesTool(name, tool string) bool {
	plain := func(s string) string { return strings.ToLower(strings.ReplaceAll(s, " ", "_")) }
	prefix, ok := strings.CutSuffix(plain(name), plain(tool))
	return ok && (prefix == "" || strings.HasSuffix(prefix, "__") || strings.ContainsAny(prefix[len(prefix)-1:], "./:-"))
}
