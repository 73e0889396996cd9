package filecache

import (
	"regexp"
	"slices"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/salt/match"
)

// Filter is Salt's include_pat and exclude_pat: globs, or regular expressions after "E@".
type Filter struct{ include, exclude []func(string) bool }

// NewFilter makes a filter. With nothing to include, all that is not excluded passes.
func NewFilter(include, exclude []string) (f Filter, err error) {
	if f.include, err = compile(include); err != nil {
		return f, err
	}
	f.exclude, err = compile(exclude)
	return f, err
}

func compile(patterns []string) ([]func(string) bool, error) {
	var tests []func(string) bool
	for _, pattern := range patterns {
		expression, isRegexp := strings.CutPrefix(pattern, "E@")
		if !isRegexp {
			tests = append(tests, func(path string) bool { return match.Glob(pattern, path) })
			continue
		}
		search, err := regexp.Compile(expression)
		if err != nil {
			return nil, pycall.Invalidf("Invalid pattern '%s': %v", pattern, err)
		}
		tests = append(tests, search.MatchString)
	}
	return tests, nil
}

// Admits reports whether path passes.
func (f Filter) Admits(path string) bool {
	matches := func(test func(string) bool) bool { return test(path) }
	return (len(f.include) == 0 || slices.ContainsFunc(f.include, matches)) && !slices.ContainsFunc(f.exclude, matches)
}
