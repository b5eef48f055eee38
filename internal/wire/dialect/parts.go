package dialect

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"mime"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// at extends an address, which is an sjson path into the request.
func at(address string, steps ...any) string {
	for _, step := range steps {
		address = fmt.Sprint(address, ".", step)
	}
	return address
}

// ValuePart reads a string, or any other JSON value as compact JSON. No number passes through a float.
func ValuePart(kind traces.Kind, value gjson.Result) traces.Part {
	var compact bytes.Buffer
	switch {
	case value.Type == gjson.JSON && json.Compact(&compact, []byte(value.Raw)) == nil:
		return traces.Part{Kind: kind, Text: compact.String(), Structured: true}
	case value.Type == gjson.Number:
		return traces.Part{Kind: kind, Text: value.Raw}
	}
	return traces.Part{Kind: kind, Text: value.String()}
}

// textPart is ValuePart for a value that can be edited at the address.
func textPart(kind traces.Kind, value gjson.Result, address string) traces.Part {
	part := ValuePart(kind, value)
	part.Address = address
	return part
}

func toolCall(tool, id string, arguments gjson.Result, address string) traces.Part {
	part := textPart(traces.ToolCall, arguments, address)
	part.Tool, part.CallID = tool, id
	return part
}

//go:embed words.txt
var wordsFile string

var (
	words      = text.ReadLists(wordsFile)
	plainTypes = words.Set("plain")
	textTypes  = words.Set("text")
)

// unknownBlock keeps a block's JSON to be searched. Without its schema no edit is known to be valid,
// and it may stand for more than it shows.
func unknownBlock(kind traces.Kind, block gjson.Result) traces.Part {
	part := sealed("a block whose format fumble does not know", textPart(kind, block, ""))[0]
	name := cmp.Or(block.Get("type").Str, block.Get("@keys.0").Str)
	if block.IsObject() && (!plainTypes[name] || strings.Contains(part.Text, `"encrypted_`)) {
		part.Unread = UnknownType(name)
	}
	return part
}

// UnknownType describes a block for Part.Unread.
func UnknownType(name string) string { return fmt.Sprintf("a block of the type %.40q", name) }

// sealed returns the parts, marked as not to be rewritten.
func sealed(why string, parts ...traces.Part) []traces.Part {
	for i := range parts {
		parts[i].Sealed = why
	}
	return parts
}

// Attachment records a file's media type and a digest, and not its bytes. A text file's text follows as a part of its own.
func Attachment(media, encoded, address string) []traces.Part {
	media, _, _ = strings.Cut(strings.ToLower(media), ";")
	file := traces.Attached(cmp.Or(media, "*/*"))
	// Google's clients use the URL-safe alphabet.
	plain, err := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimRight(encoded, "=\r\n")))
	if file.Address = address; err != nil || len(plain) == 0 {
		return []traces.Part{file}
	}
	file.Digest = digest("file", plain)
	if isText := strings.HasPrefix(media, "text/") || media == "application/json"; isText && utf8.Valid(plain) {
		file.Unread = ""
		return []traces.Part{file, {Text: string(plain), Sealed: "an attached file"}}
	}
	return []traces.Part{file}
}

func digest(form string, content []byte) string {
	return fmt.Sprintf("%s:%.8x", form, sha256.Sum256(content))
}

// KnownBy gives an attachment whose bytes are elsewhere the digest of its address or id.
func KnownBy(parts []traces.Part, links ...string) []traces.Part {
	if link := cmp.Or(links...); link != "" && parts[0].Digest == "" {
		parts[0].Digest = digest("link", []byte(link))
	}
	return parts
}

// linked is Attachment for a file whose type shows only in its data URL or name.
func linked(fallback, address string, clues ...gjson.Result) []traces.Part {
	for _, clue := range clues {
		if data, ok := strings.CutPrefix(clue.Str, "data:"); ok {
			if media, encoded, _ := strings.Cut(data, ","); strings.Contains(media, "/") {
				return Attachment(media, encoded, address)
			}
			continue
		}
		name, _, _ := strings.Cut(clue.Str, "?")
		// An image's address may end in .php.
		media := mime.TypeByExtension(path.Ext(name))
		if expected, _ := path.Match(fallback, media); expected {
			return Attachment(media, "", address)
		}
	}
	return Attachment(fallback, "", address)
}

// A blockReader reads one block of a message's content, in one dialect's way.
type blockReader func(kind traces.Kind, block gjson.Result, address string) []traces.Part

// readContent reads a message's content: a string, or a list of blocks.
func readContent(kind traces.Kind, content gjson.Result, address string, block blockReader) []traces.Part {
	if content.Type == gjson.Null {
		return nil
	}
	if !content.IsArray() {
		return []traces.Part{textPart(kind, content, address)}
	}
	var parts []traces.Part
	for i, element := range content.Array() {
		parts = append(parts, block(kind, element, at(address, i))...)
	}
	return parts
}

// openAIContent reads the content of a Chat Completions or Responses message.
func openAIContent(kind traces.Kind, content gjson.Result, address string) []traces.Part {
	return readContent(kind, content, address, openAIBlock)
}

func openAIBlock(kind traces.Kind, block gjson.Result, address string) []traces.Part {
	name := block.Get("type").Str
	switch name {
	case "image_url", "input_image", "computer_screenshot":
		url, bare := block.Get("image_url.url"), block.Get("image_url")
		return KnownBy(linked("image/*", address, url, bare), url.Str, bare.Str, block.Get("file_id").Str)
	case "file", "input_file":
		file := linked("*/*", address, block.Get("file.file_data"), block.Get("file_data"),
			block.Get("file.filename"), block.Get("filename"), block.Get("file_url"))
		return KnownBy(file, block.Get("file.file_id").Str, block.Get("file_id").Str, block.Get("file_url").Str)
	case "input_audio":
		format := cmp.Or(block.Get("input_audio.format").Str, "*")
		return Attachment("audio/"+strings.Replace(format, "mp3", "mpeg", 1), block.Get("input_audio.data").Str, address)
	case "refusal":
		return []traces.Part{textPart(kind, block.Get("refusal"), at(address, "refusal"))}
	}
	if prose := block.Get("text"); prose.Exists() && (name == "" || textTypes[name]) {
		return []traces.Part{textPart(kind, prose, at(address, "text"))}
	}
	return []traces.Part{unknownBlock(kind, block)}
}

func roleOf(name string) traces.Role {
	switch name {
	case "system", "developer":
		return traces.System
	case "assistant", "model":
		return traces.Assistant
	case "tool", "function":
		return traces.Tool
	}
	return traces.User
}

// answering marks parts as the result of a tool call. An empty result still answers its call.
func answering(id, tool string, parts []traces.Part) []traces.Part {
	if !slices.ContainsFunc(parts, func(p traces.Part) bool { return p.Kind == traces.ToolResult }) {
		parts = append(parts, traces.Part{Kind: traces.ToolResult})
	}
	for i := range parts {
		parts[i].CallID, parts[i].Tool = id, tool
	}
	return parts
}

// turn gives the tool role to a user's turn of nothing but results, as OpenAI's APIs do.
func turn(role string, parts []traces.Part) traces.Message {
	m := traces.Message{Role: roleOf(role), Parts: parts}
	answersNothing := func(p traces.Part) bool { return p.CallID == "" && p.Tool == "" }
	if m.Role == traces.User && len(parts) > 0 && !slices.ContainsFunc(parts, answersNothing) {
		m.Role = traces.Tool
	}
	return m
}
