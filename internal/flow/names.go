package flow

import (
	_ "embed"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// slug spells transferToBuilder and "Transfer to builder" alike, with a mark on both sides of each word.
func slug(name string) string {
	var spaced []rune
	for _, r := range name {
		if n := len(spaced); n > 0 && unicode.IsUpper(r) && unicode.IsLower(spaced[n-1]) {
			spaced = append(spaced, ' ')
		}
		spaced = append(spaced, r)
	}
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return "_" + strings.Join(strings.FieldsFunc(strings.ToLower(string(spaced)), separates), "_") + "_"
}

// names reports whether a tool call has the agent in its name, or as an argument.
func names(tool traces.Part, agent string) bool {
	return inArguments(tool, agent) || strings.Contains(slug(tool.Tool), slug(agent))
}

// namesAmong is names, unless the agent's name is only there as part of a longer one.
func namesAmong(tool traces.Part, agent string, known func() []string) bool {
	if inArguments(tool, agent) {
		return true
	}
	name, own := slug(tool.Tool), slug(agent)
	isLongerMatch := func(other string) bool {
		other = slug(other)
		return other != own && strings.Contains(other, own) && strings.Contains(name, other)
	}
	return strings.Contains(name, own) && !slices.ContainsFunc(known(), isLongerMatch)
}

func inArguments(tool traces.Part, agent string) bool {
	arguments, agent := strings.ToLower(tool.Text), strings.ToLower(agent)
	isCalledInCode := strings.Contains(arguments, " "+agent+"(") || strings.Contains(arguments, `"`+agent+"(")
	return isCalledInCode || strings.Contains(arguments, `"`+agent+`"`)
}

//go:embed words.txt
var wordsFile string

var (
	words       = text.ReadLists(wordsFile)
	addressKeys = words.Set("address")
)

// hasWord reports whether a name has an entry of the list among its words.
func hasWord(name, list string) bool {
	name = slug(name)
	return slices.ContainsFunc(words[list], func(word string) bool { return strings.Contains(name, "_"+word+"_") })
}

// A toolKind is what a tool's name says of it.
type toolKind int

const (
	plainTool toolKind = iota
	transferTool
	startTool
	writeTool
)

func kindOf(tool string) toolKind {
	switch {
	case IsTransfer(tool):
		return transferTool
	case hasWord(tool, "idle"):
		return plainTool
	case hasWord(tool, "write"):
		return writeTool
	case hasWord(tool, "start"):
		return startTool
	}
	return plainTool
}

// addressesIn returns the arguments by which a tool call says whom it is for.
func addressesIn(tool traces.Part) []string {
	return argumentsOf(tool, func(key string) bool { return addressKeys[strings.Trim(slug(key), "_")] })
}

// argumentsOf returns the strings under some of a tool call's keys.
func argumentsOf(tool traces.Part, under func(key string) bool) (values []string) {
	for key, value := range gjson.Parse(tool.Text).ForEach {
		if value.Str != "" && under(key.Str) {
			values = append(values, value.Str)
		}
	}
	return values
}

func anyKey(string) bool { return true }

// IsTransfer reports whether a tool's name says that it passes control for good. A delegator waits for a result instead.
func IsTransfer(tool string) bool {
	return slug(tool) == "_transfer_" || hasWord(tool, "transfer") && !hasWord(tool, "errand")
}

func isTransfer(tool traces.Part) bool { return IsTransfer(tool.Tool) }

// transfersTo is stricter than names, since nothing that follows confirms it.
func transfersTo(tool traces.Part, agent string, known []string) bool {
	name, own := slug(tool.Tool), slug(agent)
	if name == own {
		return true
	}
	handsOver := isTransfer(tool) || strings.Contains(name, "_delegate_")
	addressed := strings.HasSuffix(name, own) || strings.HasSuffix(name, own+"agent_") || inArguments(tool, agent)
	return handsOver && addressed && namesAmong(tool, agent, func() []string { return known })
}
