// Command collector joins the OpenTelemetry Collector's otlp receiver to its file
// exporter. It is a module of its own, so that fumble does not depend on either.
//
// Usage: collector http|grpc ADDRESS FILE json|proto. It runs until its stdin is closed.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/open-telemetry/opentelemetry-collector-contrib/exporter/fileexporter"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
)

func main() {
	if len(os.Args) != 5 {
		log.Fatal("usage: collector http|grpc ADDRESS FILE json|proto")
	}
	ctx, host := context.Background(), componenttest.NewNopHost()
	files, otlp := fileexporter.NewFactory(), otlpreceiver.NewFactory()
	out, in := files.CreateDefaultConfig(), otlp.CreateDefaultConfig()
	check(confmap.NewFromStringMap(map[string]any{"path": os.Args[3], "format": os.Args[4]}).Unmarshal(out))
	check(confmap.NewFromStringMap(map[string]any{"protocols::" + os.Args[1] + "::endpoint": os.Args[2]}).Unmarshal(in))

	exporter, err := files.CreateTraces(ctx, exportertest.NewNopSettings(files.Type()), out)
	check(err)
	receiver, err := otlp.CreateTraces(ctx, receivertest.NewNopSettings(otlp.Type()), in, exporter)
	check(err)
	check(errors.Join(exporter.Start(ctx, host), receiver.Start(ctx, host)))
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin)
	check(errors.Join(receiver.Shutdown(ctx), exporter.Shutdown(ctx)))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
