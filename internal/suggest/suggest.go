// Package suggest words the fix for a name that was not recognised.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known name that name is most likely a slip for, or "".
func Nearest(name string, known []string) string {
	best, limit := "", min(len(name)/3+1, 3)
	for _, k := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(k)); d <= limit {
			best, limit = k, d-1
		}
	}
	return best
}

// Fix returns `did you mean "x"?`, or else the list of known names.
func Fix(name string, known []string) string {
	if near := Nearest(name, known); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	if len(known) == 0 {
		return "none is defined"
	}
	return "use one of: " + strings.Join(known, ", ")
}
