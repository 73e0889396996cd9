package jinja

import (
	"strings"

	"brine/internal/py/value"
)

// attribute is owner.name, which prefers a method to an item.
func (r *run) attribute(owner any, name string) any {
	if v, ok := r.member(owner, name); ok {
		return v
	}
	if v, ok := r.element(owner, name); ok {
		return v
	}
	return r.missing(owner, name)
}

// item is owner[key], which prefers an item to a method.
func (r *run) item(owner, key any) any {
	if v, ok := r.element(owner, key); ok {
		return v
	}
	if name, ok := textOf(key); ok {
		if v, ok := r.member(owner, name); ok {
			return v
		}
	}
	return r.missing(owner, key)
}

// noFunction is a fault even in a test of whether it exists, since Salt has thousands that brine lacks.
func noFunction(name string) fault {
	return (&undefined{hint: "salt has no function '" + name + "' here, and brine cannot tell whether Salt has"}).fault()
}

func (r *run) missing(owner, key any) *undefined {
	name, isText := textOf(key)
	if functions, ok := owner.(saltFunctions); ok {
		panic(noFunction(functions.module + name))
	}
	r.work(len(name)/bytesPerStep + 1)
	if isText {
		return &undefined{hint: "'" + typeName(owner) + " object' has no attribute " + value.Repr(name[:min(len(name), 200)])}
	}
	return &undefined{hint: typeName(owner) + " object has no element " + r.repr(key)}
}

func (r *run) member(owner any, name string) (any, bool) {
	switch owner := owner.(type) {
	case *undefined:
		panic(owner.fault())
	case *namespace:
		return r.fetch(owner.members, name)
	case *module:
		return owner.attribute(name)
	case *loop:
		return owner.attribute(name)
	case *group:
		return owner.attribute(name)
	case saltFunctions:
		if owner.module == "" && name != "get" && !strings.Contains(name, ".") {
			return saltFunctions{name + "."}, true
		}
	case function:
		failf("attributes of functions and macros are not supported")
	}
	return r.method(owner, name)
}

func (r *run) element(owner, key any) (any, bool) {
	defined(key)
	var items []any
	switch owner := owner.(type) {
	case *undefined:
		panic(owner.fault())
	case *dict:
		return r.fetch(owner, key)
	case saltFunctions:
		return r.saltFunction(owner.module + asText(key))
	case *view:
		if owner.kind == "range" {
			items = owner.items
		}
	case string, markup:
		if _, ok := intOf(key); ok {
			items = r.items(owner)
		}
	default:
		items, _ = sequenceOf(owner)
	}
	i, ok := intOf(key)
	if i < 0 {
		i += int64(len(items))
	}
	if !ok || i < 0 || i >= int64(len(items)) {
		return nil, false
	}
	if _, isMarkup := owner.(markup); isMarkup {
		return markup(asText(items[i])), true
	}
	return items[i], true
}

func (r *run) slice(owner, start, stop, step any) any {
	if text, ok := textOf(owner); ok {
		r.allocate(len(text))
		r.work(len(text) / 4)
		return sameText(owner, string(sliced([]rune(text), start, stop, step)))
	}
	if numbers, ok := owner.(*view); ok && numbers.kind == "range" {
		return r.made(&view{numbers.kind, sliced(numbers.items, start, stop, step)})
	}
	return r.made(sameSequence(owner, sliced(as(owner, "text or a list to slice", sequenceOf), start, stop, step)))
}

func sliced[T any](items []T, start, stop, step any) []T {
	stride, low, high := 1, 0, len(items)
	if step != nil {
		stride = max(-len(items)-1, min(asInt(step), len(items)+1))
	}
	if stride == 0 {
		failf("slice step cannot be zero")
	}
	from, to := low, high
	if stride < 0 {
		low, high = -1, len(items)-1
		from, to = high, low
	}
	bound := func(given any, fallback int) int {
		if given == nil {
			return fallback
		}
		i := asInt(given)
		if i < 0 {
			i += len(items)
		}
		return max(low, min(i, high))
	}
	var picked []T
	for i, end := bound(start, from), bound(stop, to); (end-i)*stride > 0; i += stride {
		picked = append(picked, items[i])
	}
	return picked
}

// sameText returns text as markup if model is.
func sameText(model any, text string) any {
	if _, ok := model.(markup); ok {
		return markup(text)
	}
	return text
}

// sameSequence returns items as a list if model is one, and otherwise as a tuple.
func sameSequence(model any, items []any) any {
	if _, ok := model.(*list); ok {
		return &list{items}
	}
	return tuple(items)
}

// group is a tuple from |groupby, whose two items have names too.
type group struct{ grouper, members any }

func (g *group) attribute(name string) (any, bool) {
	if name == "grouper" {
		return g.grouper, true
	}
	return g.members, name == "list"
}
