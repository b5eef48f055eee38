// Package telemetry exports scored trials as OpenTelemetry spans.
//
// Each trial is a trace, with a span for each handoff (spans.go). OpenTelemetry's own
// exporters send them (endpoint.go) or write them to a file (file.go).
package telemetry

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/fumbleprof/fumble/internal/version"
	"github.com/fumbleprof/fumble/traces"
)

// Options say where spans go.
type Options struct {
	// Send is for the endpoint that the OTEL_EXPORTER_OTLP_* variables name.
	Send bool
	// File is written as OTLP JSON Lines.
	File string
	// Content adds the text of messages and cases.
	Content bool
}

// An Exporter makes a trace of each trial.
type Exporter struct {
	content  bool
	provider *sdk.TracerProvider
	tracer   trace.Tracer
	file     *fileClient
	endpoint *endpoint
	// links lead to the span that fumble itself was started under, such as a CI job's.
	links []trace.Link

	mu     sync.Mutex
	issued map[int][]issue // by trial number
}

// An issue is the ids that one run of the workflow was told to nest under.
type issue struct {
	at    time.Time
	trace trace.TraceID
	span  trace.SpanID
}

// New checks the options and the environment. It sends nothing yet.
func New(o Options) (*Exporter, error) {
	e := &Exporter{content: o.Content, issued: map[int][]issue{}}
	if strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") && o.Send {
		return nil, errors.New("--otel is given, but OTEL_SDK_DISABLED is true; drop one of them")
	}
	// The exporters would log a variable that they cannot parse, with any key in it. readSettings has the checks.
	otel.SetLogger(logr.Discard())
	ctx := context.Background()
	service := resource.WithAttributes(
		attribute.String("service.name", "fumble"), attribute.String("service.version", version.String()))
	described, err := resource.New(ctx, resource.WithTelemetrySDK(), service, resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w; write it as key=value,key=value", err)
	}
	// Every trial is kept, since rates are counted from them.
	options := []sdk.TracerProviderOption{
		sdk.WithResource(described), sdk.WithSampler(sdk.AlwaysSample()), sdk.WithIDGenerator(ids{}),
	}
	batching := []sdk.BatchSpanProcessorOption{sdk.WithBlocking()}
	if o.Content {
		// Receivers limit a request's size.
		batching = append(batching, sdk.WithMaxExportBatchSize(16), sdk.WithMaxQueueSize(64))
	}
	if o.Send {
		if e.endpoint, err = newEndpoint(ctx); err != nil {
			return nil, err
		}
		options = append(options, sdk.WithBatcher(e.endpoint, batching...))
	}
	if o.File != "" {
		e.file = &fileClient{path: o.File}
		file, _ := otlptrace.New(ctx, e.file) // its Start cannot fail
		options = append(options, sdk.WithBatcher(file, batching...))
	}
	e.provider = sdk.NewTracerProvider(options...)
	e.tracer = e.provider.Tracer("fumble", trace.WithInstrumentationVersion(version.String()))
	outer := propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": os.Getenv("TRACEPARENT")})
	if link := trace.LinkFromContext(outer); link.SpanContext.IsValid() {
		e.links = []trace.Link{link}
	}
	return e, nil
}

// TrialEnv gives one run of the workflow a trace to nest its spans in. It fits profiler.Options.TrialEnv.
// The ids are random, so they cannot tell a twin from an observed trial.
func (e *Exporter) TrialEnv(number int) []string {
	i := newIssue()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.issued[number] = append(e.issued[number], i)
	return []string{fmt.Sprintf("TRACEPARENT=00-%s-%s-01", i.trace, i.span)}
}

func newIssue() issue {
	i := issue{at: time.Now()}
	_, _ = rand.Read(i.trace[:]) // it never fails
	_, _ = rand.Read(i.span[:])
	return i
}

// claim returns the ids that were issued last before the trial began, or new ones for a trial that was stored.
func (e *Exporter) claim(t *traces.Trial) issue {
	e.mu.Lock()
	defer e.mu.Unlock()
	all := e.issued[t.Number]
	for n, i := range slices.Backward(all) {
		if !i.at.After(t.Start) {
			e.issued[t.Number] = all[n+1:]
			if n+1 == len(all) {
				delete(e.issued, t.Number)
			}
			return i
		}
	}
	return newIssue()
}

// ids lets a trial's span take the ids that its workflow was given.
type ids struct{}

func (ids) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	i, _ := ctx.Value(ids{}).(issue)
	return i.trace, i.span
}

func (ids) NewSpanID(context.Context, trace.TraceID) trace.SpanID { return newIssue().span }

// Close sends what is left. Spans that the endpoint did not take are a warning, since the
// report stands without them. A file that could not be written is an error, as any output is.
func (e *Exporter) Close() (warning string, err error) {
	err = e.provider.Shutdown(context.Background())
	if e.endpoint != nil {
		warning = e.endpoint.warning()
	}
	if e.file != nil {
		err = errors.Join(err, e.file.err)
	}
	return warning, err
}
