package readers

import (
	"encoding/base64"
	"encoding/hex"
	"iter"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/wire/dialect"
)

// A span is what every format is reduced to. A log record and a turn of a chat log are spans of their own kinds.
type span struct {
	kind             kind
	trace, id, above string // above is the parent's id
	name             string
	start, end       int64 // Unix nanoseconds
	attrs            attrs
	events           []event
	// recorded counts the attributes in the record, and dropped those that it says were left out.
	recorded, dropped int
	failure           string
	group             string // its value of what trials are grouped by

	parent *span
}

// An event is a span event or a log record. Its body is the attribute "body".
type event struct {
	name  string
	at    int64
	attrs attrs
}

// attrs holds strings as they are, and any other value as JSON.
type attrs map[string]string

// first returns the first of the attributes that has a value.
func (a attrs) first(keys ...string) string {
	for _, key := range keys {
		if value := a[key]; value != "" {
			return value
		}
	}
	return ""
}

func (a attrs) number(keys ...string) int {
	n, _ := strconv.ParseFloat(a.first(keys...), 64)
	return int(n)
}

func (a attrs) setNumber(key string, n int64) { a[key] = strconv.FormatInt(n, 10) }

// metadata returns a value that a framework gave its tracer, wherever that has put it.
func (a attrs) metadata(key string) string {
	value := a.first("traceloop.association.properties."+key, "langfuse.observation.metadata."+key)
	if all := a["metadata"]; value == "" && all != "" {
		value = plain(gjson.Get(all, gjson.Escape(key)))
	}
	if strings.HasPrefix(value, `"`) { // Langfuse writes each as JSON
		return gjson.Parse(value).Str
	}
	return value
}

// fields are an object's members. Reading them once is cheaper than searching the text for each.
type fields map[string]gjson.Result

func fieldsOf(object gjson.Result) fields {
	if !object.IsObject() {
		return nil
	}
	return object.Map()
}

// first returns the first of the members that is there and not null.
func (f fields) first(keys ...string) gjson.Result {
	for _, key := range keys {
		if value := f[key]; value.Type != gjson.Null {
			return value
		}
	}
	return gjson.Result{}
}

func (f fields) has(keys ...string) bool { return f.first(keys...).Exists() }

// objects iterates over the elements of all these members.
func (f fields) objects(keys ...string) iter.Seq[fields] {
	return func(yield func(fields) bool) {
		for _, key := range keys {
			for element := range elements(f[key]) {
				if !yield(fieldsOf(element)) {
					return
				}
			}
		}
	}
}

func (f fields) text(keys ...string) string { return plain(f.first(keys...)) }

// plain returns a string's text, and any other value as written. No number passes through a float.
func plain(value gjson.Result) string {
	switch value.Type {
	case gjson.String:
		return value.Str
	case gjson.Null:
		return ""
	}
	return value.Raw
}

// elements iterates over an array. Anything else has none.
func elements(list gjson.Result) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		if list.IsArray() {
			list.ForEach(func(_, value gjson.Result) bool { return yield(value) })
		}
	}
}

// unwrapped reads JSON that sits in a string.
func unwrapped(value gjson.Result) gjson.Result {
	for value.Type == gjson.String && looksJSON(value.Str) && dialect.ValidJSON(value.Str) {
		value = gjson.Parse(value.Str)
	}
	return value
}

func looksJSON(text string) bool {
	text = strings.TrimLeft(text, " \t\r\n\"")
	return text != "" && (text[0] == '{' || text[0] == '[')
}

// identity gives one spelling to an id in hex, 0x, decimal or base64, so that files from different tools agree.
func identity(id string) string {
	digits := strings.TrimPrefix(id, "0x")
	_, notHex := hex.DecodeString(digits)
	switch n := len(id); {
	case strings.Trim(digits, "0") == "":
		return ""
	case id != digits, notHex == nil && (n == 16 || n == 32):
		id = strings.ToLower(digits)
	case (n == 12 || n == 24) && id[n-1] == '=':
		if raw, err := base64.StdEncoding.DecodeString(id); err == nil {
			return identity(hex.EncodeToString(raw))
		}
	case n > 16 && n < 40 && strings.Trim(id, "0123456789") == "":
		number, _ := new(big.Int).SetString(id, 10)
		id = number.Text(16)
	default:
		return id
	}
	id = strings.TrimLeft(id, "0")
	if len(id) > 16 {
		return strings.Repeat("0", max(32-len(id), 0)) + id
	}
	return strings.Repeat("0", 16-len(id)) + id
}

// instant reads a date, or a Unix time in the unit that its size implies. It returns 0 for anything else.
func instant(value gjson.Result) int64 {
	if halves := value.Array(); value.IsArray() && len(halves) == 2 { // JavaScript's seconds and nanoseconds
		return halves[0].Int()*1e9 + halves[1].Int()
	}
	text := plain(value)
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n * unit(float64(n))
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		return int64(x * float64(unit(x)))
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", time.DateTime} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UnixNano()
		}
	}
	return 0
}

// unit returns the nanoseconds in a unit of n, taking n to be a date from 2001 to 2096, or else nanoseconds.
func unit(n float64) int64 {
	for _, u := range []int64{1e9, 1e6, 1e3} {
		if nanos := n * float64(u); nanos >= 1e18 && nanos < 4e18 {
			return u
		}
	}
	return 1
}
