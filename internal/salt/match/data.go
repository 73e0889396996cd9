package match

import (
	"fmt"
	"slices"
	"strings"

	"brine/internal/py/pyre"
	"brine/internal/py/value"
)

// Limits that keep the search over the splits of one expression short.
const (
	maxDelimiters = 64
	maxWildKeys   = 8
)

// comparison says whether a value, as lower-case text, fits a lower-case pattern.
type comparison func(pattern, text string) (bool, error)

func (c *compiler) dataTest(kind, expression, delimiter string) (test, error) {
	if strings.Count(expression, delimiter)+strings.Count(expression, ":") > 2*maxDelimiters || strings.Count(expression, "*:") > maxWildKeys {
		return nil, fmt.Errorf("more than %d keys, or %d wildcard keys", maxDelimiters, maxWildKeys)
	}
	compare := comparison(func(pattern, text string) (bool, error) { return Glob(pattern, text), nil })
	switch {
	case kind == "pillar_exact":
		compare = func(pattern, text string) (bool, error) { return pattern == text, nil }
	case strings.HasSuffix(kind, "_pcre"):
		var err error
		if compare, err = regexpComparison(expression, delimiter); err != nil {
			return nil, err
		}
	}
	ofGrains := strings.HasPrefix(kind, "grain")
	c.target.usesGrains = c.target.usesGrains || ofGrains
	c.target.usesPillar = c.target.usesPillar || !ofGrains
	return func(m Minion) (bool, error) {
		data := m.Pillar
		if ofGrains {
			data = m.Grains
		}
		s := search{compare: compare}
		return s.subdict(data, expression, delimiter), s.err
	}, nil
}

// regexpComparison compiles each tail of the expression that can serve as the
// pattern. Some are fragments that do not compile, and those match nothing.
func regexpComparison(expression, delimiter string) (comparison, error) {
	tails := map[string]*pyre.Regexp{}
	var firstErr error
	for i := range expression {
		if i == 0 || !strings.HasSuffix(expression[:i], delimiter) && expression[i-1] != ':' {
			continue
		}
		tail := strings.ToLower(expression[i:])
		if re, err := pyre.Compile(tail, pyre.Anchored); err == nil {
			tails[tail] = re
		} else if firstErr == nil {
			firstErr = err
		}
	}
	if len(tails) == 0 && firstErr != nil {
		return nil, firstErr
	}
	return func(pattern, text string) (bool, error) {
		if re := tails[pattern]; re != nil {
			return re.Matches(text)
		}
		return pattern == "", nil
	}, nil
}

type search struct {
	compare comparison
	err     error
}

func (s *search) fits(v any, pattern string) bool {
	ok, err := s.compare(strings.ToLower(pattern), strings.ToLower(value.Str(v)))
	if err != nil {
		s.err = err
	}
	return ok
}

// subdict tries every split of "a:b:c" into a path and a pattern, because values may hold the delimiter.
func (s *search) subdict(data *value.Map, expression, delimiter string) bool {
	for end := strings.LastIndex(expression, delimiter); end >= 0; end = strings.LastIndex(expression[:end], delimiter) {
		path, pattern := expression[:end], expression[end+len(delimiter):]
		found, ok := value.Traverse(data, path, delimiter)
		if path == "*" {
			found, ok, pattern = data, true, expression
		}
		if ok && s.holds(found, pattern) {
			return true
		}
	}
	return false
}

func (s *search) holds(found any, pattern string) bool {
	switch found := found.(type) {
	case *value.Map:
		return found.Len() > 0 && s.inMap(found, pattern)
	case []any:
		return slices.ContainsFunc(found, func(member any) bool {
			m, isMap := member.(*value.Map)
			return isMap && s.inMap(m, pattern) || s.fits(member, pattern)
		})
	}
	return s.fits(found, pattern)
}

// inMap matches keys and deeper paths. Salt forgets a custom delimiter here.
func (s *search) inMap(m *value.Map, pattern string) bool {
	pattern, anyKey := strings.CutPrefix(pattern, "*:")
	if pattern == "*" || m.Has(pattern) || s.subdict(m, pattern, ":") {
		return true
	}
	for key, child := range m.All() {
		if s.fits(key, pattern) || anyKey && s.underAnyKey(child, pattern) {
			return true
		}
	}
	return false
}

func (s *search) underAnyKey(child any, pattern string) bool {
	switch child := child.(type) {
	case *value.Map:
		return s.inMap(child, pattern)
	case []any:
		return slices.ContainsFunc(child, func(item any) bool { return s.fits(item, pattern) })
	}
	return s.fits(child, pattern)
}
