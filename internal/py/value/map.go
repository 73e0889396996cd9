// Package value holds the data that Salt passes around: what msgpack, YAML and
// JSON decode to in Python.
//
// A value is nil, bool, int64, uint64 (only above the range of int64), float64,
// string, []any, *Map or Ext. A string may hold any bytes, because Salt sends
// ciphertext and file data in the same msgpack family as text.
package value

import (
	"iter"
	"slices"
)

// Ext is a msgpack extension, such as Salt's datetime, kept byte for byte.
type Ext struct {
	Type int8
	Data string
}

// indexAbove is the size past which a hash lookup beats a scan.
const indexAbove = 16

// Map keeps its keys in insertion order, as Python does: state returns and
// signatures over re-packed loads depend on it. A nil *Map reads as empty.
// Concurrent reads are safe; writes need a single owner.
type Map struct {
	entries []entry
	index   map[any]int
	// borrowed is set while index is that of the map that this is a Variant of.
	borrowed bool
}

type entry struct{ key, value any }

// NewMap builds a map from alternating keys and values.
func NewMap(pairs ...any) *Map {
	if len(pairs)%2 != 0 {
		panic("value.NewMap: a key has no value")
	}
	m := NewMapSized(len(pairs) / 2)
	for i := 0; i+1 < len(pairs); i += 2 {
		m.Set(pairs[i], pairs[i+1])
	}
	return m
}

// NewMapSized returns an empty map with room for size entries.
func NewMapSized(size int) *Map {
	return &Map{entries: make([]entry, 0, size)}
}

// Len returns the number of entries.
func (m *Map) Len() int {
	if m == nil {
		return 0
	}
	return len(m.entries)
}

// Lookup returns the value under key and whether it is present.
func (m *Map) Lookup(key any) (any, bool) {
	if i := m.find(From(key)); i >= 0 {
		return m.entries[i].value, true
	}
	return nil, false
}

// Get returns the value under key, or nil.
func (m *Map) Get(key any) any {
	v, _ := m.Lookup(key)
	return v
}

// Has reports whether key is present.
func (m *Map) Has(key any) bool {
	_, ok := m.Lookup(key)
	return ok
}

// Set stores v, converted by From, and returns m. An existing key keeps its place.
func (m *Map) Set(key, v any) *Map {
	key, v = From(key), From(v)
	if i := m.find(key); i >= 0 {
		m.entries[i].value = v
		return m
	}
	m.entries = append(m.entries, entry{key, v})
	switch {
	case m.index != nil && !m.borrowed:
		m.index[indexKey(key)] = len(m.entries) - 1
	case m.borrowed || len(m.entries) > indexAbove:
		m.reindex()
	}
	return m
}

// Delete removes key if it is present.
func (m *Map) Delete(key any) {
	i := m.find(From(key))
	if i < 0 {
		return
	}
	m.entries = slices.Delete(m.entries, i, i+1)
	if m.index != nil {
		m.reindex()
	}
}

// Update copies every entry of other into m, without descending, and returns m.
func (m *Map) Update(other *Map) *Map {
	for key, v := range other.All() {
		m.Set(key, v)
	}
	return m
}

// Copy returns a new map that shares m's values.
func (m *Map) Copy() *Map {
	return NewMapSized(m.Len()).Update(m)
}

// Variant is Copy for a map that will never change again. It takes half the
// memory for as long as it keeps the same keys.
func (m *Map) Variant() *Map {
	return &Map{entries: slices.Clone(m.entries), index: m.index, borrowed: m.index != nil}
}

// All yields the entries in order.
func (m *Map) All() iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		for i := 0; i < m.Len(); i++ {
			if !yield(m.entries[i].key, m.entries[i].value) {
				return
			}
		}
	}
}

// Named yields the entries in order, with each key as Python's str gives it.
func (m *Map) Named() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for key, v := range m.All() {
			if !yield(Str(key), v) {
				return
			}
		}
	}
}

// Names returns the keys in order, as text.
func (m *Map) Names() []string {
	names := make([]string, 0, m.Len())
	for name := range m.Named() {
		names = append(names, name)
	}
	return names
}

// Text returns the string under key, or "" if there is none.
func (m *Map) Text(key string) string {
	s, _ := m.named(key).(string)
	return s
}

// Int returns the integer under key and whether there is one.
func (m *Map) Int(key string) (int64, bool) {
	n, ok := m.named(key).(int64)
	return n, ok
}

// Bool returns the Python truth of the value under key.
func (m *Map) Bool(key string) bool { return Truthy(m.named(key)) }

// Map returns the map under key, or nil if there is none.
func (m *Map) Map(key string) *Map {
	child, _ := m.named(key).(*Map)
	return child
}

// List returns the list under key, or nil if there is none.
func (m *Map) List(key string) []any {
	list, _ := m.named(key).([]any)
	return list
}

// Strings returns the items of the list under key as text.
func (m *Map) Strings(key string) []string {
	list := m.List(key)
	texts := make([]string, len(list))
	for i, item := range list {
		texts[i] = Str(item)
	}
	return texts
}

// named is Get for a key that is text, which it need not box.
func (m *Map) named(name string) any {
	if i := m.findName(name); i >= 0 {
		return m.entries[i].value
	}
	return nil
}

func (m *Map) findName(name string) int {
	switch {
	case m == nil:
	case m.index != nil:
		if i, ok := m.index[name]; ok {
			return i
		}
	default:
		for i := range m.entries {
			if key, ok := m.entries[i].key.(string); ok && key == name {
				return i
			}
		}
	}
	return -1
}

func (m *Map) find(key any) int {
	if name, ok := key.(string); ok {
		return m.findName(name)
	} else if m == nil {
		return -1
	}
	key = indexKey(key)
	if m.index != nil {
		if i, ok := m.index[key]; ok {
			return i
		}
		return -1
	}
	for i := range m.entries {
		if indexKey(m.entries[i].key) == key {
			return i
		}
	}
	return -1
}

func (m *Map) reindex() {
	m.index, m.borrowed = make(map[any]int, len(m.entries)), false
	for i, e := range m.entries {
		m.index[indexKey(e.key)] = i
	}
}

// compoundKey stands in for a key that Go cannot compare, such as a Python tuple.
type compoundKey string

func indexKey(key any) any {
	switch key.(type) {
	case []any, *Map:
		return compoundKey(Repr(key))
	}
	return key
}
