package text

import (
	"maps"
	"slices"
	"strings"
)

// Lists holds the word lists of a data file, by name. A line reads "name: entry, entry".
// A long list repeats its name on further lines, and a line that starts with # is a comment.
type Lists map[string][]string

// ReadLists reads an embedded data file.
func ReadLists(data string) Lists {
	lists := Lists{}
	for line := range strings.Lines(data) {
		name, entries, ok := strings.Cut(strings.TrimSpace(line), ": ")
		if ok && name[0] != '#' {
			lists[name] = append(lists[name], strings.Split(entries, ", ")...)
		}
	}
	return lists
}

// Set returns the entries of the lists with these names, or of these kinds (see Table).
// It panics if there is no such list, so that a misspelled name fails every test.
func (l Lists) Set(names ...string) map[string]bool {
	set := map[string]bool{}
	for _, name := range names {
		entries := slices.AppendSeq(slices.Clip(l[name]), maps.Keys(Table(l, name, strings.Clone)))
		if entries == nil {
			panic("no word list is named " + name)
		}
		for _, entry := range entries {
			set[entry] = true
		}
	}
	return set
}

// Table joins the lists that are named "kind VALUE", and maps each entry to its list's value.
func Table[V any](l Lists, kind string, parse func(value string) V) map[string]V {
	table := map[string]V{}
	for name, entries := range l {
		if value, ok := strings.CutPrefix(name, kind+" "); ok {
			for _, entry := range entries {
				table[entry] = parse(value)
			}
		}
	}
	return table
}
