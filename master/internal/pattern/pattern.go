// Package pattern matches names in the two ways that Salt's access rules do.
// A pattern that is invalid, or too slow, matches nothing.
package pattern

import (
	"slices"

	"brine/internal/py/pyre"
	"brine/internal/py/value"
	"brine/internal/salt/match"
)

// Prefix reports whether text starts with a match of a regular expression, as Python's re.match does.
func Prefix(expression, text string) bool {
	compiled, err := pyre.Compile(expression, pyre.Anchored)
	if err != nil {
		return false
	}
	found, _ := compiled.Matches(text)
	return found
}

// Whole reports whether expression matches all of text, as a glob or as a regular expression.
func Whole(expression, text string) bool {
	return match.Glob(expression, text) || Prefix(`(?:`+expression+`)\Z`, text)
}

// AnyWhole is Whole for any of several expressions.
func AnyWhole(expressions []string, text string) bool {
	return slices.ContainsFunc(expressions, func(expression string) bool { return Whole(expression, text) })
}

// Granted joins the lists of those keys of rules that match id by Prefix, which
// is how the options peer, peer_run and mine_get are read.
func Granted(rules *value.Map, id string) []any {
	var granted []any
	for expression, items := range rules.Named() {
		if list, ok := items.([]any); ok && Prefix(expression, id) {
			granted = append(granted, list...)
		}
	}
	return granted
}

// AnyPrefix is Prefix for any of the strings among expressions.
func AnyPrefix(expressions []any, text string) bool {
	return slices.ContainsFunc(expressions, func(item any) bool {
		expression, ok := item.(string)
		return ok && Prefix(expression, text)
	})
}
