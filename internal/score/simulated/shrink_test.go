package simulated_test

import (
	"encoding/json"
	"maps"
	"slices"
)

// shrink removes one field or element after another, for as long as the team keeps its fault.
func shrink(t team, faulty func(team) bool) team {
	for shrunk := true; shrunk; {
		shrunk = false
		var tree any
		_ = json.Unmarshal([]byte(encode(t)), &tree) // it was just encoded
		for _, smaller := range removals(tree) {
			var c team
			_ = json.Unmarshal([]byte(encode(smaller)), &c)
			if c.playable() && faulty(c) {
				t, shrunk = c, true
				break
			}
		}
	}
	return t
}

// removals returns copies of a JSON value that each lack one field or element, the outermost first.
func removals(value any) []any {
	var outer, inner []any
	switch v := value.(type) {
	case []any:
		for i := range v {
			outer = append(outer, slices.Concat(v[:i], v[i+1:]))
			for _, smaller := range removals(v[i]) {
				inner = append(inner, slices.Concat(v[:i], []any{smaller}, v[i+1:]))
			}
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			without := maps.Clone(v)
			delete(without, key)
			outer = append(outer, without)
			for _, smaller := range removals(v[key]) {
				with := maps.Clone(v)
				with[key] = smaller
				inner = append(inner, with)
			}
		}
	}
	return append(outer, inner...)
}
