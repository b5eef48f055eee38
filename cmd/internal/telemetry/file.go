package telemetry

import (
	"context"
	"errors"
	"os"

	"go.opentelemetry.io/collector/pdata/ptrace"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// A fileClient is an OTLP client that writes a request on each line.
// It leaves an earlier file alone until it has a span to write.
type fileClient struct {
	path string
	file *os.File
	err  error
}

func (f *fileClient) Start(context.Context) error { return nil }

// UploadTraces keeps its error for Close, where the SDK would log it and go on.
func (f *fileClient) UploadTraces(_ context.Context, spans []*otlp.ResourceSpans) error {
	if f.file == nil && f.err == nil {
		f.file, f.err = os.Create(f.path)
	}
	if f.err == nil {
		f.err = f.write(spans)
	}
	return nil
}

// write goes by way of the Collector's encoder, since OTLP's JSON has ids in hex where protobuf's has base64.
func (f *fileClient) write(spans []*otlp.ResourceSpans) error {
	encoded, err := proto.Marshal(&otlp.TracesData{ResourceSpans: spans})
	if err != nil {
		return err
	}
	request, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(encoded)
	if err != nil {
		return err
	}
	line, err := new(ptrace.JSONMarshaler).MarshalTraces(request)
	if err == nil {
		_, err = f.file.Write(append(line, '\n'))
	}
	return err
}

func (f *fileClient) Stop(context.Context) error {
	if f.file != nil {
		f.err = errors.Join(f.err, f.file.Close())
	}
	return nil
}
