package readers

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/wire/dialect"
)

// readMLflow reads a trace as Trace.to_json() writes it.
func readMLflow(f *file, o fields) bool {
	spans, info := o["data"].Get("spans"), fieldsOf(o["info"])
	if !spans.IsArray() || !info.has("trace_id", "request_id") {
		return false
	}
	shared := attrs{"session.id": info.first("trace_metadata", "request_metadata").Get(`mlflow\.trace\.session`).Str}
	for value := range elements(spans) {
		f.add(flatSpan(fieldsOf(value)), shared)
	}
	return true
}

// fromMLflow gives a span of MLflow's, in any container, the attributes that it would have had in OpenTelemetry.
func fromMLflow(s *span) {
	a := s.attrs
	if a["mlflow.spanType"] == "" {
		return
	}
	for key, value := range a {
		if strings.HasPrefix(value, `"`) && dialect.ValidJSON(value) {
			a[key] = gjson.Parse(value).Str
		}
	}
	a[inference] = map[string]string{"CHAT_MODEL": "LLM", "LLM": "LLM", "AGENT": "AGENT", "TOOL": "TOOL"}[a["mlflow.spanType"]]
	if a[inference] != "LLM" {
		a[inference] = cmp.Or(a[inference], "CHAIN")
		return
	}
	usage := fieldsOf(gjson.Parse(a["mlflow.chat.tokenUsage"]))
	a["llm.token_count.prompt"], a["llm.token_count.completion"] = usage.text("input_tokens"), usage.text("output_tokens")
	a["llm.model_name"], a["gen_ai.tool.definitions"] = a.first("mlflow.llm.model", "model"), a["mlflow.chat.tools"]
	a["input.value"], a["output.value"] = a["mlflow.spanInputs"], a["mlflow.spanOutputs"]
	if strings.HasPrefix(a["input.value"], "[") { // LangChain's lists of messages
		a["input.value"] = `{"messages":` + a["input.value"] + "}"
	}
	if request := gjson.Parse(a["input.value"]); request.Get("previous_response_id").Str != "" || request.Get("conversation").Str != "" {
		a["llm.invocation_parameters"] = a["input.value"]
	}
	delete(a, "mlflow.spanInputs")
	delete(a, "mlflow.spanOutputs")
}
