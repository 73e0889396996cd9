package value

import "slices"

// Merge copies other into m as Salt's recursive dictionary update does, and
// returns m. Maps merge key by key; with mergeLists a list gains the items that
// it lacks; anything else is replaced. m ends up sharing values with other.
func (m *Map) Merge(other *Map, mergeLists bool) *Map {
	for key, incoming := range other.All() {
		switch held := m.Get(key).(type) {
		case *Map:
			if child, ok := incoming.(*Map); ok && held != nil {
				incoming = held.Merge(child, mergeLists)
			}
		case []any:
			if list, ok := incoming.([]any); ok && mergeLists {
				incoming = withMissing(held, list)
			}
		}
		m.Set(key, incoming)
	}
	return m
}

func withMissing(held, incoming []any) []any {
	merged := slices.Clone(held)
	for _, item := range incoming {
		if !slices.ContainsFunc(held, func(have any) bool { return Equal(have, item) }) {
			merged = append(merged, item)
		}
	}
	return merged
}
