//go:build live

package main

import (
	"bufio"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/examples"
	"github.com/fumbleprof/fumble/internal/clitest"
)

func freeAddress(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}

// The Collector takes a profile's export, and auditing the file that it writes gives the profile's counts.
func TestCollector(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "collector")
	if out, err := exec.Command("go", "build", "-C", "testdata/collector", "-o", binary, ".").CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	example, _ := examples.Find("pipeline")
	for protocol, format := range map[string]string{"http/protobuf": "json", "http/json": "proto", "grpc": "json"} {
		t.Run(protocol, func(t *testing.T) {
			dir, address := clitest.Dir(t, map[string]string{"audit.yaml": example.Config()}), freeAddress(t)
			transport, _, _ := strings.Cut(protocol, "/")
			collector := exec.CommandContext(t.Context(), binary, transport, address, filepath.Join(dir, "spans"), format)
			collector.Stderr = os.Stderr
			stdin, _ := collector.StdinPipe()
			stdout, _ := collector.StdoutPipe()
			if err := collector.Start(); err != nil || !bufio.NewScanner(stdout).Scan() {
				t.Fatal("the Collector did not start", err)
			}
			profile := clitest.Command(t, dir, "profile", "--example", "pipeline", "--trials", "30", "--format", "json", "--otel", "--otel-content")
			profile.Env = append(profile.Env, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=", "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+address,
				"OTEL_EXPORTER_OTLP_TRACES_PROTOCOL="+protocol, "OTEL_EXPORTER_OTLP_COMPRESSION=gzip")
			ran := clitest.Finish(t, profile).Want(t, exitOK)
			if _ = stdin.Close(); collector.Wait() != nil || strings.Contains(ran.Stderr, "did not reach") {
				t.Fatal("the Collector failed", ran.Stderr)
			}
			audited := clitest.Run(t, dir, "audit", "spans", "-c", "audit.yaml", "--format", "json").Want(t, exitOK, "fumble itself had injected").Report(t)
			lost := 0
			for _, want := range ran.Report(t).Edges {
				got := clitest.Edge(t, audited, want.Edge)
				if lost += got.Lost; got.Handoffs != want.Handoffs || got.Lost != want.Lost || got.Undecided != want.Undecided {
					t.Errorf("%s: the audit has %+v, the profile %+v", want.Edge, got.Loss, want.Loss)
				}
			}
			if lost == 0 || audited.Trials.Observed != 30 {
				t.Errorf("%d lost in %d trials", lost, audited.Trials.Observed)
			}
		})
	}
}
