package jinja

import (
	"slices"

	"brine/internal/py/saltyaml"
)

// dataFilters are those of Salt's that work on lists and dicts. Its unique, min and max replace Jinja's.
var dataFilters = map[string]builtin{
	"traverse": def("data key default? delimiter?", traverse),
	"sequence": def("data", func(c *call) any { return asSequence(c.args[0]) }),
	"is_list":  isType("list"),
	"min":      extreme("<"), "max": extreme(">"),
	"unique":     def("values", func(c *call) any { return c.unique(c.unordered(c.args[0])) }),
	"union":      def("lst1 lst2", func(c *call) any { return c.unique(c.unordered(c.operate("+", c.args[0], c.args[1]))) }),
	"intersect":  def("lst1 lst2", func(c *call) any { return c.unique(c.sieve(c.args[0], c.args[1], true)) }),
	"difference": def("lst1 lst2", func(c *call) any { return c.unique(c.sieve(c.args[0], c.args[1], false)) }),
	"symmetric_difference": def("lst1 lst2", func(c *call) any {
		return c.unique(append(c.sieve(asList(c.args[0]), c.args[1], false), c.sieve(asList(c.args[1]), c.args[0], false)...))
	}),
	"avg": def("lst", func(c *call) any {
		return arithmetic("/", c.filter("sum", []any{asList(c.args[0])}, nil), int64(length(c.args[0])))
	}),
	"sorted_ignorecase": def("to_sort", func(c *call) any {
		return &list{c.sorted(c.items(c.args[0]), func(item any) any { return c.made(lower(asText(item))) }, false)}
	}),
	"flatten": def("data levels? preserve_nulls?", func(c *call) any {
		levels := -1
		if c.or(1, nil) != nil {
			levels = max(0, c.intOr(1, 0))
		}
		return &list{c.flatten(nil, c.args[0], levels, 0)}
	}),
	"exactly_one_true": def("iterable", func(c *call) any {
		return len(slices.DeleteFunc(slices.Clone(c.items(c.args[0])), func(item any) bool { return !truth(item) })) == 1
	}),
	"zip":                   def("first *", zip),
	"method_call":           def("obj f_name *", func(c *call) any { return c.call(c.filter("attr", c.args, nil), c.rest, c.keywords) }),
	"set_dict_key_value":    nested(nil, func(_ *call, _, given any) any { return given }),
	"update_dict_key_value": nested(func(r *run) any { return r.newDict() }, viaMethod("update")),
	"append_dict_key_value": nested(func(*run) any { return new(list) }, viaMethod("append")),
	"extend_dict_key_value": nested(func(*run) any { return new(list) }, viaMethod("extend")),
}

func traverse(c *call) any {
	steps := c.args[1]
	if path, ok := textOf(steps); ok {
		steps = textList(c.split(path, c.or(3, ":"), -1))
	}
	v := c.args[0]
	for _, step := range c.items(asSequence(steps)) {
		var ok bool
		if v, ok = c.step(defined(v), step); !ok {
			return c.or(2, nil)
		}
	}
	return v
}

// step is one step of Salt's "a:b:0": in a list, a key of one of its dicts comes before an index.
func (r *run) step(owner, key any) (any, bool) {
	text, isText := textOf(key)
	l, isList := owner.(*list)
	if !isList {
		v, ok := r.element(owner, key)
		if d, isDict := owner.(*dict); !ok && isDict && isText {
			r.work(callSteps/10 + len(text))
			if typed := saltyaml.Yamlify(text); typed == nil || isNumber(typed) {
				return r.fetch(d, typed)
			}
		}
		return v, ok
	}
	if n, ok := parseInt(text, 10); ok {
		key = n
	}
	for _, item := range r.items(l) {
		if d, isDict := item.(*dict); isDict {
			if v, ok := r.fetch(d, key); ok {
				return v, true
			}
		}
	}
	return r.element(l, key)
}

func extreme(operator string) builtin {
	return def("obj", func(c *call) any {
		items := c.items(c.args[0])
		if len(items) == 0 {
			failf("min() or max() of an empty sequence")
		}
		best := items[0]
		for _, item := range items[1:] {
			if c.relate(operator, item, best) {
				best = item
			}
		}
		return best
	})
}

// unordered refuses what Salt would turn into a Python set, whose order changes from run to run.
func (r *run) unordered(v any) []any {
	if kind := typeName(defined(v)); !slices.Contains([]string{"list", "dict", "dict_keys", "dict_items"}, kind) {
		failf("on a %s this filter gives a set in no fixed order; put |list before it", kind)
	}
	return r.items(v)
}

func (r *run) unique(items []any) *list {
	kept, seen := new(list), r.newDict()
	for _, item := range items {
		if typeName(item) == "str" || isNumber(item) {
			if _, repeated := r.fetch(seen, item); repeated {
				continue
			}
			r.store(seen, thaw(r.freeze(item, 0)), nil)
		} else if r.contains(kept, item) {
			continue
		}
		kept.items = append(kept.items, item)
	}
	return kept
}

func (r *run) sieve(source, other any, wanted bool) []any {
	if typeName(other) != "list" {
		r.unordered(source)
	}
	return slices.DeleteFunc(slices.Clone(r.items(source)), func(item any) bool { return r.contains(other, item) != wanted })
}

func (c *call) flatten(flat []any, v any, levels, depth int) []any {
	c.descend(depth)
	for _, item := range c.items(v) {
		text, _ := textOf(item)
		switch {
		case !c.flag(2) && (item == nil || text == "None" || text == "null"):
		case levels != 0 && typeName(item) != "str" && c.test("iterable", []any{item}, nil):
			flat = c.flatten(flat, item, levels-1, depth+1)
		default:
			c.allocate(itemBytes)
			flat = append(flat, item)
		}
	}
	return flat
}

func zip(c *call) any {
	if c.keywords != nil {
		failf("zip() takes no keyword arguments")
	}
	var sources []iterator
	for _, source := range c.all() {
		sources = append(sources, c.iterate(source))
	}
	c.allocate(len(sources) * containerBytes)
	return &generator{func() (any, bool) {
		row := make(tuple, len(sources))
		for i, next := range sources {
			var ok bool
			if row[i], ok = next(); !ok {
				return nil, false
			}
		}
		return c.made(row), true
	}}
}

func viaMethod(name string) func(c *call, held, given any) any {
	return func(c *call, held, given any) any {
		c.call(c.attribute(held, name), []any{given}, nil)
		return held
	}
}

// nested declares a filter that changes the value at "a:b:c" in place, making any dicts on the way.
func nested(empty func(*run) any, change func(c *call, held, given any) any) builtin {
	return def("in_dict keys value delimiter?", func(c *call) any {
		d, keys := asDict(c.args[0]), c.split(c.text(1), c.or(3, ":"), -1)
		last := keys[len(keys)-1]
		for _, key := range keys[:len(keys)-1] {
			child, _ := c.fetch(d, key)
			if typeName(child) != "dict" {
				child = c.newDict()
				c.store(d, key, child)
			}
			d = asDict(child)
		}
		held, _ := c.fetch(d, last)
		if held == nil && empty != nil {
			held = empty(c.run)
		}
		c.store(d, last, change(c, held, c.args[2]))
		return c.args[0]
	})
}
