package a2a

import (
	"bufio"
	"bytes"
	"cmp"
	"io"

	"github.com/fumbleprof/fumble/internal/wire/proxy"
	"github.com/fumbleprof/fumble/traces"
)

// A stream passes server-sent events on as they come. Where the reply may have to be
// edited it holds them until the turn ends, since an item can span several.
type stream struct {
	io.Closer
	exchange *exchange
	lines    *bufio.Scanner
	hold     bool
	reply    reply
	// fields has the lines other than data of each event, and sent counts the events passed on.
	fields [][]byte
	sent   int
	ready  bytes.Buffer
	err    error
}

func newStream(x *exchange, body io.ReadCloser) *stream {
	s := &stream{Closer: body, exchange: x, lines: bufio.NewScanner(body), hold: x.Observer.MayAlter(traces.Edge{From: x.Agent, To: x.Caller})}
	s.lines.Buffer(nil, proxy.MaxBody)
	return s
}

func (s *stream) Read(p []byte) (int, error) {
	for s.ready.Len() == 0 && s.err == nil {
		s.err = s.next()
	}
	if s.ready.Len() == 0 {
		return 0, s.err
	}
	return s.ready.Read(p)
}

func (s *stream) next() error {
	var fields []byte
	var data [][]byte
	more := s.lines.Scan()
	for ; more && len(s.lines.Bytes()) > 0; more = s.lines.Scan() {
		if rest, ok := bytes.CutPrefix(s.lines.Bytes(), []byte("data:")); ok {
			data = append(data, bytes.Clone(bytes.TrimPrefix(rest, []byte(" "))))
		} else {
			fields = append(append(fields, s.lines.Bytes()...), '\n')
		}
	}
	switch {
	case data != nil:
		s.fields = append(s.fields, fields)
		s.reply.read(bytes.Join(data, []byte("\n")))
		if err := s.exchange.settle(&s.reply); err != nil {
			return err
		}
	case fields != nil:
		s.ready.Write(append(fields, '\n')) // a keep-alive
	}
	for ; s.sent < len(s.fields) && (!s.hold || !more || s.reply.ended()); s.sent++ {
		s.ready.Write(s.fields[s.sent])
		for line := range bytes.SplitSeq(s.reply.documents[s.sent], []byte("\n")) {
			s.ready.WriteString("data: " + string(line) + "\n")
		}
		s.ready.WriteByte('\n')
	}
	if !more {
		return cmp.Or(s.lines.Err(), io.EOF)
	}
	return nil
}
