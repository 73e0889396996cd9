package pycall

import (
	"math"
	"strconv"
	"strings"
	"time"

	"brine/internal/py/value"
)

// Args are the arguments of one call, with defaults filled in.
type Args struct {
	named *value.Map
	// Rest is *args and Extra is **kwargs.
	Rest  []any
	Extra *value.Map
}

// Get returns an argument as it came.
func (a Args) Get(name string) any { return a.named.Get(name) }

// Given reports whether an argument is anything but None.
func (a Args) Given(name string) bool { return a.Get(name) != nil }

// Bool returns the Python truth of an argument.
func (a Args) Bool(name string) bool { return a.named.Bool(name) }

// Text returns an argument as Python's str gives it, and None as "".
func (a Args) Text(name string) string {
	if !a.Given(name) {
		return ""
	}
	return value.Str(a.Get(name))
}

// Map returns an argument that must be a dictionary or None.
func (a Args) Map(name string) (*value.Map, error) {
	m, ok := a.Get(name).(*value.Map)
	if !ok && a.Bool(name) {
		return nil, Invalidf("'%s' must be a dictionary", name)
	}
	return m, nil
}

// List returns a list argument's items, a single value as one item, and None as no items.
func (a Args) List(name string) []any { return Listed(a.Get(name)) }

// Texts is List with each item as text.
func (a Args) Texts(name string) []string { return Texts(a.List(name)) }

// Split returns the items of a list, or of a string in which commas separate them.
func (a Args) Split(name string) []string {
	if _, isList := a.Get(name).([]any); isList || !a.Given(name) {
		return a.Texts(name)
	}
	items := strings.Split(a.Text(name), ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}

// Int returns an argument that must be an integer, or a string that holds one.
func (a Args) Int(name string) (int64, error) {
	n, err := strconv.ParseInt(a.Text(name), 10, 64)
	if err != nil {
		return 0, Invalidf("'%s' must be an integer, not %s", name, value.Repr(a.Get(name)))
	}
	return n, nil
}

// Seconds returns an argument that must be a number of seconds. None is 0.
func (a Args) Seconds(name string) (time.Duration, error) {
	if !a.Given(name) {
		return 0, nil
	}
	seconds, err := strconv.ParseFloat(a.Text(name), 64)
	if inRange := seconds >= 0 && seconds <= math.MaxInt32; err != nil || !inRange {
		return 0, Invalidf("'%s' must be a number of seconds, not %s", name, value.Repr(a.Get(name)))
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

// Pick returns those of the named arguments that are not None, to pass on to another function.
func (a Args) Pick(names ...string) *value.Map {
	picked := value.NewMap()
	for _, name := range names {
		if a.Given(name) {
			picked.Set(name, a.Get(name))
		}
	}
	return picked
}

// With returns a copy of a with one argument changed.
func (a Args) With(name string, v any) Args {
	a.named = a.named.Copy().Set(name, v)
	return a
}

// Listed returns a list as it is, None as no items, and any other value as one item.
func Listed(v any) []any {
	if list, ok := v.([]any); ok || v == nil {
		return list
	}
	return []any{v}
}

// Texts returns each item as Python's str gives it.
func Texts(items []any) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = value.Str(item)
	}
	return texts
}
