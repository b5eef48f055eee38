package dialect

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/aws/smithy-go/eventstream"
	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/traces"
)

// FramesType is the media type of AWS's event streams, which are binary frames with checksums.
const FramesType = "application/vnd.amazon.eventstream"

// The kinds of event that frames have besides an API's own. A chunk wraps another API's event in base64.
const (
	chunkEvent   = "chunk"
	failureEvent = "exception"
)

// Unframed returns a reply as it is recorded. Frames become server-sent events, each {"KIND": PAYLOAD} with
// its base64 undone, since only text can be stored, searched for secrets, and changed for a replay.
func Unframed(reply traces.Reply) traces.Reply {
	// A gateway may give any type. No text starts as a frame's length does.
	if !strings.HasPrefix(reply.Body, "\x00") {
		return reply
	}
	var stream strings.Builder
	for frames := strings.NewReader(reply.Body); ; {
		frame, err := eventstream.NewDecoder().Decode(frames, nil)
		if err != nil { // the end, or a frame that is cut or damaged, past which no client reads
			reply.ContentType, reply.Body = FramesType, stream.String()
			return reply
		}
		stream.WriteString("data: " + eventIn(frame) + "\n\n")
	}
}

func eventIn(frame eventstream.Message) string {
	header := func(name string) string {
		value, _ := frame.Headers.Get(name).(eventstream.StringValue)
		return string(value)
	}
	kind, payload := header(":event-type"), frame.Payload
	if kind == chunkEvent {
		payload, _ = base64.StdEncoding.DecodeString(gjson.GetBytes(payload, "bytes").Str) // what is not JSON fails below
	}
	var compact bytes.Buffer
	if header(":message-type") != "event" || json.Compact(&compact, payload) != nil {
		why, _ := json.Marshal(header(":exception-type") + header(":error-code")) // strings always can be
		return fmt.Sprintf(`{%q:%s}`, failureEvent, why)
	}
	name, _ := json.Marshal(kind)
	return fmt.Sprintf(`{%s:%s}`, name, compact.Bytes())
}

// Framed returns the body of a recorded reply as it is sent.
func Framed(reply traces.Reply) string {
	if reply.ContentType != FramesType {
		return reply.Body
	}
	var frames strings.Builder
	for event := range events(reply.Body) {
		kind, value := soleMember(event)
		frame := eventstream.Message{Payload: []byte(value.Raw)}
		if kind == chunkEvent {
			frame.Payload = fmt.Appendf(nil, `{"bytes":%q}`, base64.StdEncoding.EncodeToString(frame.Payload))
		}
		frame.Headers.Set(":event-type", eventstream.StringValue(kind))
		frame.Headers.Set(":content-type", eventstream.StringValue("application/json"))
		frame.Headers.Set(":message-type", eventstream.StringValue("event"))
		_ = eventstream.NewEncoder().Encode(&frames, frame) // it came in a frame, so it fits one
	}
	return frames.String()
}

// lastFrame returns the event that frames so far end with, or an empty one. It is asked after every
// read, so it looks back from the end for a frame's length, and no further than a closing event needs.
func lastFrame(frames []byte) gjson.Result {
	const shortest, longest = 16, 4 << 10
	for size := shortest; size <= min(len(frames), longest); size++ {
		if tail := frames[len(frames)-size:]; binary.BigEndian.Uint32(tail) == uint32(size) {
			if frame, err := eventstream.NewDecoder().Decode(bytes.NewReader(tail), nil); err == nil {
				return gjson.Parse(eventIn(frame))
			}
		}
	}
	return gjson.Result{}
}

// soleMember reads a union, which AWS's APIs write as an object with one member.
func soleMember(union gjson.Result) (string, gjson.Result) {
	for name, value := range union.ForEach {
		if value.Type != gjson.Null {
			return name.Str, value
		}
	}
	return "", gjson.Result{}
}
