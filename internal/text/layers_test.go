package text

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

const nested = `3. output: {"id": 7, "output": "{\"note\": \"caf\\u00e9\\nbudget\", \"rows\": []}"} end`

func TestReadsJSONInsideStringsInsideProse(t *testing.T) {
	all := Layers(nested)
	i := slices.IndexFunc(all, func(l *Layer) bool { return l.Text == "café\nbudget" })
	if i < 0 {
		t.Fatal("the innermost string was not decoded")
	}
	inner := all[i]
	start, end := inner.Raw(3), inner.Raw(5)
	if nested[start:end] != `\\u00e9` {
		t.Errorf("é maps to %q", nested[start:end])
	}
	if l, from, to := all[0].Deepest(start, end); l != inner || from != 3 || to != 5 {
		t.Errorf("maps back to %q[%d:%d]", l.Text, from, to)
	}
	if got := inner.Escape(`"`); got != `\\\"` {
		t.Errorf("a quote is written %s", got)
	}
}

func TestReadsEscapesOfJSONThatWasCutOff(t *testing.T) {
	all := Layers(`{"a": "one\ntwo \"thr`)
	if last := all[len(all)-1].Text; !strings.Contains(last, "one\ntwo \"thr") {
		t.Errorf("got %q", last)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{nested, `"\ud83d\ude00"`, `[[[`, `{"a":[1,{"b":null}],}`, `\u12`, `{"a" : 1e5}`, `[1,]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		all := Layers(text)
		for _, l := range all {
			if start, end := l.Raw(0), l.Raw(len(l.Text)); start > end || end > len(text) {
				t.Fatalf("layer %q maps to [%d, %d)", l.Text, start, end)
			}
			for _, v := range l.Values {
				l.Compact(v)
			}
		}
		var want string
		if utf8.ValidString(text) && json.Unmarshal([]byte(text), &want) == nil && want != "" && all[1].Text != want {
			t.Fatalf("decoded %q, want %q", all[1].Text, want)
		}
	})
}
