package readers

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fumbleprof/fumble/internal/text/textfile"
)

// headBytes is how much of a file tells its container.
const headBytes = 64 << 10

// A file is one input while it is being read.
type file struct {
	*Set
	ctx    context.Context
	name   string
	number int
	line   int // of the record in hand, or its ordinal in protobuf

	records int   // that were understood
	latest  int32 // the trace of the last of them
	bad     examples
	depth   int   // of the record in hand, within others
	whole   bool  // it is a document, not a piece of one
	shared  attrs // what the record around it says of every span
	logs    int   // counts the chat logs that have begun
	gap     bool  // something was skipped since the last message
}

func (s *Set) read(ctx context.Context, name string, r io.Reader) error {
	f := &file{Set: s, ctx: ctx, name: name, number: len(s.files)}
	s.files = append(s.files, name)
	why := f.readContainer(r)
	if err := cmp.Or(s.spool.err, ctx.Err()); err != nil {
		return err
	}
	if f.records == 0 {
		switch {
		case why != nil:
			return notTrace{name, strings.TrimPrefix(why.Error(), name+": ")}
		case f.bad.count > 0:
			return notTrace{name, "nothing in it could be read (" + f.bad.first[0] + ")"}
		}
		return notTrace{name, "it holds no span, message or handoff"}
	}
	if why != nil {
		f.skip("the rest could not be read: "+why.Error(), nil)
		f.cutOff()
	}
	for _, example := range f.bad.first {
		s.notes.skipped.add(example)
	}
	s.notes.skipped.count += f.bad.count - len(f.bad.first)
	return nil
}

// stopped reports whether there is no point in reading on.
func (f *file) stopped() bool { return f.spool.err != nil || f.ctx.Err() != nil }

func (f *file) readContainer(r io.Reader) error {
	in := bufio.NewReaderSize(r, headBytes)
	if magic, _ := in.Peek(2); string(magic) == "\x1f\x8b" {
		unpacked, err := gzip.NewReader(in)
		if err != nil {
			return err
		}
		in = bufio.NewReaderSize(unpacked, headBytes)
	}
	head, err := in.Peek(headBytes)
	whole := errors.Is(err, io.EOF)
	var rest io.Reader = in
	if err != nil && !whole {
		rest = io.MultiReader(bytes.NewReader(head), failing{err}) // Peek reports an error only once
	}
	switch {
	case bytes.HasPrefix(head[min(len(head), 4):], zstdMagic), bytes.HasPrefix(head, zstdMagic):
		return errors.New("it is compressed with zstd; unpack it, or turn off the exporter's `compression`")
	case isProtobuf(head):
		return f.readProtobuf(rest, false)
	case len(head) > 4 && head[0] < 0x09 && isProtobuf(head[4:]):
		return f.readProtobuf(rest, true)
	}
	if whole && !startsJSON(head) {
		// A short file gets all of textfile's encodings and line ends, and its advice.
		text, err := textfile.Decode(f.name, head)
		if err != nil {
			return err
		}
		rest = strings.NewReader(text)
	}
	return f.readText(transform.NewReader(rest, unicode.BOMOverride(transform.Nop)))
}

var zstdMagic = []byte("\x28\xb5\x2f\xfd")

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

func startsJSON(head []byte) bool {
	head = bytes.TrimLeft(head, " \t\r\n\ufeff")
	return len(head) > 0 && (head[0] == '{' || head[0] == '[') && bytes.IndexByte(head[:min(len(head), 4)], 0) < 0
}

// readText takes text that has no header for JSON even if it does not start so: its first line may be the bad one.
func (f *file) readText(r io.Reader) error {
	text := &scanner{r: r, line: 1}
	head := text.peek(headBytes)
	if !startsJSON(head) {
		if header, ok := findHeader(string(head)); ok {
			return f.readTable(io.MultiReader(bytes.NewReader(head), text.unread()), header)
		}
		if text.err == nil && len(head) > 0 && !bytes.Contains(head, []byte("\n{")) && !bytes.Contains(head, []byte(`"key":`)) {
			return errors.New("it is neither JSON, protobuf, nor a table with the columns from, to and message")
		}
	}
	return f.readJSON(text)
}

var traceIDField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:traceId|traceID|trace_id)"\s*:\s*"?([\w+/=-]+)`)
})

// skip counts a bad record. What it held may be why an item seems lost, so the runs that it names are marked.
func (f *file) skip(why string, text []byte) {
	f.bad.add(fmt.Sprintf("%s:%d: %s", f.name, f.line, why))
	f.gap = true
	for _, match := range traceIDField().FindAllSubmatch(text, -1) {
		f.index.trace(identity(string(match[1]))).damaged = true
	}
}

// cutOff marks the trace that was being read when a document broke off.
func (f *file) cutOff() {
	if f.records > 0 && len(f.index.traces) > 0 {
		f.index.traces[f.latest].damaged = true
	}
}
