package sse

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEventsComeBackAsTheyWereSent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lineEnd, stream := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end"), "\ufeff"
		var sent []Event
		for range rapid.IntRange(1, 5).Draw(t, "events") {
			e := Event{Data: rapid.SliceOfN(rapid.StringMatching(`[ a-z:{}]*`), 1, 3).Draw(t, "data")}
			if rapid.Bool().Draw(t, "named") {
				e.Other = []string{"event: ping", ": a comment"}
			}
			sent, stream = append(sent, e), stream+strings.ReplaceAll(e.String(), "\n", lineEnd)
			if got := Last([]byte(stream)); !reflect.DeepEqual(got, e) {
				t.Fatalf("the last of %q is %#v", stream, got)
			}
			if got := Last([]byte(stream[:len(stream)-1])); got.Data != nil {
				t.Fatalf("%#v has not ended", got)
			}
		}
		decoder := NewDecoder(strings.NewReader(stream), len(stream))
		for _, want := range sent {
			if got, err := decoder.Next(); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("got %#v, %v; want %#v", got, err, want)
			}
		}
	})
}

func FuzzDecoder(f *testing.F) {
	f.Add("event: a\r\ndata:1\r\ndata: 2\r\n\r\n: ping\n\ndata: cut")
	f.Fuzz(func(t *testing.T, stream string) {
		Last([]byte(stream))
		decoder := NewDecoder(strings.NewReader(stream), len(stream))
		for range len(stream) + 1 {
			if _, err := decoder.Next(); err != nil {
				return
			}
		}
		t.Fatal("there are more events than bytes")
	})
}
