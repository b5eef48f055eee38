package telemetry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

const (
	maxTries = 3
	// rest is how long an endpoint that failed is left alone, so that it cannot hold up the run.
	rest = 30 * time.Second
)

// retry leaves room to wait twice for as long as a receiver is likely to ask.
var retry = otlptracehttp.RetryConfig{
	Enabled: true, InitialInterval: 200 * time.Millisecond, MaxInterval: time.Second, MaxElapsedTime: 25 * time.Second,
}

// An endpoint is OpenTelemetry's exporter, with a count of what it lost. The SDK calls it from one goroutine.
type endpoint struct {
	sdk.SpanExporter
	settings
	transport *http.Transport

	// These are of the export in hand.
	tries  int
	cause  error
	giveUp context.CancelFunc

	spans, lost int
	failure     error
	failedAt    time.Time
}

func newEndpoint(ctx context.Context) (_ *endpoint, err error) {
	e := &endpoint{}
	if e.settings, err = readSettings(); err != nil {
		return nil, err
	}
	if e.protocol == protocolGRPC {
		security := insecure.NewCredentials()
		if e.url.Scheme == "https" {
			security = credentials.NewTLS(e.tls)
		}
		e.SpanExporter, err = otlptracegrpc.New(ctx,
			otlptracegrpc.WithEndpoint(e.url.Host), otlptracegrpc.WithTLSCredentials(security),
			otlptracegrpc.WithRetry(otlptracegrpc.RetryConfig(retry)),
			otlptracegrpc.WithDialOption(grpc.WithUnaryInterceptor(e.intercept)))
		return e, err
	}
	e.transport = &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: e.tls, ForceAttemptHTTP2: true}
	client := &http.Client{
		Transport: e, Timeout: e.timeout,
		// The headers may hold a key, which is meant for this host alone.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	e.SpanExporter, err = otlptracehttp.New(ctx,
		otlptracehttp.WithEndpointURL(e.url.String()), otlptracehttp.WithRetry(retry),
		otlptracehttp.WithHTTPClient(client), otlptracehttp.WithTLSClientConfig(nil)) // the client has it
	return e, err
}

// ExportSpans counts what was lost for the warning, where the SDK would log each failure.
func (e *endpoint) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	e.spans += len(spans)
	if time.Since(e.failedAt) < rest {
		e.lost += len(spans)
		return nil
	}
	e.tries, e.cause = 0, nil
	ctx, e.giveUp = context.WithCancel(ctx)
	defer e.giveUp()
	err := e.SpanExporter.ExportSpans(ctx, spans)
	if err == nil {
		return nil
	}
	// The exporters keep the type of this error to themselves.
	if partial := regexp.MustCompile(`\((\d+) spans rejected\)$`).FindStringSubmatch(err.Error()); partial != nil {
		n, _ := strconv.Atoi(partial[1])
		e.lost, e.failure = e.lost+n, errors.New("the receiver rejected them")
		return nil
	}
	e.lost, e.failure, e.failedAt = e.lost+len(spans), cmp.Or(e.cause, err), time.Now()
	return nil
}

// tried ends an export at its third failure, where the exporters would go by the clock.
// It also keeps the bare cause: their errors repeat the address and the answer, and either may hold a key.
func (e *endpoint) tried(err error) {
	e.tries, e.cause = e.tries+1, err
	if err != nil && e.tries >= maxTries {
		e.giveUp()
	}
}

// RoundTrip makes one try over HTTP, with the parts of the address that the exporter leaves out.
func (e *endpoint) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.RawQuery = e.url.RawQuery
	if password, _ := e.url.User.Password(); e.url.User != nil && r.Header.Get("Authorization") == "" {
		r.SetBasicAuth(e.url.User.Username(), password)
	}
	response, err := e.transport.RoundTrip(r)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		e.tried(errors.New("HTTP " + response.Status))
	} else {
		e.tried(err)
	}
	return response, err
}

// intercept makes one try over gRPC.
func (e *endpoint) intercept(ctx context.Context, method string, request, reply any,
	conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	e.tried(invoke(ctx, method, request, reply, conn, options...))
	return e.cause
}

func (e *endpoint) warning() string {
	if e.lost == 0 {
		return ""
	}
	const fix = "Check OTEL_EXPORTER_OTLP_ENDPOINT, _PROTOCOL and _HEADERS"
	return fmt.Sprintf("%d of %d spans did not reach %s://%s over %s: %v. %s",
		e.lost, e.spans, e.url.Scheme, e.url.Host, e.protocol, e.failure, fix)
}
