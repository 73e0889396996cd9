package jinja

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"brine/internal/py/value"
)

// A template's values are the scalars of package value, and these types.
type (
	list  struct{ items []any }
	tuple []any
	// markup is text that "+" treats as HTML, as the results of |json and |yaml are in Salt.
	markup string
	// view is a range, or the keys, values or items of a dict: neither a list nor printable.
	view struct {
		kind  string
		items []any
	}
	// generator can be walked once, and is true even when empty.
	generator struct{ next iterator }
	namespace struct{ members *dict }
	function  func(r *run, args []any, kwargs *value.Map) any
	// saltFunctions is "salt", or with a module also "salt.module".
	saltFunctions struct{ module string }
)

// undefined fails on any use but a test or |default. A lenient one, from an inline "if", acts as empty.
type undefined struct {
	hint    string
	lenient bool
}

func (u *undefined) fault() fault { return fault{fmt.Errorf("Jinja variable %s", u.hint)} } //nolint:staticcheck // Salt's wording.

// defined returns v unless it is strictly undefined.
func defined(v any) any {
	if u, ok := v.(*undefined); ok && !u.lenient {
		panic(u.fault())
	}
	return v
}

func isUndefined(v any) bool {
	if functions, ok := v.(saltFunctions); ok && functions.module != "" {
		failf("brine cannot tell whether Salt has the module %s; test one of its functions", strings.TrimSuffix(functions.module, "."))
	}
	_, ok := v.(*undefined)
	return ok
}

// wrongType is the fault for a value that is not what was wanted.
func wrongType(v any, wanted string) fault {
	if u, ok := v.(*undefined); ok {
		return u.fault()
	}
	return errorf("expected %s, got '%s'", wanted, typeName(v))
}

func typeName(v any) string {
	switch v := v.(type) {
	case nil:
		return "NoneType"
	case bool:
		return "bool"
	case int64, uint64:
		return "int"
	case float64:
		return "float"
	case string, markup:
		return "str"
	case *list:
		return "list"
	case tuple, *group:
		return "tuple"
	case *dict:
		return "dict"
	case *view:
		return v.kind
	case *generator:
		return "generator"
	case function:
		return "function"
	case *undefined:
		return "Undefined"
	}
	return "object"
}

func textOf(v any) (string, bool) {
	if m, ok := v.(markup); ok {
		return string(m), true
	}
	s, ok := v.(string)
	return s, ok
}

func intOf(v any) (int64, bool) {
	if b, ok := v.(bool); ok {
		if b {
			return 1, true
		}
		return 0, true
	}
	n, ok := v.(int64)
	return n, ok
}

func floatOf(v any) (float64, bool) {
	switch v := v.(type) {
	case float64:
		return v, true
	case uint64:
		return float64(v), true
	}
	n, ok := intOf(v)
	return float64(n), ok
}

// sequenceOf returns the items of a list or tuple.
func sequenceOf(v any) ([]any, bool) {
	switch v := v.(type) {
	case *list:
		return v.items, true
	case *group:
		return []any{v.grouper, v.members}, true
	}
	t, ok := v.(tuple)
	return t, ok
}

func as[T any](v any, wanted string, convert func(any) (T, bool)) T {
	converted, ok := convert(v)
	if !ok {
		panic(wrongType(v, wanted))
	}
	return converted
}

func is[T any](v any) (T, bool) {
	converted, ok := v.(T)
	return converted, ok
}

func asText(v any) string   { return as(v, "text", textOf) }
func asInt(v any) int       { return int(as(v, "an integer", intOf)) }
func asFloat(v any) float64 { return as(v, "a number", floatOf) }
func asDict(v any) *dict    { return as(v, "a dict", is[*dict]) }
func asList(v any) *list    { return as(v, "a list", is[*list]) }

// asSequence puts a lone value in a list.
func asSequence(v any) any {
	switch v.(type) {
	case *list, tuple, *dict:
		return v
	}
	return &list{[]any{v}}
}

func textList(texts []string) *list {
	items, _ := value.From(texts).([]any)
	return &list{items}
}

// whole converts a float with no fraction.
func whole(f float64) int64 {
	if !(math.Abs(f) < math.MaxInt64) {
		panic(overflow())
	}
	return int64(f)
}

func overflow() fault { return errorf("integers beyond 64 bits are not supported") }

func truth(v any) bool {
	switch v := defined(v).(type) {
	case *undefined:
		return false
	case markup:
		return v != ""
	case *list, tuple, *view, *dict:
		return length(v) > 0
	}
	return value.Truthy(v)
}

func length(v any) int {
	switch v := defined(v).(type) {
	case *undefined:
		return 0
	case string, markup:
		return utf8.RuneCountInString(asText(v))
	case *dict:
		return v.entries.Len()
	case *view:
		return len(v.items)
	}
	return len(as(v, "something with a length", sequenceOf))
}

// iterator yields items until it reports false.
type iterator func() (any, bool)

func (r *run) iterate(v any) iterator {
	switch v := defined(v).(type) {
	case *generator:
		return func() (any, bool) {
			before := r.enter()
			item, ok := v.next()
			r.leave(before)
			return item, ok
		}
	case *list:
		// A loop sees what its body appends.
		i := -1
		return func() (any, bool) {
			r.work(1)
			if i++; i < len(v.items) {
				return v.items[i], true
			}
			return nil, false
		}
	case *dict:
		keys, size := r.iterate(&list{r.items(v)}), length(v)
		return func() (any, bool) {
			if length(v) != size {
				failf("dictionary changed size during iteration")
			}
			return keys()
		}
	}
	return r.iterate(&list{r.items(v)})
}

// items returns what a loop over v would see. Callers must not change the slice.
func (r *run) items(v any) []any {
	var items []any
	switch v := defined(v).(type) {
	case *undefined:
	case string, markup:
		r.reserve(len(asText(v)), itemBytes)
		for _, char := range asText(v) {
			items = append(items, string(char))
		}
	case *dict:
		for key := range v.entries.All() {
			items = append(items, thaw(key))
		}
	case *view:
		items = v.items
	case *generator:
		next := r.iterate(v)
		for item, ok := next(); ok; item, ok = next() {
			r.allocate(itemBytes)
			items = append(items, item)
		}
	default:
		items = as(v, "something to loop over", sequenceOf)
	}
	r.work(len(items))
	return items
}
