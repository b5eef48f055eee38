package traces

import "strings"

// CalledTools returns the tool of each call in the reply. Frameworks that prompt in the
// ReAct style, such as CrewAI, run the one that a line of text names after "Action:".
func (c *Call) CalledTools() (tools []string) {
	for _, m := range c.Output {
		for _, p := range m.Parts {
			if p.Kind == ToolCall {
				tools = append(tools, p.Tool)
			}
			if p.Kind != Text || !strings.Contains(p.Text, "Action Input") {
				continue
			}
			for line := range strings.Lines(p.Text) {
				if label, tool, _ := strings.Cut(line, ":"); strings.Trim(label, " *#") == "Action" {
					tools = append(tools, strings.Trim(tool, " *`\"'\r\n"))
				}
			}
		}
	}
	return tools
}

// NamesTool reports whether a name in a request is that of the tool. Frameworks
// change its case and spaces, and put a server's name before it, as in mcp__billing__refund.
func NamesTool(name, tool string) bool {
	plain := func(s string) string { return strings.ToLower(strings.ReplaceAll(s, " ", "_")) }
	prefix, ok := strings.CutSuffix(plain(name), plain(tool))
	return ok && (prefix == "" || strings.HasSuffix(prefix, "__") || strings.ContainsAny(prefix[len(prefix)-1:], "./:-"))
}
