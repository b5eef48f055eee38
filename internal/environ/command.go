package environ

import (
	"strings"

	"github.com/fumbleprof/fumble/internal/lazy"
)

var shellWord = lazy.Regexp(`(?:[^\s"';&|()<>]|"[^"]*"|'[^']*')+`)

// wordsOf splits a line as a shell would, but expands nothing.
func wordsOf(line string) []string {
	words := shellWord().FindAllString(line, -1)
	for i, word := range words {
		words[i] = strings.NewReplacer(`"`, "", "'", "").Replace(word)
	}
	return words
}

var assignment = lazy.Regexp(`(?s)^([\w-]+)=(.*)`)

// settingsIn reads NAME=value, --name=value and --name value. Any other word is a value with no name.
// One that the shell has yet to expand is left out.
func settingsIn(words []string) (settings []Variable) {
	for i, word := range words {
		v := Variable{Value: word, Source: Command}
		if parts := assignment().FindStringSubmatch(word); parts != nil {
			v.Name, v.Value = parts[1], parts[2]
		} else if i > 0 && isFlag(words[i-1]) && !isFlag(word) {
			v.Name = words[i-1]
		}
		if !strings.HasPrefix(v.Value, "$") {
			settings = append(settings, v)
		}
	}
	return settings
}

func isFlag(word string) bool { return strings.HasPrefix(word, "-") && !strings.Contains(word, "=") }
