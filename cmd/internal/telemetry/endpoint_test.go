package telemetry

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

// send exports two trials to the address, and returns the warning.
func send(t *testing.T, address string) string {
	t.Setenv("OTEL_SDK_DISABLED", "")
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", address)
	e, err := New(Options{Send: true})
	if err != nil {
		t.Fatal(err)
	}
	for number := range 2 {
		e.Add(&profiler.Scored{Trial: &traces.Trial{Number: number + 1, Start: time.Now(), End: time.Now()}})
	}
	warning, err := e.Close()
	if err != nil {
		t.Fatal(err)
	}
	return warning
}

func TestWhatAReceiverAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		status     int
		body, want string
		tries      int32
	}{
		"busy":     {http.StatusServiceUnavailable, "hunter2", "2 of 2 spans", 3},
		"refusal":  {http.StatusForbidden, "hunter2", "HTTP 403", 1},
		"redirect": {http.StatusTemporaryRedirect, "", "HTTP 307", 1},
		"partial":  {http.StatusOK, `{"partialSuccess":{"rejectedSpans":"1","errorMessage":"hunter2"}}`, "1 of 2 spans", 1},
	} {
		t.Run(name, func(t *testing.T) {
			var tries atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if _, password, _ := r.BasicAuth(); password != "hunter2" || r.URL.String() != "/hunter2?key=hunter2" {
					t.Errorf("the address came as %s", r.URL)
				}
				tries.Add(1)
				w.Header().Set("Location", "/elsewhere")
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			}))
			defer server.Close()
			warning := send(t, strings.Replace(server.URL, "//", "//me:hunter2@", 1)+"/hunter2?key=hunter2")
			if !strings.Contains(warning, c.want) || strings.Contains(warning, "hunter2") || tries.Load() != c.tries {
				t.Errorf("%d tries: %s", tries.Load(), warning)
			}
		})
	}
}

func TestTheCertificateServesEachProtocol(t *testing.T) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Content-Type") == "application/grpc" {
			w.Header().Set("Content-Type", "application/grpc")
			w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
			_, _ = w.Write(make([]byte, 5)) // an empty message
		}
	})
	secure, plain := httptest.NewUnstartedServer(handler), httptest.NewServer(handler)
	secure.EnableHTTP2 = true
	secure.StartTLS()
	defer secure.Close()
	defer plain.Close()
	path := filepath.Join(t.TempDir(), "root.pem")
	root := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	if err := os.WriteFile(path, root, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_CERTIFICATE", path)
	for protocol, address := range map[string]string{
		"grpc": strings.TrimPrefix(secure.URL, "https://"), "http/protobuf": secure.URL, "http/json": plain.URL,
	} {
		t.Setenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", protocol)
		if warning := send(t, address); warning != "" {
			t.Error(warning)
		}
	}
}
