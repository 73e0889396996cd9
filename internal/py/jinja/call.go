package jinja

import (
	"maps"
	"slices"
	"strings"

	"brine/internal/py/value"
)

// library holds the built-in names. A run reaches them through it, because they refer to each other.
type library struct {
	filters, tests, globals map[string]builtin
	// methods is by the name of the type.
	methods map[string]map[string]builtin
}

var standardLibrary = &library{
	filters: joined(textFilters, numberFilters, sequenceFilters, saltFilters, dataFilters),
	tests:   tests,
	globals: globals,
	methods: map[string]map[string]builtin{
		"str": textMethods, "list": joined(listMethods, tupleMethods), "tuple": tupleMethods, "dict": dictMethods,
	},
}

func joined(tables ...map[string]builtin) map[string]builtin {
	all := map[string]builtin{}
	for _, table := range tables {
		maps.Copy(all, table)
	}
	return all
}

// builtin is a filter, test, method or function. The value that it works on is its first parameter.
type builtin struct {
	params   []string
	required int
	variadic bool
	body     func(*call) any
}

// def declares a builtin. In params, "name?" is optional and a final "*" takes any other arguments.
func def(params string, body func(*call) any) builtin {
	b := builtin{body: body}
	params, b.variadic = strings.CutSuffix(params, "*")
	for _, param := range strings.Fields(params) {
		name, optional := strings.CutSuffix(param, "?")
		if b.params = append(b.params, name); !optional {
			b.required++
		}
	}
	return b
}

// call is a builtin's arguments, in the order of its parameters.
type call struct {
	*run
	args     []any
	rest     []any
	keywords *value.Map
}

// absent fills the place of an optional argument that was left out.
type absent struct{}

func (b builtin) invoke(r *run, name string, args []any, kwargs *value.Map) any {
	given := min(len(args), len(b.params))
	c := &call{run: r, args: slices.Repeat([]any{absent{}}, len(b.params)), rest: args[given:]}
	copy(c.args, args)
	for keyword, v := range kwargs.Named() {
		switch i := slices.Index(b.params, keyword); {
		case i >= given:
			c.args[i] = v
		case b.variadic:
			c.keywords = c.keywords.Copy().Set(keyword, v)
			r.work(c.keywords.Len())
		default:
			failf("%s() got an unexpected or repeated keyword argument '%s'", name, keyword)
		}
	}
	if len(c.rest) > 0 && !b.variadic {
		failf("%s() got too many arguments", name)
	}
	for i, arg := range c.args {
		if _, missing := arg.(absent); missing && i < b.required {
			failf("%s() is missing the argument '%s'", name, b.params[i])
		} else if text, ok := textOf(arg); ok {
			r.scan(text)
		}
	}
	return b.body(c)
}

func (b builtin) named(name string) function {
	return func(r *run, args []any, kwargs *value.Map) any { return b.invoke(r, name, args, kwargs) }
}

func (c *call) or(i int, fallback any) any {
	if _, missing := c.args[i].(absent); missing {
		return fallback
	}
	return c.args[i]
}

func (c *call) text(i int) string { return asText(c.args[i]) }

func (c *call) flag(i int) bool { return truth(c.or(i, false)) }

func (c *call) intOr(i, fallback int) int { return asInt(c.or(i, int64(fallback))) }

// all returns every positional argument.
func (c *call) all() []any { return slices.Concat(c.args, c.rest) }

func sizeOf(v any) int {
	switch v := v.(type) {
	case string, markup:
		return len(asText(v))
	case *list, tuple, *view:
		return length(v) * itemBytes
	}
	return 0
}

// made charges for a value that has just been made.
func (r *run) made(v any) any {
	r.allocate(sizeOf(v))
	return v
}

func (r *run) call(callee any, args []any, kwargs *value.Map) any {
	before := r.enter()
	var result any
	if l, ok := callee.(*loop); ok {
		result = l.recurse(args, kwargs)
	} else {
		result = as(callee, "something callable", is[function])(r, args, kwargs)
	}
	r.leave(before)
	return result
}

func (r *run) filter(name string, args []any, kwargs *value.Map) any {
	b, ok := r.library.filters[name]
	if !ok {
		failf("no filter named '%s' is supported", name)
	}
	result := b.invoke(r, name, args, kwargs)
	if passesOn[name] {
		return result
	}
	return r.made(result)
}

// passesOn lists the filters and methods whose result exists already, and so costs no memory.
var passesOn = map[string]bool{"default": true, "d": true, "traverse": true, "get": true, "setdefault": true}

func (r *run) test(name string, args []any, kwargs *value.Map) bool {
	b, ok := r.library.tests[name]
	if !ok {
		failf("no test named '%s' is supported", name)
	}
	if functions, ok := args[0].(saltFunctions); ok && functions.module != "" {
		failf("a whole module cannot be tested; write 'module.function' in salt")
	}
	return truth(b.invoke(r, name, args, kwargs))
}

// otherAttributes are Python's that are not supported. Calling them undefined would send a template down the wrong branch.
var otherAttributes = map[string][]string{
	"str": {
		"casefold", "encode", "expandtabs", "format_map", "isascii", "isidentifier", "isprintable", "istitle",
		"maketrans", "swapcase", "translate",
	},
	"dict":  {"fromkeys", "popitem"},
	"int":   {"bit_length", "bit_count", "to_bytes", "real", "imag", "numerator", "denominator"},
	"float": {"is_integer", "hex", "real", "imag"},
	"range": {"start", "stop", "step", "index", "count"},
}

func (r *run) method(owner any, name string) (any, bool) {
	kind := typeName(owner)
	b, ok := r.library.methods[kind][name]
	if functions, isSalt := owner.(saltFunctions); isSalt && functions.module == "" && name == "get" {
		b, ok = saltGet, true
	}
	if _, isMarkup := owner.(markup); slices.Contains(otherAttributes[kind], name) || isMarkup && (name == "format" || name == "join") {
		failf("%s.%s is not supported", kind, name)
	}
	if !ok {
		return nil, false
	}
	return function(func(r *run, args []any, kwargs *value.Map) any {
		result := b.invoke(r, name, append([]any{owner}, args...), kwargs)
		if passesOn[name] {
			return result
		}
		return r.made(result)
	}), true
}

var saltGet = def("salt name default?", func(c *call) any {
	if f, ok := c.saltFunction(c.text(1)); ok {
		return f
	}
	return c.or(2, nil)
})
