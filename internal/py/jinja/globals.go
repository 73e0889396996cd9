package jinja

import (
	"math/big"
	"slices"
	"strings"
	"unicode"

	"brine/internal/py/pyre"
)

// maxRange is the limit of Jinja's sandbox.
const maxRange = 100_000

var globals = map[string]builtin{
	"range":     def("start stop? step?", rangeOf),
	"dict":      def("*", func(c *call) any { return c.update(c.newDict(), c.rest, c.keywords) }),
	"namespace": def("*", func(c *call) any { return &namespace{c.update(c.newDict(), c.rest, c.keywords)} }),
	"odict": def("*", func(c *call) any {
		d := c.update(c.newDict(), c.rest, c.keywords)
		d.ordered = true
		return d
	}),
	"raise": def("msg", func(c *call) any { panic(errorf("%s", c.str(c.args[0]))) }),
	"joiner": def("sep?", func(c *call) any {
		c.allocate(4 * containerBytes)
		var next any = ""
		return def("", func(*call) any {
			current := next
			next = c.or(0, ", ")
			return current
		}).named("joiner")
	}),
}

func rangeOf(c *call) any {
	start, stop, step := 0, c.intOr(0, 0), c.intOr(2, 1)
	if c.or(1, nil) != nil {
		start, stop = stop, c.intOr(1, 0)
	}
	if step == 0 {
		failf("range() arg 3 must not be zero")
	}
	span := new(big.Int).Sub(big.NewInt(int64(stop)), big.NewInt(int64(start)))
	count := 0
	if (span.Sign() > 0) == (step > 0) && span.Sign() != 0 {
		span.Sub(span.Abs(span), big.NewInt(1)).Quo(span, new(big.Int).Abs(big.NewInt(int64(step))))
		if span.Cmp(big.NewInt(maxRange)) >= 0 {
			failf("Range too big. The sandbox blocks ranges larger than MAX_RANGE (%d).", maxRange)
		}
		count = int(span.Int64()) + 1
	}
	items := make([]any, count)
	for i := range items {
		items[i] = int64(start + i*step)
	}
	return c.made(&view{"range", items})
}

func isType(names ...string) builtin {
	return def("value", func(c *call) any { return slices.Contains(names, typeName(c.args[0])) })
}

func isConstant(v any) builtin {
	return def("value", func(c *call) any { return typeName(c.args[0]) == typeName(v) && c.args[0] == v })
}

func relation(operator string) builtin {
	return def("value other", func(c *call) any { return c.relate(operator, c.args[0], c.args[1]) })
}

func leaves(c *call, divisor any, remainder int64) any {
	return c.equal(c.operate("%", c.args[0], divisor), remainder)
}

func allCased(text string, wanted, other func(rune) bool) bool {
	return strings.ContainsFunc(text, wanted) && !strings.ContainsFunc(text, other) && !strings.ContainsFunc(text, unicode.IsTitle)
}

var tests = map[string]builtin{
	"defined":   def("value", func(c *call) any { return !isUndefined(c.args[0]) }),
	"undefined": isType("Undefined"),
	"none":      isConstant(nil), "true": isConstant(true), "false": isConstant(false),
	"boolean": isType("bool"), "integer": isType("int"), "float": isType("float"), "number": isType("bool", "int", "float"),
	"string": isType("str"), "mapping": isType("dict"), "list": isType("list"), "callable": isType("function", "Undefined"),
	"sequence": isType("str", "list", "tuple", "dict", "range"),
	"iterable": def("value", func(c *call) any {
		switch defined(c.args[0]).(type) {
		case string, markup, *list, tuple, *group, *dict, *view, *generator, *loop, *undefined:
			return true
		}
		return false
	}),
	"odd":         def("value", func(c *call) any { return leaves(c, int64(2), 1) }),
	"even":        def("value", func(c *call) any { return leaves(c, int64(2), 0) }),
	"divisibleby": def("value num", func(c *call) any { return leaves(c, c.args[1], 0) }),
	"lower":       def("value", func(c *call) any { return allCased(c.str(c.args[0]), unicode.IsLower, unicode.IsUpper) }),
	"upper":       def("value", func(c *call) any { return allCased(c.str(c.args[0]), unicode.IsUpper, unicode.IsLower) }),
	"sameas":      def("value other", sameAs),
	"match": def("txt rgx ignorecase? multiline?", func(c *call) any {
		return len(c.find(c.pattern(1, 2, pyre.Anchored), c.text(0), 1)) > 0
	}),
	"in": relation("in"), "==": relation("=="), "eq": relation("=="), "equalto": relation("=="),
	"!=": relation("!="), "ne": relation("!="), "<=": relation("<="), "le": relation("<="), ">=": relation(">="), "ge": relation(">="),
	"<": relation("<"), "lt": relation("<"), "lessthan": relation("<"), ">": relation(">"), "gt": relation(">"), "greaterthan": relation(">"),
}

func sameAs(c *call) any {
	if typeName(c.args[0]) != typeName(c.args[1]) {
		return false
	}
	switch c.args[0].(type) {
	case nil, bool, *list, *dict:
		return c.args[0] == c.args[1]
	}
	panic(errorf("'sameas' on a %s depends on Python's memory; use ==", typeName(c.args[0])))
}
