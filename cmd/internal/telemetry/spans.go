package telemetry

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

// attrs gathers attributes under one prefix, leaving out empty ones.
type attrs struct {
	prefix string
	list   []attribute.KeyValue
}

func (a *attrs) text(key, value string) {
	if value != "" {
		a.list = append(a.list, attribute.String(a.prefix+key, value))
	}
}

func (a *attrs) texts(key string, values []string) {
	if values != nil {
		a.list = append(a.list, attribute.StringSlice(a.prefix+key, values))
	}
}

func (a *attrs) json(key string, value any) {
	if text, err := json.Marshal(value); err == nil && string(text) != "null" {
		a.text(key, string(text))
	}
}

// Add exports a trial, its twin and its guarded trial.
func (e *Exporter) Add(scored *profiler.Scored) {
	observed := e.trial(scored.Trial, e.links, nil, func(emit emitter) {
		for _, h := range scored.Handoffs {
			emit(h.Handoff, verdictOf(h))
		}
	})
	links := append(slices.Clip(e.links), trace.Link{SpanContext: observed})
	if twin := scored.Twin; twin != nil {
		fault := e.faultOf(twin)
		e.trial(twin.Trial, links, fault, func(emit emitter) {
			if twin.Handoff.To != "" {
				emit(twin.Handoff, fault)
			}
		})
	}
	if scored.Guarded != nil {
		e.trial(scored.Guarded, links, nil, func(emitter) {})
	}
}

// An emitter adds a handoff's span to the trial's.
type emitter func(traces.Handoff, []attribute.KeyValue)

func (e *Exporter) trial(t *traces.Trial, links []trace.Link, more []attribute.KeyValue,
	handoffs func(emitter)) trace.SpanContext {
	a := attrs{"fumble.trial.", append(slices.Clip(more), attribute.Int("fumble.trial.number", t.Number))}
	a.text("arm", string(t.Arm))
	a.text("case", t.Case)
	a.text("source", t.Source)
	if e.content {
		a.json("values", t.Values)
	}
	// A chat log has an order and no clock, and a backend would not show a span from 1970.
	var shift time.Duration
	if t.Start.Year() == 1970 {
		shift = time.Since(t.End)
	}
	ctx, span := e.tracer.Start(context.WithValue(context.Background(), ids{}, e.claim(t)), "trial",
		trace.WithTimestamp(t.Start.Add(shift)), trace.WithAttributes(a.list...), trace.WithLinks(links...))
	handoffs(func(h traces.Handoff, more []attribute.KeyValue) {
		at := trace.WithTimestamp(h.At.Add(shift))
		_, span := e.tracer.Start(ctx, "handoff "+h.String(), at, trace.WithAttributes(append(e.handoff(h), more...)...))
		span.End(at)
	})
	if t.Failure != "" {
		span.SetStatus(codes.Error, "the workflow failed")
	}
	span.End(trace.WithTimestamp(t.End.Add(shift)))
	return span.SpanContext()
}

func (e *Exporter) handoff(h traces.Handoff) []attribute.KeyValue {
	a := attrs{prefix: "fumble.handoff."}
	a.text("edge", h.String())
	a.text("from", h.From)
	a.text("to", h.To)
	a.text("via", string(h.Via))
	a.text("incomplete", h.Incomplete)
	if h.Untaken {
		a.list = append(a.list, attribute.Bool(a.prefix+"untaken", true))
	}
	if e.content {
		a.json("held", h.Held)
		a.json("sent", h.Sent)
		a.json("received", h.Received)
	}
	return a.list
}

func verdictOf(h profiler.ScoredHandoff) []attribute.KeyValue {
	var missing, causes, undecided []string
	for _, item := range h.Items {
		switch item.Verdict {
		case contract.Missing:
			missing, causes = append(missing, item.Item.Name), append(causes, string(item.Cause))
		case contract.Undecided:
			undecided = append(undecided, item.Item.Name)
		}
	}
	a := attrs{prefix: "fumble.handoff."}
	a.text("verdict", string(h.Verdict))
	a.texts("missing", missing)
	a.texts("causes", causes)
	a.texts("undecided", undecided)
	return a.list
}

func (e *Exporter) faultOf(twin *profiler.ScoredTwin) []attribute.KeyValue {
	a, injection := attrs{prefix: "fumble.fault."}, twin.Trial.Injection
	a.text("name", injection.Fault)
	a.text("edge", injection.Edge.String())
	a.text("item", injection.Item)
	a.text("outcome", string(twin.Outcome))
	a.text("agent", twin.Agent)
	if twin.Void != "" {
		a.text("outcome", "void")
	}
	if e.content {
		a.text("evidence", twin.Evidence)
	}
	return a.list
}
