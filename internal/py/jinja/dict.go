package jinja

import "brine/internal/py/value"

// dict is a Python dict. One that came from outside shares the caller's map
// until it is changed or a collection in it is read, so that a template pays
// only for the part of a large pillar that it touches.
type dict struct {
	entries *value.Map
	owned   bool
	// ordered marks an odict(), which |yaml does not sort.
	ordered bool
}

func (r *run) newDict() *dict {
	r.allocate(containerBytes)
	return &dict{entries: value.NewMap(), owned: true}
}

// adopt turns an outside value into a template's value, and never changes it.
func (r *run) adopt(v any) any {
	switch v := value.From(v).(type) {
	case *value.Map:
		r.allocate(itemBytes)
		return &dict{entries: v}
	case []any:
		r.allocate(containerBytes + len(v)*itemBytes)
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = r.adopt(item)
		}
		return &list{items}
	default:
		return v
	}
}

// own returns d's entries as template values that may be changed.
func (r *run) own(d *dict) *value.Map {
	if !d.owned {
		r.allocate(containerBytes + d.entries.Len()*itemBytes)
		copied := value.NewMapSized(d.entries.Len())
		for key, v := range d.entries.All() {
			copied.Set(key, r.adopt(v))
		}
		d.entries, d.owned = copied, true
	}
	return d.entries
}

// key returns the form in which d holds, or would hold, a key. To Python 1, 1.0 and True are one key.
func (r *run) key(d *dict, key any) any {
	if f, ok := floatOf(key); ok && !d.entries.Has(key) {
		for _, twin := range []any{int64(f), f, f == 1} {
			if r.equal(twin, key) && d.entries.Has(twin) {
				return twin
			}
		}
	}
	return r.freeze(key, 0)
}

func (r *run) freeze(key any, depth int) any {
	r.descend(depth)
	switch key := key.(type) {
	case nil, bool, int64, uint64, float64:
		return key
	case tuple:
		r.allocate(len(key) * itemBytes)
		frozen := make([]any, len(key))
		for i, item := range key {
			frozen[i] = r.freeze(item, depth+1)
			r.allocate(sizeOf(item))
		}
		return frozen
	}
	text := as(key, "a key that is hashable", textOf)
	r.scan(text)
	return text
}

func thaw(key any) any {
	frozen, ok := key.([]any)
	if !ok {
		return key
	}
	items := make(tuple, len(frozen))
	for i, item := range frozen {
		items[i] = thaw(item)
	}
	return items
}

func (r *run) fetch(d *dict, key any) (any, bool) {
	key = r.key(d, key)
	v, ok := d.entries.Lookup(key)
	switch v.(type) {
	case *value.Map, []any:
		v = r.own(d).Get(key)
	}
	return v, ok
}

func (r *run) store(d *dict, key, v any) {
	if _, isMarkup := key.(markup); isMarkup {
		failf("the result of |json, |yaml or |escape is not supported as a key; add ~ '' to make it plain text")
	}
	entries := r.own(d)
	before := entries.Len()
	entries.Set(r.key(d, key), v)
	r.allocate((entries.Len() - before) * containerBytes)
}

// entries returns d's keys and values as pairs.
func (r *run) entries(d *dict) []tuple {
	r.work(length(d))
	pairs := make([]tuple, 0, length(d))
	for key, v := range r.own(d).All() {
		pairs = append(pairs, tuple{thaw(key), v})
	}
	return pairs
}

// update is dict.update: it takes a dict or a list of pairs, then keywords.
func (r *run) update(d *dict, sources []any, kwargs *value.Map) *dict {
	if len(sources) > 1 {
		failf("expected at most 1 argument, got %d", len(sources))
	}
	for _, source := range sources {
		if other, ok := source.(*dict); ok {
			source = r.pairs(other)
		}
		for _, item := range r.items(source) {
			pair := r.items(item)
			if len(pair) != 2 {
				failf("dictionary update sequence element has length %d; 2 is required", len(pair))
			}
			r.store(d, pair[0], pair[1])
		}
	}
	for name, v := range kwargs.All() {
		r.store(d, name, v)
	}
	return d
}

func (r *run) pairs(d *dict) *view {
	items := make([]any, 0, length(d))
	for _, pair := range r.entries(d) {
		items = append(items, pair)
	}
	return &view{"dict_items", items}
}

// descend accounts for one value in a walk, which a list that holds itself would make endless.
func (r *run) descend(depth int) {
	if r.work(1); depth > value.MaxDepth {
		failf("a value is nested deeper than %d, or contains itself", value.MaxDepth)
	}
}
