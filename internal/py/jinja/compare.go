package jinja

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"
)

func (r *run) relate(operator string, a, b any) bool {
	switch operator {
	case "==":
		return r.equal(a, b)
	case "!=":
		return !r.equal(a, b)
	case "in":
		return r.contains(b, a)
	case "not in":
		return !r.contains(b, a)
	}
	order := r.compare(a, b, 0)
	return !isNaN(a) && !isNaN(b) &&
		(order < 0 && operator[0] == '<' || order > 0 && operator[0] == '>' || order == 0 && len(operator) > 1)
}

func isNumber(v any) bool {
	_, ok := floatOf(v)
	return ok
}

func isNaN(v any) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}

func compareNumbers(a, b any) int {
	x, xWhole := intOf(a)
	y, yWhole := intOf(b)
	if xWhole && yWhole {
		return cmp.Compare(x, y)
	}
	if order := cmp.Compare(asFloat(a), asFloat(b)); order != 0 || isNaN(a) {
		return order
	}
	return exact(a).Cmp(exact(b))
}

func exact(number any) *big.Float {
	switch n := number.(type) {
	case int64:
		return new(big.Float).SetInt64(n)
	case uint64:
		return new(big.Float).SetUint64(n)
	}
	return big.NewFloat(asFloat(number))
}

func (r *run) equal(a, b any) bool { return r.equalAt(a, b, 0) }

func (r *run) equalAt(a, b any, depth int) bool {
	r.descend(depth)
	a, b = defined(a), defined(b)
	if isNumber(a) && isNumber(b) {
		return !isNaN(a) && compareNumbers(a, b) == 0
	}
	if typeName(a) != typeName(b) {
		return false
	}
	switch a := a.(type) {
	case nil, *undefined:
		return true
	case string, markup:
		r.scan(asText(a))
		return asText(a) == asText(b)
	case *dict:
		return length(a) == length(b) && !slices.ContainsFunc(r.entries(a), func(entry tuple) bool {
			other, ok := r.fetch(asDict(b), entry[0])
			return !ok || !r.equalAt(entry[1], other, depth+1)
		})
	}
	left, right := as(a, "values that can be compared (try |list)", sequenceOf), r.items(b)
	return slices.EqualFunc(left, right, func(x, y any) bool { return r.equalAt(x, y, depth+1) })
}

func (r *run) compare(a, b any, depth int) int {
	r.descend(depth)
	a, b = defined(a), defined(b)
	if isNumber(a) && isNumber(b) {
		return compareNumbers(a, b)
	}
	left, isSequence := sequenceOf(a)
	switch kind := typeName(a); {
	case kind != typeName(b):
	case kind == "str":
		r.scan(asText(a))
		return strings.Compare(asText(a), asText(b))
	case isSequence:
		return slices.CompareFunc(left, r.items(b), func(x, y any) int {
			if r.equalAt(x, y, depth+1) {
				return 0
			}
			return r.compare(x, y, depth+1)
		})
	}
	panic(errorf("ordering is not supported between instances of '%s' and '%s'", typeName(a), typeName(b)))
}

func (r *run) contains(container, wanted any) bool {
	switch container := container.(type) {
	case string, markup:
		r.scan(asText(container))
		return strings.Contains(asText(container), asText(wanted))
	case *dict:
		_, ok := r.element(container, wanted)
		return ok
	case saltFunctions:
		if _, ok := r.element(container, wanted); !ok {
			panic(noFunction(container.module + asText(wanted)))
		}
		return true
	}
	next := r.iterate(container)
	for item, ok := next(); ok; item, ok = next() {
		if r.equal(item, wanted) {
			return true
		}
	}
	return false
}
