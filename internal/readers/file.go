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
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/text/textfile"
)

// headBytes is how much of a file tells its format.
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
	limit   error // that the file is past

	// turns counts the records that are messages of a log, and strangers those of a shape that is not known, such as shape.
	turns, strangers int
	shape            string
	isTranscript     bool
	rollout          *rollout
}

func (s *Set) read(ctx context.Context, name string, r io.Reader) error {
	f := &file{Set: s, ctx: ctx, name: name, number: len(s.files)}
	s.files = append(s.files, name)
	traces, loneRows := len(s.index.traces), s.notes.loneRows
	why := f.readContainer(&counter{Reader: r, check: func(more int) error {
		if s.Progress != nil {
			s.Progress(more)
		}
		return nil
	}})
	if errors.As(why, new(limitError)) {
		f.limit = why
	}
	if f.limit != nil {
		return fmt.Errorf("%s:%d: %w", name, max(f.line, 1), f.limit)
	}
	if err := cmp.Or(s.spool.err, ctx.Err()); err != nil {
		return err
	}
	// Almost any format has a few records that could be a chat's messages.
	if f.turns == f.records && f.strangers > f.turns {
		for i := range s.index.traces[traces:] {
			s.index.traces[traces+i].telling = false
		}
		s.notes.loneRows = loneRows
		return notTrace{name, "it has " + f.shape + ", which is no span, message or handoff that fumble knows"}
	}
	// A file that fails before its first record may be no trace at all, unless it plainly ends too soon.
	failedMidway := why != nil && f.records > 0
	if failedMidway || errors.Is(why, io.ErrUnexpectedEOF) {
		s.notes.cutOff = true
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
		f.skip("the rest could not be read: "+why.Error(), "")
		f.cutOff()
	}
	for _, example := range f.bad.first {
		s.notes.skipped.add(example)
	}
	s.notes.skipped.count += f.bad.count - len(f.bad.first)
	return nil
}

// stopped reports whether there is no point in reading on.
func (f *file) stopped() bool { return f.spool.err != nil || f.limit != nil || f.ctx.Err() != nil }

// stranger notes a record of a shape that is not known.
func (f *file) stranger(record gjson.Result) {
	if f.strangers++; f.shape == "" {
		f.shape = shapeOf(record)
	}
}

func (f *file) readContainer(packed *counter) error {
	in := bufio.NewReaderSize(packed, headBytes)
	if magic, _ := in.Peek(2); string(magic) == "\x1f\x8b" {
		unpacked, err := gzip.NewReader(in)
		if err != nil {
			return err
		}
		plain := &counter{Reader: unpacked}
		plain.check = func(int) error {
			if plain.bytes > maxValue && plain.bytes > maxRatio*packed.bytes {
				f.limit = errTooDense
			}
			return f.limit
		}
		in = bufio.NewReaderSize(plain, headBytes)
	}
	head, err := in.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) { // Peek reports an error only once
		f.notes.cutOff = true
		in = bufio.NewReader(io.MultiReader(bytes.NewReader(head), failing{err}))
	}
	// The Collector puts a length of four bytes before each message. Its first byte is lower than any of text.
	afterLength := head[min(len(head), 4):]
	switch {
	case bytes.HasPrefix(head, zstdMagic), bytes.HasPrefix(afterLength, zstdMagic):
		return errors.New("it is compressed with zstd; unpack it, or turn off the exporter's `compression`")
	case isProtobuf(head):
		return f.readProtobuf(in, false)
	case isProtobuf(afterLength) && head[0] < '\t':
		return f.readProtobuf(in, true)
	}
	return f.readText(&input{rest: textfile.NewReader(in), line: 1})
}

var zstdMagic = []byte("\x28\xb5\x2f\xfd")

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// readText takes text that has no header for JSON even if it does not start so: its first line may be the bad one.
func (f *file) readText(in *input) error {
	head := in.peek(headBytes)
	start := strings.TrimLeft(head, " \t\n"+textfile.Marks)
	if strings.IndexAny(start, "{[") == 0 && !strings.Contains(start[:min(len(start), 4)], "\x00") {
		return f.readJSON(in)
	}
	wholeLines := head
	if len(head) == headBytes {
		wholeLines = head[:strings.LastIndexByte(head, '\n')+1]
	}
	if err := textfile.Check(f.name, wholeLines); err != nil {
		return err
	}
	header := textfile.FindHeader(head, slices.Concat(speakerKeys, receiverKeys, textKeys)...)
	if hasColumn(header, speakerKeys) && hasColumn(header, textKeys) {
		return f.readTable(in.all(), header)
	}
	mayBeJSON := head == "" || strings.Contains(head, "\n{") || strings.Contains(head, `"key":`)
	if mayBeJSON || in.failure() != nil {
		return f.readJSON(in)
	}
	return errors.New("it is neither JSON, protobuf, nor a table with the columns from, to and message")
}

func hasColumn(header textfile.Header, names []string) bool {
	return slices.ContainsFunc(header.Columns, func(c string) bool { return slices.Contains(names, strings.ToLower(c)) })
}

func (f *file) readTable(r io.Reader, header textfile.Header) error {
	for row, err := range header.Rows(r) {
		if row.Line == 0 || f.stopped() {
			return err
		}
		f.line = row.Line
		cells := fields{}
		for column, cell := range row.Cells {
			cells[column] = gjson.Result{Type: gjson.String, Str: cell, Raw: quote(cell)}
		}
		if err != nil {
			f.skip(err.Error(), "")
			f.bad.count += row.Swallowed
		} else if !f.turn(cells, "", nil) {
			f.skip("the row lacks a sender, a receiver or a message", "")
		}
	}
	return nil
}

var traceIDField = lazy.Regexp(`"(?:traceId|traceID|trace_id)"\s*:\s*"?([\w+/=-]+)`)

// skip counts a bad record.
func (f *file) skip(why, text string) {
	f.bad.add(fmt.Sprintf("%s:%d: %s", f.name, f.line, why))
	f.gap = true
	f.markDamaged(text)
}

// markDamaged marks the runs that unread text names, since what it held may be why an item seems lost.
func (f *file) markDamaged(text string) {
	for _, match := range traceIDField().FindAllStringSubmatch(text, -1) {
		f.index.trace(identity(match[1])).damaged = true
	}
}

// cutOff marks the trace that was being read when a document broke off.
func (f *file) cutOff() {
	if f.records > 0 && len(f.index.traces) > 0 {
		f.index.traces[f.latest].damaged = true
	}
}
