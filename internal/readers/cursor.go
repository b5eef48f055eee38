package readers

import (
	"github.com/tidwall/gjson"
)

// A cursor walks valid JSON once. gjson would read an attribute's text again at each of the ten levels above it.
type cursor struct {
	text string
	at   int
}

// rest returns the text from the next value or closing bracket on.
func (c *cursor) rest() string {
	for c.at < len(c.text) && (c.text[c.at] <= ' ' || c.text[c.at] == ',' || c.text[c.at] == ':') {
		c.at++
	}
	return c.text[c.at:]
}

func (c *cursor) peek() byte {
	if rest := c.rest(); rest != "" {
		return rest[0]
	}
	return 0
}

// each visits an object's members, or an array's elements with an empty key. A value that visit does not read is passed over.
func (c *cursor) each(visit func(key string)) {
	opening := c.peek()
	if opening != '{' && opening != '[' {
		c.value()
		return
	}
	c.at++
	for next := c.peek(); next != '}' && next != ']' && next != 0; next = c.peek() {
		key := ""
		if opening == '{' {
			key = c.value().Str
			c.rest()
		}
		before := c.at
		if visit(key); c.at == before {
			c.value()
		}
	}
	c.at = min(c.at+1, len(c.text))
}

// value reads the next value whole.
func (c *cursor) value() gjson.Result {
	rest := c.rest()
	value := gjson.Parse(rest)
	if value.Type == gjson.JSON {
		value.Raw = rest[:compositeLength(rest)]
	}
	c.at += min(max(len(value.Raw), 1), len(rest))
	return value
}

func compositeLength(text string) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}
