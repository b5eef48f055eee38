// Package sse decodes server-sent events, in which model APIs and A2A agents stream their replies.
package sse

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"strings"
)

// An Event is the lines up to a blank one.
type Event struct {
	// Data has what follows "data:" on each such line. A keep-alive has none.
	Data []string
	// Other has the rest of the lines as they came: the name, the id and comments.
	Other []string
}

// Text returns the data as its sender had it.
func (e Event) Text() string { return strings.Join(e.Data, "\n") }

// String returns the event as it is sent.
func (e Event) String() string {
	var out strings.Builder
	for _, line := range e.Other {
		out.WriteString(line + "\n")
	}
	for _, line := range e.Data {
		out.WriteString("data: " + line + "\n")
	}
	return out.String() + "\n"
}

// A Decoder reads the events of one stream.
type Decoder struct{ lines *bufio.Scanner }

// NewDecoder waits for no more of r than each event needs. A line of over limit bytes breaks the stream off.
func NewDecoder(r io.Reader, limit int) Decoder {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, limit+1)
	return Decoder{lines}
}

// Next returns an event, which may be empty. With the last comes io.EOF, or why the stream broke off.
func (d Decoder) Next() (e Event, err error) {
	for d.lines.Scan() {
		line := strings.TrimPrefix(d.lines.Text(), "\ufeff")
		if line == "" {
			return e, nil
		}
		if data, ok := strings.CutPrefix(line, "data:"); ok {
			e.Data = append(e.Data, strings.TrimPrefix(data, " "))
		} else {
			e.Other = append(e.Other, line)
		}
	}
	return e, cmp.Or(d.lines.Err(), io.EOF)
}

// Last returns the event that a stream so far ends with, or an empty one if it ends inside an event.
// It looks no further back than that event, so it can be asked after every read.
func Last(stream []byte) Event {
	whole := bytes.TrimRight(stream, "\r\n")
	if bytes.Count(stream[len(whole):], []byte("\n")) < 2 {
		return Event{}
	}
	before := whole
	for len(before) > 0 && !bytes.HasSuffix(before, []byte("\n\n")) && !bytes.HasSuffix(before, []byte("\n\r\n")) {
		before = before[:bytes.LastIndexByte(before[:len(before)-1], '\n')+1]
	}
	e, _ := NewDecoder(bytes.NewReader(whole[len(before):]), len(whole)).Next() // it ends where the bytes do
	return e
}
