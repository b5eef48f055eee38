package readers

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// fieldOne tags the only field of an OTLP request, which repeats. It is also a line feed.
const fieldOne = 0x0a

// isProtobuf tells an OTLP request from text that starts with a blank line.
func isProtobuf(head []byte) bool {
	if len(head) < 4 || head[0] != fieldOne {
		return false
	}
	_, n := binary.Uvarint(head[1:])
	if n <= 0 || 1+n >= len(head) {
		return false
	}
	const scopes = 0x12 // the tag of a resource's second field, which no text holds
	return (head[1+n] == fieldOne || head[1+n] == scopes) && bytes.IndexByte(head, scopes) >= 0
}

// readProtobuf reads requests end to end, or each after its length as the Collector's
// file exporter writes them. It holds one resource at a time.
func (f *file) readProtobuf(in *bufio.Reader, framed bool) error {
	for !f.stopped() {
		if _, err := in.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		f.line++
		request, err := nextRequest(in, framed)
		if errors.As(err, new(limitError)) {
			return err
		} else if err != nil {
			return errors.New("the protobuf is cut off or broken")
		}
		if text, err := otlpJSON(request); err != nil || !f.record(gjson.ParseBytes(text)) {
			f.skip("this protobuf message holds neither spans nor log records", "")
		}
	}
	return nil
}

func nextRequest(in *bufio.Reader, framed bool) ([]byte, error) {
	var request bytes.Buffer
	var size uint64
	if framed {
		var length uint32
		if err := binary.Read(in, binary.BigEndian, &length); err != nil {
			return nil, err
		}
		size = uint64(length)
	} else {
		tag, err := in.ReadByte()
		if err == nil {
			size, err = binary.ReadUvarint(in)
		}
		if err != nil || tag != fieldOne {
			return nil, io.ErrUnexpectedEOF
		}
		request.Write(binary.AppendUvarint([]byte{tag}, size))
	}
	_, err := io.CopyN(&request, in, int64(min(size, maxValue+1)))
	if err == nil && size > maxValue {
		return nil, errTooLarge
	}
	return request.Bytes(), err
}

// otlpJSON converts a request, so that one reader serves both encodings.
func otlpJSON(request []byte) ([]byte, error) {
	if spans, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(request); err == nil {
		return new(ptrace.JSONMarshaler).MarshalTraces(spans)
	}
	logs, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(request)
	if err != nil {
		return nil, err
	}
	return new(plog.JSONMarshaler).MarshalLogs(logs)
}
