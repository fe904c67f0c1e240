// Package lazy puts off work that most runs never need. A health check takes a few
// milliseconds in all, and compiling every package's patterns at start-up would add two.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp is regexp.MustCompile on first use.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
