package readers

import (
	"encoding/binary"
	"fmt"
	"os"
)

// spoolMemory is how much is held before any of it goes to disk. Tests lower it.
var spoolMemory = 4 << 20

// A spool holds spans between the two passes. Each one points to the span before
// it in its trace, so that memory grows with the number of traces, not of spans.
type spool struct {
	tail    []byte
	file    *os.File
	written int64
	err     error
}

// An extent is where a span is in the spool. The zero value is nowhere.
type extent struct{ at, size int64 }

func (p *spool) put(s *span, previous extent) extent {
	start := len(p.tail)
	w := encoder{p.tail}
	w.numbers(previous.at, previous.size, int64(s.kind), s.start, s.end)
	w.numbers(int64(s.recorded), int64(s.dropped), int64(len(s.events)))
	w.texts(s.trace, s.id, s.above, s.name, s.failure, s.group)
	w.attrs(s.attrs)
	for _, e := range s.events {
		w.texts(e.name)
		w.numbers(e.at)
		w.attrs(e.attrs)
	}
	p.tail = w.bytes
	here := extent{p.written + int64(start), int64(len(p.tail) - start)}
	if len(p.tail) > spoolMemory && p.err == nil {
		if err := p.flush(); err != nil {
			p.err = fmt.Errorf("cannot set the spans aside: %w; make room, or point TMPDIR at another disk", err)
		}
	}
	return here
}

func (p *spool) flush() (err error) {
	if p.file == nil {
		if p.file, err = os.CreateTemp("", "fumble-audit-"); err != nil {
			return err
		}
		_ = os.Remove(p.file.Name()) // where the system allows it, so that no prompt outlives a killed process
	}
	_, err = p.file.Write(p.tail)
	p.written, p.tail = p.written+int64(len(p.tail)), p.tail[:0]
	return err
}

func (p *spool) get(where extent) (s *span, previous extent, err error) {
	var data []byte
	if where.at >= p.written {
		data = p.tail[where.at-p.written:][:where.size]
	} else {
		data = make([]byte, where.size)
		if _, err := p.file.ReadAt(data, where.at); err != nil {
			return nil, extent{}, fmt.Errorf("cannot read back the spans: %w", err)
		}
	}
	r := decoder{data, string(data)}
	previous = extent{r.number(), r.number()}
	s = &span{kind: kind(r.number()), start: r.number(), end: r.number()}
	s.recorded, s.dropped, s.events = int(r.number()), int(r.number()), make([]event, r.number())
	s.trace, s.id, s.above, s.name, s.failure, s.group = r.text(), r.text(), r.text(), r.text(), r.text(), r.text()
	s.attrs = r.attrs()
	for i := range s.events {
		s.events[i] = event{r.text(), r.number(), r.attrs()}
	}
	return s, previous, nil
}

func (p *spool) close() {
	if p.file != nil {
		_ = p.file.Close()
		_ = os.Remove(p.file.Name())
	}
}

type encoder struct{ bytes []byte }

func (w *encoder) numbers(all ...int64) {
	for _, n := range all {
		w.bytes = binary.AppendVarint(w.bytes, n)
	}
}

func (w *encoder) texts(all ...string) {
	for _, text := range all {
		w.numbers(int64(len(text)))
		w.bytes = append(w.bytes, text...)
	}
}

func (w *encoder) attrs(a attrs) {
	w.numbers(int64(len(a)))
	for key, value := range a {
		w.texts(key, value)
	}
}

// A decoder has its input twice, so that every text is a slice of one string.
type decoder struct {
	bytes []byte
	all   string
}

func (r *decoder) number() int64 {
	n, size := binary.Varint(r.bytes)
	r.bytes = r.bytes[size:]
	return n
}

func (r *decoder) text() string {
	size := r.number()
	text := r.all[len(r.all)-len(r.bytes):][:size]
	r.bytes = r.bytes[size:]
	return text
}

func (r *decoder) attrs() attrs {
	n := r.number()
	a := make(attrs, n)
	for range n {
		key := r.text()
		a[key] = r.text()
	}
	return a
}
