package readers

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/lazy"
)

// A kind is what a span stands for, in any convention.
type kind int

const (
	otherKind kind = iota
	toolKind
	modelKind
	agentKind
	transferKind // says who passed control to whom
	briefKind    // a tool that starts a subagent whose own calls are not traced
	deliveryKind // AutoGen's runtime giving an agent a message
	logKind
	turnKind
	lineKind    // of a coding agent's transcript
	trialKind   // of fumble's own export
	handoffKind // likewise
)

// tells reports whether such a span makes its trace worth loading.
func (k kind) tells() bool { return k != otherKind && k != toolKind }

const (
	operation = "gen_ai.operation.name"
	inference = "openinference.span.kind"
	traceloop = "traceloop.span.kind"
	adkInput  = "gcp.vertex.agent.llm_request"
	// agentsSDK marks a span from the OpenAI Agents SDK's own format.
	agentsSDK = "openai.agents.span"
)

func kindOf(s *span) kind {
	a := s.attrs
	op, declared := a[operation], strings.ToLower(a.first(inference, traceloop, "langfuse.observation.type"))
	vercel, request := cmp.Or(a["ai.operationId"], s.name), a["llm.request.type"]
	isVercel := strings.HasPrefix(vercel, "ai.")
	tool := op == "execute_tool" || declared == "tool" || vercel == "ai.toolCall"
	switch {
	case a["fumble.handoff.from"] != "":
		return handoffKind
	case a["fumble.trial.arm"] != "":
		return trialKind
	case transferOf(s).To != "":
		return transferKind
	case tool && briefOf(s).Get("subagent_type").Str != "":
		return briefKind
	case tool:
		return toolKind
	case op == "invoke_agent", declared == "agent":
		return agentKind
	case op == "chat", op == "generate_content", op == "text_completion", // GenAI
		declared == "llm", declared == "generation", // OpenInference and Langfuse
		request == "chat", request == "completion", // OpenLLMetry
		isVercel && (strings.HasSuffix(vercel, ".doGenerate") || strings.HasSuffix(vercel, ".doStream")):
		return modelKind
	case a["recipient_agent_class"] == "ChatAgentContainer" && a["messaging.operation"] == "process":
		return deliveryKind
	}
	saysOtherwise := op != "" && op != "call_llm" || cmp.Or(declared, request) != ""
	if !saysOtherwise && !isVercel && holdsPrompt(s) {
		return modelKind
	}
	return otherKind
}

// holdsPrompt reports whether a span has what only a model call would.
func holdsPrompt(s *span) bool {
	prompt := s.attrs.first("gen_ai.input.messages", "gen_ai.prompt.0.role", "gen_ai.prompt.0.content",
		"llm.input_messages.0.message.role", "gen_ai.request.model")
	fromADK := s.attrs[adkInput] != "" && s.name == "call_llm"
	return prompt != "" || fromADK || slices.ContainsFunc(s.events, func(e event) bool { return e.name == promptEvent })
}

// placeholders are what instrumentations call every agent, or the run as a whole.
var placeholders = []string{
	"OpenAI Agent", "Agent", "agent", "Agent workflow", "Agent Workflow", "ClaudeAgentSDK.Agent",
	"invoke_agent", "unknown",
}

// stepName matches the classes that LangChain builds an agent of. A tracer takes one for an agent if that word is in its name.
var stepName = lazy.Regexp(`^Runnable|Parser$|<.*>`)

// statesAgent reports whether an attribute names the span's agent, and not just the span's own name.
func (s *span) statesAgent() bool { return s.attrs.first("gen_ai.agent.name", "agent.name") != "" }

// ownName returns the agent that the span itself names.
func ownName(s *span) string {
	a := s.attrs
	names := []string{a["gen_ai.agent.name"], a["agent.name"], a["ai.telemetry.functionId"], a["agent_name"]}
	if s.kind == agentKind {
		names = append(names, a["graph.node.name"], a["graph.node.id"], a["traceloop.entity.name"])
		name := strings.TrimSuffix(strings.TrimPrefix(s.name, "invoke_agent "), ".agent")
		// Vercel names the span after the model.
		if name != a["gen_ai.request.model"] && !s.statesAgent() && !stepName().MatchString(name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		if name != "" && !slices.Contains(placeholders, name) {
			return name
		}
	}
	return ""
}

// agentOf returns who a span belongs to, or "" if neither it nor any ancestor says.
func agentOf(s *span) string {
	if name := cmp.Or(ownName(s), graphNode(s)); name != "" {
		return name
	}
	for up := s.parent; up != nil; up = up.parent {
		if up.kind == briefKind {
			return briefOf(up).Get("subagent_type").Str
		}
		if name := ownName(up); name != "" {
			return name
		}
	}
	return ""
}

// modelNodes are the steps in which LangGraph's prebuilt agents call the model.
var modelNodes = []string{"agent", "model", "model_request", "call_model", "generate_structured_response"}

// graphNode reads LangGraph's path to a call, such as "planner:ID|agent:ID".
func graphNode(s *span) string {
	path := cmp.Or(s.attrs.metadata("langgraph_checkpoint_ns"), s.attrs.metadata("langgraph_node"))
	if name := s.attrs.metadata("lc_agent_name"); name != "" || path == "" {
		return name
	}
	var nodes []string
	for step := range strings.SplitSeq(path, "|") {
		if name, _, _ := strings.Cut(step, ":"); strings.Trim(name, "0123456789") != "" {
			nodes = append(nodes, name)
		}
	}
	if len(nodes) > 1 && slices.Contains(modelNodes, nodes[len(nodes)-1]) {
		nodes = nodes[:len(nodes)-1]
	}
	if len(nodes) == 0 {
		return ""
	}
	node := nodes[len(nodes)-1]
	for up := s.parent; up != nil; up = up.parent {
		if node == "tools" && up.kind == toolKind {
			return up.name // an agent that is called as a tool
		}
		if name := ownName(up); name != "" && slices.Contains(modelNodes, node) {
			return name
		}
	}
	return node
}

func briefOf(s *span) gjson.Result {
	return gjson.Parse(s.attrs.first("input.value", "gen_ai.tool.call.arguments"))
}
