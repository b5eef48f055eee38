package telemetry

import (
	"context"
	"errors"
	"os"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

// request converts spans of one tracer. The SDK's own OTLP exporters would do this, but
// they link gRPC, which every start of fumble would pay for, and none writes a file.
func request(spans []sdk.ReadOnlySpan) ptrace.Traces {
	all := ptrace.NewTraces()
	if len(spans) == 0 {
		return all
	}
	resource := all.ResourceSpans().AppendEmpty()
	put(resource.Resource().Attributes(), spans[0].Resource().Attributes())
	scope := resource.ScopeSpans().AppendEmpty()
	scope.Scope().SetName(spans[0].InstrumentationScope().Name)
	scope.Scope().SetVersion(spans[0].InstrumentationScope().Version)
	for _, s := range spans {
		out := scope.Spans().AppendEmpty()
		out.SetTraceID(pcommon.TraceID(s.SpanContext().TraceID()))
		out.SetSpanID(pcommon.SpanID(s.SpanContext().SpanID()))
		out.SetParentSpanID(pcommon.SpanID(s.Parent().SpanID()))
		out.SetName(s.Name())
		out.SetKind(ptrace.SpanKindInternal)
		out.SetStartTimestamp(pcommon.NewTimestampFromTime(s.StartTime()))
		out.SetEndTimestamp(pcommon.NewTimestampFromTime(s.EndTime()))
		out.SetDroppedAttributesCount(uint32(s.DroppedAttributes()))
		put(out.Attributes(), s.Attributes())
		if s.Status().Code == codes.Error {
			out.Status().SetCode(ptrace.StatusCodeError)
			out.Status().SetMessage(s.Status().Description)
		}
		for _, l := range s.Links() {
			link := out.Links().AppendEmpty()
			link.SetTraceID(pcommon.TraceID(l.SpanContext.TraceID()))
			link.SetSpanID(pcommon.SpanID(l.SpanContext.SpanID()))
		}
	}
	return all
}

func put(into pcommon.Map, attributes []attribute.KeyValue) {
	for _, a := range attributes {
		if a.Value.Type() != attribute.STRINGSLICE {
			_ = into.PutEmpty(string(a.Key)).FromRaw(a.Value.AsInterface()) // the rest are scalars
			continue
		}
		list := into.PutEmptySlice(string(a.Key))
		for _, text := range a.Value.AsStringSlice() {
			list.AppendEmpty().SetStr(text)
		}
	}
}

// A fileSink writes a request on each line. It leaves an earlier file alone until it has a span to write.
type fileSink struct {
	path string
	file *os.File
	err  error
}

// ExportSpans keeps its error for Close, where the SDK would log it and go on.
func (f *fileSink) ExportSpans(_ context.Context, spans []sdk.ReadOnlySpan) error {
	if f.file == nil && f.err == nil {
		f.file, f.err = os.Create(f.path)
	}
	if f.err != nil {
		return nil
	}
	var line []byte
	if line, f.err = new(ptrace.JSONMarshaler).MarshalTraces(request(spans)); f.err == nil {
		_, f.err = f.file.Write(append(line, '\n'))
	}
	return nil
}

func (f *fileSink) Shutdown(context.Context) error {
	if f.file != nil {
		f.err = errors.Join(f.err, f.file.Close())
	}
	return nil
}
