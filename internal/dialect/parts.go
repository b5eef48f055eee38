package dialect

import (
	"bytes"
	"encoding/json"
	"fmt"
	"mime"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/fumbleprof/fumble/traces"
)

// at extends an address, which is an sjson path into the request.
func at(address string, step any) string { return fmt.Sprint(address, ".", step) }

// textPart reads a string, or any other JSON value as compact JSON.
func textPart(kind traces.Kind, value gjson.Result, address string) traces.Part {
	part := traces.Part{Kind: kind, Text: value.String(), Address: address}
	if value.IsObject() || value.IsArray() {
		var compact bytes.Buffer
		if json.Compact(&compact, []byte(value.Raw)) == nil {
			part.Text, part.Structured = compact.String(), true
		}
	}
	return part
}

// attachmentPart records a file's type, as far as its data URL or name tells, and not its bytes.
func attachmentPart(fallback, address string, clues ...gjson.Result) traces.Part {
	part := traces.Part{Kind: traces.Attachment, Media: fallback, Address: address}
	for _, clue := range clues {
		name, _, _ := strings.Cut(clue.String(), "?")
		media := mime.TypeByExtension(path.Ext(name))
		if data, ok := strings.CutPrefix(name, "data:"); ok {
			media, _, _ = strings.Cut(data, ",")
		}
		if media, _, _ = strings.Cut(media, ";"); strings.Contains(media, "/") {
			part.Media = media
			break
		}
	}
	return part
}

// openAIContent reads the content of a Chat Completions or Responses message: a string or a list of blocks.
func openAIContent(kind traces.Kind, content gjson.Result, address string) []traces.Part {
	if content.Type == gjson.Null {
		return nil
	}
	if !content.IsArray() {
		return []traces.Part{textPart(kind, content, address)}
	}
	var parts []traces.Part
	for i, block := range content.Array() {
		here := at(address, i)
		switch block.Get("type").String() {
		case "image_url", "input_image":
			parts = append(parts, attachmentPart("image/*", here, block.Get("image_url.url"), block.Get("image_url")))
		case "file", "input_file":
			parts = append(parts, attachmentPart("*/*", here,
				block.Get("file.file_data"), block.Get("file_data"), block.Get("file.filename"), block.Get("filename"), block.Get("file_url")))
		case "input_audio":
			parts = append(parts, attachmentPart("audio/"+block.Get("input_audio.format").String(), here))
		case "refusal":
			parts = append(parts, textPart(kind, block.Get("refusal"), at(here, "refusal")))
		default:
			if text := block.Get("text"); text.Exists() {
				block, here = text, at(here, "text")
			}
			parts = append(parts, textPart(kind, block, here))
		}
	}
	return parts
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

// rewriteParts writes each edited part's text at its address, and deletes removed blocks.
func rewriteParts(context []traces.Message, body []byte, edits []traces.Edit) ([]byte, error) {
	after := traces.Apply(context, edits)
	var removed []string
	done := map[string]bool{}
	for _, e := range edits {
		part := after[e.Message].Parts[e.Part]
		var err error
		switch {
		case done[part.Address]:
		case part.Address == "":
			err = fmt.Errorf("message %d is not in the request", e.Message)
		case e.Remove:
			removed = append(removed, part.Address)
		case part.Structured:
			body, err = sjson.SetRawBytes(body, part.Address, []byte(part.Text))
		default:
			body, err = sjson.SetBytes(body, part.Address, part.Text)
		}
		if err != nil {
			return nil, err
		}
		done[part.Address] = true
	}
	// From the end, so that one removal does not move the next.
	slices.SortFunc(removed, func(a, b string) int { return lastIndex(b) - lastIndex(a) })
	for _, address := range removed {
		var err error
		if body, err = removeBlock(body, address); err != nil {
			return nil, err
		}
	}
	return body, nil
}

func lastIndex(address string) int {
	i, _ := strconv.Atoi(address[strings.LastIndexByte(address, '.')+1:])
	return i
}

// removeBlock leaves empty text in place of an empty list, which the APIs refuse.
func removeBlock(body []byte, address string) ([]byte, error) {
	list := address[:strings.LastIndexByte(address, '.')]
	if gjson.GetBytes(body, at(list, "#")).Int() == 1 {
		return sjson.SetBytes(body, list, "")
	}
	return sjson.DeleteBytes(body, address)
}
