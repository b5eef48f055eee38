package a2a

import (
	"bytes"
	"io"
	"strings"

	"github.com/fumbleprof/fumble/internal/wire/proxy"
	"github.com/fumbleprof/fumble/internal/wire/sse"
	"github.com/fumbleprof/fumble/traces"
)

// A stream passes server-sent events on as they come. Where the reply may have to be
// edited it holds them until the turn ends, since an item can span several.
type stream struct {
	io.Closer
	exchange *exchange
	events   sse.Decoder
	hold     bool
	reply    reply
	// waiting has the events not yet passed on. Their data, with any edits, is in the reply's last documents.
	waiting []sse.Event
	ready   bytes.Buffer
	err     error
}

func newStream(x *exchange, body io.ReadCloser) *stream {
	hold := x.Observer.MayAlter(traces.Edge{From: x.Agent, To: x.Caller})
	return &stream{Closer: body, exchange: x, events: sse.NewDecoder(body, proxy.MaxBody), hold: hold}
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
	event, end := s.events.Next()
	switch {
	case event.Data != nil:
		s.waiting = append(s.waiting, event)
		s.reply.read([]byte(event.Text()))
		if err := s.exchange.settle(&s.reply); err != nil {
			return err
		}
	case event.Other != nil:
		s.ready.WriteString(event.String()) // a keep-alive
	}
	if !s.hold || end != nil || s.reply.ended() {
		documents := s.reply.documents[len(s.reply.documents)-len(s.waiting):]
		for i, event := range s.waiting {
			event.Data = strings.Split(string(documents[i]), "\n")
			s.ready.WriteString(event.String())
		}
		s.waiting = nil
	}
	return end
}
