package telemetry

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

const protocolGRPC = "grpc"

// settings are what fumble needs of the standard variables. The exporters read the rest for themselves.
type settings struct {
	protocol string
	url      *url.URL
	timeout  time.Duration
	tls      *tls.Config
}

// setting returns a variable for traces, or else the one for all signals, with its name.
func setting(suffix string) (value, name string) {
	name = "OTEL_EXPORTER_OTLP_TRACES_" + suffix
	if strings.TrimSpace(os.Getenv(name)) == "" {
		name = "OTEL_EXPORTER_OTLP_" + suffix
	}
	return strings.TrimSpace(os.Getenv(name)), name
}

// readSettings refuses any variable that the exporters would pass over in silence.
// A message never repeats one that may hold a key.
func readSettings() (settings, error) {
	protocol, name := setting("PROTOCOL")
	s := settings{protocol: cmp.Or(strings.ToLower(protocol), "http/protobuf"), tls: &tls.Config{}}
	if !slices.Contains([]string{"http/protobuf", "http/json", protocolGRPC}, s.protocol) {
		return s, fmt.Errorf("%s is %q; set it to http/protobuf, http/json or grpc", name, protocol)
	}
	if compression, name := setting("COMPRESSION"); !slices.Contains([]string{"", "gzip", "none"}, strings.ToLower(compression)) {
		return s, fmt.Errorf("%s is %q; set it to gzip or none", name, compression)
	}
	timeout, name := setting("TIMEOUT")
	millis, err := strconv.ParseUint(cmp.Or(timeout, "10000"), 10, 31)
	if err != nil {
		return s, fmt.Errorf("%s is %q; give a whole number of milliseconds", name, timeout)
	}
	s.timeout = time.Duration(millis) * time.Millisecond
	err = cmp.Or(s.readAddress(), checkHeaders(), s.readCertificates())
	return s, err
}

func (s *settings) readAddress() (err error) {
	address, name := setting("ENDPOINT")
	switch insecure, _ := setting("INSECURE"); {
	case address == "" && s.protocol == protocolGRPC:
		address = "http://localhost:4317"
	case address == "":
		address = "http://localhost:4318"
	case s.protocol != protocolGRPC || strings.Contains(address, "://"):
	case strings.EqualFold(insecure, "true"):
		address = "http://" + address
	default:
		address = "https://" + address
	}
	s.url, err = url.Parse(address)
	if err != nil || s.url.Host == "" || !slices.Contains([]string{"http", "https"}, s.url.Scheme) {
		return fmt.Errorf("%s is not an address; write it as http://localhost:4318", name)
	}
	if !strings.Contains(name, "_TRACES_") {
		s.url.Path = strings.TrimSuffix(s.url.Path, "/") + "/v1/traces"
	}
	s.url.Path = cmp.Or(s.url.Path, "/")
	return nil
}

func checkHeaders() error {
	headers, name := setting("HEADERS")
	for header := range strings.SplitSeq(headers, ",") {
		key, value, ok := strings.Cut(header, "=")
		_, err := url.PathUnescape(value)
		readable := ok && err == nil && httpguts.ValidHeaderFieldName(strings.TrimSpace(key))
		if !readable && strings.TrimSpace(header) != "" {
			return fmt.Errorf("%s cannot be read; write it as key=value,key=value, with values percent-encoded", name)
		}
	}
	return nil
}

func (s *settings) readCertificates() error {
	if path, name := setting("CERTIFICATE"); path != "" {
		s.tls.RootCAs = x509.NewCertPool()
		if pem, err := os.ReadFile(path); err != nil || !s.tls.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("%s: no certificate could be read from %s; name a PEM file", name, path)
		}
	}
	if path, name := setting("CLIENT_CERTIFICATE"); path != "" {
		key, keyName := setting("CLIENT_KEY")
		certificate, err := tls.LoadX509KeyPair(path, key)
		if err != nil {
			return fmt.Errorf("%s and %s: %w; name two PEM files", name, keyName, err)
		}
		s.tls.Certificates = []tls.Certificate{certificate}
	}
	return nil
}
