package telemetry

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

// The values of OTEL_EXPORTER_OTLP_PROTOCOL.
const (
	httpProtobuf = "http/protobuf"
	httpJSON     = "http/json"
	grpc         = "grpc"
)

// setting returns a variable for traces, or else the one for all signals, with its name.
func setting(suffix string) (value, name string) {
	for _, name = range []string{"OTEL_EXPORTER_OTLP_TRACES_" + suffix, "OTEL_EXPORTER_OTLP_" + suffix} {
		if value = strings.TrimSpace(os.Getenv(name)); value != "" {
			break
		}
	}
	return value, name
}

// newEndpoint reads the standard variables. A message never repeats one that may hold a key.
func newEndpoint() (*endpoint, error) {
	e := &endpoint{header: http.Header{}, client: &http.Client{
		Timeout: 10 * time.Second,
		// The headers may hold a key, which is meant for this host alone.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	protocol, name := setting("PROTOCOL")
	if e.protocol = cmp.Or(protocol, httpProtobuf); e.protocol != httpProtobuf && e.protocol != httpJSON && e.protocol != grpc {
		return nil, fmt.Errorf("%s is %q; set it to %s, %s or %s", name, protocol, httpProtobuf, httpJSON, grpc)
	}
	compression, name := setting("COMPRESSION")
	if e.gzip = compression == "gzip"; !e.gzip && compression != "" && compression != "none" {
		return nil, fmt.Errorf("%s is %q; set it to gzip or none", name, compression)
	}
	if timeout, name := setting("TIMEOUT"); timeout != "" {
		millis, err := strconv.ParseUint(timeout, 10, 31)
		if err != nil {
			return nil, fmt.Errorf("%s is %q; give a whole number of milliseconds", name, timeout)
		}
		e.client.Timeout = time.Duration(millis) * time.Millisecond
	}
	return e, cmp.Or(e.readAddress(), e.readHeaders(), e.readTransport())
}

func (e *endpoint) readAddress() (err error) {
	address, name := setting("ENDPOINT")
	switch insecure, _ := setting("INSECURE"); {
	case address == "" && e.protocol == grpc:
		address = "http://localhost:4317"
	case address == "":
		address = "http://localhost:4318"
	case e.protocol != grpc || strings.Contains(address, "://"):
	case strings.EqualFold(insecure, "true"):
		address = "http://" + address
	default:
		address = "https://" + address
	}
	if e.url, err = url.Parse(address); err != nil || e.url.Host == "" || e.url.Scheme != "http" && e.url.Scheme != "https" {
		return fmt.Errorf("%s is not an address; write it as http://localhost:4318", name)
	}
	if e.protocol == grpc {
		e.url.Path = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
	} else if !strings.Contains(name, "_TRACES_") {
		e.url.Path = strings.TrimSuffix(e.url.Path, "/") + "/v1/traces"
	}
	return nil
}

func (e *endpoint) readHeaders() error {
	headers, name := setting("HEADERS")
	for pair := range strings.SplitSeq(headers, ",") {
		key, encoded, ok := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if key = strings.TrimSpace(key); ok && err == nil && key != "" && !strings.ContainsAny(key, " :") {
			e.header.Set(key, value)
		} else if strings.TrimSpace(pair) != "" {
			return fmt.Errorf("%s cannot be read; write it as key=value,key=value, with values percent-encoded", name)
		}
	}
	return nil
}

func (e *endpoint) readTransport() error {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{}, Protocols: new(http.Protocols)}
	transport.Protocols.SetHTTP1(e.protocol != grpc)
	transport.Protocols.SetHTTP2(true)
	transport.Protocols.SetUnencryptedHTTP2(e.protocol == grpc)
	e.client.Transport = transport
	if path, name := setting("CERTIFICATE"); path != "" {
		pem, err := os.ReadFile(path)
		if transport.TLSClientConfig.RootCAs = x509.NewCertPool(); err != nil || !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("%s: no certificate could be read from %s; name a PEM file", name, path)
		}
	}
	if path, name := setting("CLIENT_CERTIFICATE"); path != "" {
		key, keyName := setting("CLIENT_KEY")
		pair, err := tls.LoadX509KeyPair(path, key)
		if err != nil {
			return fmt.Errorf("%s and %s: %w; name two PEM files", name, keyName, err)
		}
		transport.TLSClientConfig.Certificates = []tls.Certificate{pair}
	}
	return nil
}
