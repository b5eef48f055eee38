package telemetry

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/ptrace"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

const (
	tries = 3
	// rest is how long an endpoint that failed is left alone, so that it cannot hold up the run.
	rest = 30 * time.Second
)

// An endpoint is an OTLP receiver. The SDK calls it from one goroutine.
type endpoint struct {
	url      *url.URL
	protocol string
	header   http.Header
	gzip     bool
	client   *http.Client

	spans, lost int
	failure     error
	failedAt    time.Time
}

// ExportSpans counts what was lost for the warning, where the SDK would log each failure.
func (e *endpoint) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	if e.spans += len(spans); time.Since(e.failedAt) < rest {
		e.lost += len(spans)
		return nil
	}
	body, err := e.encode(request(spans))
	for try := 1; body != nil; try++ {
		var wait time.Duration
		if wait, err = e.post(ctx, body); err == nil || wait < 0 || try == tries {
			break
		}
		select {
		case <-time.After(max(wait, time.Duration(try)*200*time.Millisecond)):
		case <-ctx.Done():
		}
	}
	if err != nil {
		e.lost, e.failure, e.failedAt = e.lost+len(spans), err, time.Now()
	}
	return nil
}

func (e *endpoint) Shutdown(context.Context) error {
	e.client.CloseIdleConnections()
	return nil
}

func (e *endpoint) warning() string {
	if e.lost == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d spans did not reach %s://%s over %s: %v. Check OTEL_EXPORTER_OTLP_ENDPOINT, _PROTOCOL and _HEADERS",
		e.lost, e.spans, e.url.Scheme, e.url.Host, e.protocol, e.failure)
}

func (e *endpoint) encode(spans ptrace.Traces) ([]byte, error) {
	var marshaler ptrace.Marshaler = new(ptrace.ProtoMarshaler)
	if e.protocol == httpJSON {
		marshaler = new(ptrace.JSONMarshaler)
	}
	body, err := marshaler.MarshalTraces(spans)
	if err != nil {
		return nil, err
	}
	compressed := byte(0)
	if e.gzip {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(body) // it writes to memory
		_ = w.Close()
		body, compressed = packed.Bytes(), 1
	}
	if e.protocol == grpc { // one call of gRPC is a POST over HTTP/2, with a prefix
		body = append(binary.BigEndian.AppendUint32([]byte{compressed}, uint32(len(body))), body...)
	}
	return body, nil
}

// post sends one request. With an error it says how long to wait, or less than zero if another try cannot help.
func (e *endpoint) post(ctx context.Context, body []byte) (wait time.Duration, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url.String(), bytes.NewReader(body))
	if err != nil {
		return -1, err
	}
	req.Header = e.header.Clone()
	req.Header.Set("Content-Type", map[string]string{httpProtobuf: "application/x-protobuf", httpJSON: "application/json", grpc: "application/grpc"}[e.protocol])
	encoding := "Content-Encoding"
	if e.protocol == grpc {
		encoding = "Grpc-Encoding"
		req.Header.Set("Te", "trailers")
	}
	if e.gzip {
		req.Header.Set(encoding, "gzip")
	}
	resp, err := e.client.Do(req)
	if err != nil {
		return 0, errors.Unwrap(err) // without the address, which may hold a key
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	status := cmp.Or(resp.Trailer.Get("Grpc-Status"), resp.Header.Get("Grpc-Status"))
	switch {
	case slices.Contains([]int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}, resp.StatusCode):
		seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16)
		return time.Duration(min(seconds, 10)) * time.Second, errors.New("HTTP " + resp.Status)
	case resp.StatusCode >= http.StatusMultipleChoices:
		return -1, errors.New("HTTP " + resp.Status)
	case err != nil:
		return -1, err
	case e.protocol == grpc && status == "14":
		return 0, errors.New("gRPC status 14, unavailable")
	case e.protocol == grpc && status != "0":
		return -1, fmt.Errorf("gRPC status %s %s", status, cmp.Or(resp.Trailer.Get("Grpc-Message"), resp.Header.Get("Grpc-Message")))
	}
	if n := e.rejected(answer); n > 0 {
		e.lost, e.failure = e.lost+n, errors.New("the receiver rejected them")
	}
	return 0, nil
}

// rejected reads partial_success.rejected_spans, which is field 1 of field 1.
func (e *endpoint) rejected(answer []byte) int {
	switch e.protocol {
	case httpJSON:
		return int(gjson.GetBytes(answer, "partialSuccess.rejectedSpans").Int())
	case grpc:
		answer = answer[min(len(answer), 5):]
	}
	answer, ok := bytes.CutPrefix(answer, []byte{0x0a})
	_, size := binary.Uvarint(answer)
	if answer, counted := bytes.CutPrefix(answer[max(size, 0):], []byte{0x08}); ok && counted {
		n, _ := binary.Uvarint(answer)
		return int(n)
	}
	return 0
}
