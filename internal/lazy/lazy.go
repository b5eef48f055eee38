// Package lazy puts off work until it is needed. A workflow may start `fumble tap` for
// every handoff, so whatever a package does as it loads is paid for many times.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles the expression on first use.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
