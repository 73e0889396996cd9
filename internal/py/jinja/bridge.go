package jinja

import (
	"slices"

	"brine/internal/py/value"
)

// bridge copies values out of a template and remembers where each copy came
// from, so that a function can change its arguments in place, as defaults.merge does.
type bridge struct {
	*run
	copies map[*dict]*value.Map
	// origins is keyed by a copied map, or by the first slot of a copied list.
	origins map[any]any
	// forYAML sorts plain dicts and charges for indentation.
	forYAML bool
}

func (r *run) newBridge() *bridge {
	return &bridge{run: r, copies: map[*dict]*value.Map{}, origins: map[any]any{}}
}

func (b *bridge) export(v any, depth int) any {
	b.descend(depth)
	if b.allocate(itemBytes); b.forYAML {
		b.allocate((itemBytes + sizeOf(v)) * (1 + depth))
	}
	switch v := v.(type) {
	case nil, bool, int64, uint64, float64, string, value.Ext:
		return v
	case markup:
		if b.forYAML {
			failf("Salt's |yaml writes NULL for the result of |json, |yaml, |e or |safe; add ~ '' to make it plain text")
		}
		return string(v)
	case *dict:
		return b.exportDict(v, depth)
	}
	items := as(v, "plain data (try |list)", sequenceOf)
	copied := make([]any, len(items), len(items)+1)
	for i, item := range items {
		copied[i] = b.export(item, depth+1)
	}
	b.origins[&copied[:1][0]] = v
	return copied
}

func (b *bridge) exportDict(d *dict, depth int) *value.Map {
	b.allocate(containerBytes)
	entries := b.entries(d)
	if b.forYAML && !d.ordered && b.comparableKeys(entries) {
		slices.SortStableFunc(entries, func(x, y tuple) int { return b.compare(x[0], y[0], 0) })
	}
	copied := value.NewMapSized(len(entries))
	for _, entry := range entries {
		copied.Set(b.export(entry[0], depth+1), b.export(entry[1], depth+1))
	}
	if first, ok := b.copies[d]; ok {
		return first
	}
	b.copies[d], b.origins[copied] = copied, d
	return copied
}

// comparableKeys reports whether the keys are all text or all numbers.
func (b *bridge) comparableKeys(entries []tuple) bool {
	return !slices.ContainsFunc(entries, func(entry tuple) bool { return typeName(entry[0]) != "str" }) ||
		!slices.ContainsFunc(entries, func(entry tuple) bool { return !isNumber(entry[0]) })
}

// restore is adopt, except that a copy turns back into its original.
func (b *bridge) restore(v any) any {
	switch v := v.(type) {
	case *value.Map:
		if origin, ok := b.origins[v]; ok {
			return origin
		}
	case []any:
		if cap(v) > 0 {
			if origin, ok := b.origins[&v[:1][0]]; ok && length(origin) == len(v) {
				return origin
			}
		}
	}
	return b.adopt(v)
}

func (r *run) saltFunction(name string) (any, bool) {
	r.scan(name)
	f, ok := r.env.Salt(name)
	return function(func(r *run, args []any, kwargs *value.Map) any {
		r.work(callSteps)
		b, before := r.newBridge(), r.bytes
		plainArgs, _ := b.export(tuple(args), 0).([]any)
		plainKwargs := b.exportDict(&dict{entries: kwargs.Copy(), owned: true}, 0)
		r.work((r.bytes - before) / bytesPerStep)
		result, err := f(plainArgs, plainKwargs)
		// The copies are garbage now, unless the result may be made of them.
		if made, isMap := result.(*value.Map); !isMap || b.origins[made] != nil {
			r.bytes = before
		}
		if err != nil {
			failf("Problem running salt function in Jinja template: %s: %w", name, err)
		}
		for d, copied := range b.copies {
			r.allocate(max(0, copied.Len()-length(d)) * containerBytes)
			b.writeBack(d, copied)
		}
		return b.restore(result)
	}), ok
}

func (b *bridge) writeBack(d *dict, copied *value.Map) {
	entries := value.NewMapSized(copied.Len())
	for key, v := range copied.All() {
		if held, ok := d.entries.Get(key).(markup); ok && v == string(held) {
			entries.Set(key, held)
		} else {
			entries.Set(key, b.restore(v))
		}
	}
	d.entries = entries
}
