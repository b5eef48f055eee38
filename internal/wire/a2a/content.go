package a2a

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/fumbleprof/fumble/internal/wire/dialect"
	"github.com/fumbleprof/fumble/traces"
)

// content is what one side says, with where each part sits in the JSON documents that
// carry it. A stream has many documents, and may spread one text over several.
type content struct {
	documents [][]byte
	parts     []traces.Part
	places    [][]place
	// artifacts maps an artifact's id to its parts, which a later event may extend or replace.
	artifacts map[string][]int
}

type place struct {
	document int
	path     string
}

func join(path string, step any) string { return strings.TrimPrefix(fmt.Sprint(path, ".", step), ".") }

func (c *content) get(path string) gjson.Result {
	return gjson.GetBytes(c.documents[len(c.documents)-1], cmp.Or(path, "@this"))
}

func (c *content) add(part traces.Part, path string) {
	c.parts, c.places = append(c.parts, part), append(c.places, []place{{len(c.documents) - 1, path}})
}

func (c *content) addValue(path string) {
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(c.get(path).Raw)) == nil && compact.String() != "null" && compact.String() != "{}" {
		c.add(traces.Part{Text: compact.String(), Structured: true}, path)
	}
}

// addParts reads a message or an artifact of the latest document. Version 0.3 calls
// the list `content` in its REST binding, and nests a file's fields.
func (c *content) addParts(holder string) {
	for _, key := range []string{"parts", "content"} {
		list := join(holder, key)
		for i, part := range c.get(list).Array() {
			at := join(list, i)
			switch {
			case part.Get("text").Exists():
				c.add(traces.Part{Text: part.Get("text").Str}, join(at, "text"))
			case key == "content" && part.Get("data.data").Exists():
				c.addValue(join(at, "data.data"))
			case part.Get("data").Exists():
				c.addValue(join(at, "data"))
			default:
				c.addFile(part, at)
			}
			c.addValue(join(at, "metadata"))
		}
	}
	c.addValue(join(holder, "metadata"))
}

// addFile also takes a part of a kind that is not known, which is then a file of any type.
func (c *content) addFile(part gjson.Result, at string) {
	media := cmp.Or(part.Get("mediaType").Str, part.Get("file.mimeType").Str)
	encoded := cmp.Or(part.Get("raw").Str, part.Get("file.bytes").Str, part.Get("file.fileWithBytes").Str)
	parts := dialect.Attachment(media, encoded, "")
	parts[0].Text = cmp.Or(part.Get("url").Str, part.Get("file.uri").Str, part.Get("file.fileWithUri").Str)
	for _, p := range dialect.KnownBy(parts, parts[0].Text) {
		c.add(p, at)
	}
}

// addArtifact joins a chunk to the text before it, so that an item split between two is found.
func (c *content) addArtifact(path string, extends bool) {
	id, first := c.get(join(path, "artifactId")).Str, len(c.parts)
	if c.artifacts == nil {
		c.artifacts = map[string][]int{}
	}
	earlier := c.artifacts[id]
	if !extends && id != "" {
		for _, i := range earlier {
			c.parts[i] = traces.Part{}
		}
		earlier = nil
	}
	c.addParts(path)
	isText := func(i int) bool { return c.parts[i].Kind == traces.Text && !c.parts[i].Structured }
	addsText := extends && first < len(c.parts) && isText(first)
	if n := len(earlier); addsText && n > 0 && isText(earlier[n-1]) {
		last := earlier[n-1]
		c.parts[last].Text += c.parts[first].Text
		c.places[last] = append(c.places[last], c.places[first]...)
		c.parts, c.places = slices.Delete(c.parts, first, first+1), slices.Delete(c.places, first, first+1)
	}
	for i := first; i < len(c.parts); i++ {
		earlier = append(earlier, i)
	}
	// A stored task keeps streamed chunks as separate parts. Whether they are one text cannot be told, so read both ways.
	texts := slices.DeleteFunc(slices.Clone(earlier), func(i int) bool { return i < first || !isText(i) })
	if len(texts) > 1 {
		var whole traces.Part
		var places []place
		for _, i := range texts {
			whole.Text, places = whole.Text+c.parts[i].Text, append(places, c.places[i]...)
		}
		earlier, c.parts, c.places = append(earlier, len(c.parts)), append(c.parts, whole), append(c.places, places)
	}
	for _, key := range []string{"name", "description"} {
		if label := c.get(join(path, key)).Str; label != "" && !extends {
			earlier = slices.Insert(earlier, 0, len(c.parts)) // the last stays the one that a chunk extends
			c.add(traces.Part{Text: label}, join(path, key))
		}
	}
	c.artifacts[id] = earlier
}

func (c *content) message(role traces.Role) traces.Message {
	return traces.Message{Role: role, Parts: slices.Clone(c.parts)}
}

// rewrite puts the edited parts into the documents. A text that was spread over several goes whole into the first.
func (c *content) rewrite(edited []traces.Part) (err error) {
	written := map[place]bool{}
	for i := len(c.parts) - 1; i >= 0 && err == nil; i-- {
		was, now := c.parts[i], edited[i]
		for j, at := range c.places[i] {
			document := &c.documents[at.document]
			switch {
			case now == was || written[at] || err != nil:
				continue
			case was.Kind == traces.Attachment && isOnlyPart(*document, at.path): // a message needs one
				*document, err = sjson.SetRawBytes(*document, at.path, emptyText(gjson.GetBytes(*document, at.path)))
			case was.Kind == traces.Attachment:
				*document, err = sjson.DeleteBytes(*document, at.path)
			case was.Structured:
				*document, err = sjson.SetRawBytes(*document, at.path, []byte(cmp.Or(now.Text, "{}")))
			case j == 0:
				*document, err = sjson.SetBytes(*document, at.path, now.Text)
			default:
				*document, err = sjson.SetBytes(*document, at.path, "")
			}
			written[at] = true
		}
	}
	return err
}

func isOnlyPart(document []byte, path string) bool {
	list, isFirst := strings.CutSuffix(path, ".0")
	return isFirst && !gjson.GetBytes(document, join(list, 1)).Exists()
}

// emptyText returns a part to stand in another's place, in the same version of the protocol.
func emptyText(other gjson.Result) []byte {
	if other.Get("kind").Exists() {
		return []byte(`{"kind":"text","text":""}`)
	}
	return []byte(`{"text":""}`)
}
