package value

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// From converts the Go types that callers find convenient into values. It does
// not descend into []any or *Map, and leaves other types as they are.
func From(v any) any {
	switch v := v.(type) {
	case int:
		return int64(v)
	case uint64:
		if v <= math.MaxInt64 {
			return int64(v)
		}
	case []string:
		list := make([]any, len(v))
		for i, s := range v {
			list[i] = s
		}
		return list
	case map[string]any:
		return sortedMap(v)
	case map[string]string:
		return sortedMap(v)
	}
	return v
}

func sortedMap[V any](from map[string]V) *Map {
	m := NewMapSized(len(from))
	for _, key := range slices.Sorted(maps.Keys(from)) {
		m.Set(key, from[key])
	}
	return m
}

// Clone returns a copy of v that shares no list or map with it.
func Clone[T any](v T) T {
	copied, _ := clone(v).(T)
	return copied
}

func clone(v any) any {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = clone(item)
		}
		return list
	case *Map:
		m := NewMapSized(v.Len())
		for key, item := range v.All() {
			m.Set(key, clone(item))
		}
		return m
	}
	return v
}

// Equal compares as Python does, except that a bool never equals a number:
// the order of a map's keys does not count, and 1 equals 1.0.
func Equal(a, b any) bool {
	a, b = From(a), From(b)
	switch a := a.(type) {
	case []any:
		other, ok := b.([]any)
		return ok && slices.EqualFunc(a, other, Equal)
	case *Map:
		other, ok := b.(*Map)
		return ok && equalMaps(a, other)
	case int64:
		if f, ok := b.(float64); ok {
			return float64(a) == f
		}
	case float64:
		if n, ok := b.(int64); ok {
			return a == float64(n)
		}
	}
	return reflect.DeepEqual(a, b)
}

func equalMaps(a, b *Map) bool {
	for key, item := range a.All() {
		if other, ok := b.Lookup(key); !ok || !Equal(item, other) {
			return false
		}
	}
	return a.Len() == b.Len()
}

// Truthy returns the Python truth of v.
func Truthy(v any) bool {
	switch v := From(v).(type) {
	case nil:
		return false
	case bool:
		return v
	case int64:
		return v != 0
	case float64:
		return v != 0
	case string:
		return v != ""
	case []any:
		return len(v) > 0
	case *Map:
		return v.Len() > 0
	}
	return true
}

// Traverse follows a path such as "a:b:0" through maps and lists, as Salt's
// grains.get and pillar.get do. In a list, a step names a key of one of its
// maps or else an index.
func Traverse(v any, path, delimiter string) (any, bool) {
	for step := range strings.SplitSeq(path, delimiter) {
		var ok bool
		if v, ok = child(v, step); !ok {
			return nil, false
		}
	}
	return v, true
}

func child(v any, step string) (any, bool) {
	number, err := strconv.ParseInt(step, 10, 64)
	numeric := err == nil
	switch v := v.(type) {
	case *Map:
		if found, ok := v.Lookup(step); ok || !numeric {
			return found, ok
		}
		return v.Lookup(number)
	case []any:
		for _, item := range v {
			if m, isMap := item.(*Map); isMap {
				if found, ok := child(m, step); ok {
					return found, true
				}
			}
		}
		if number < 0 {
			number += int64(len(v))
		}
		if numeric && number >= 0 && number < int64(len(v)) {
			return v[number], true
		}
	}
	return nil, false
}
