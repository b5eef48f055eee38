package readers

// readAgentsSDK reads a span or a trace in the OpenAI Agents SDK's own format. A trace only names its group.
func readAgentsSDK(f *file, o fields) bool {
	switch {
	case o.has("span_data"):
		f.add(agentsSDKSpan(o), nil)
	case o["object"].Str != "trace":
		return false
	case o.text("group_id") != "":
		f.add(&span{trace: identity(o.text("id")), attrs: attrs{"session.id": o.text("group_id")}}, nil)
	}
	return true
}

// agentsSDKSpan gives a span the attributes that it would have had in OpenTelemetry.
func agentsSDKSpan(o fields) *span {
	data := fieldsOf(o["span_data"])
	s := &span{
		trace: identity(o.text("trace_id")), id: identity(o.text("id")), above: identity(o.text("parent_id")),
		name: data.text("name"), start: instant(o["started_at"]), end: instant(o["ended_at"]),
	}
	switch data.text("type") {
	case "agent":
		s.attrs = attrs{operation: "invoke_agent", "gen_ai.agent.name": s.name}
	case "handoff":
		s.attrs = attrs{
			"gen_ai.handoff.from_agent": data.text("from_agent"), "gen_ai.handoff.to_agent": data.text("to_agent"),
		}
	case "function":
		s.attrs = attrs{operation: "execute_tool"}
	case "generation", "response":
		s.attrs = attrs{operation: "chat", agentsSDK: "true", "gen_ai.request.model": data.text("model"),
			"gen_ai.input.messages": data.text("input"), "gen_ai.output.messages": data.text("output")}
	}
	if o["error"].IsObject() {
		s.failure = endedInError
	}
	return s
}
