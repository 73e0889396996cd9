package jinja

import (
	"slices"

	"brine/internal/py/value"
)

var dictMethods = map[string]builtin{
	"items": def("self", func(c *call) any { return c.pairs(asDict(c.args[0])) }),
	"keys":  def("self", func(c *call) any { return &view{"dict_keys", c.items(c.args[0])} }),
	"values": def("self", func(c *call) any {
		var values []any
		for _, entry := range c.entries(asDict(c.args[0])) {
			values = append(values, entry[1])
		}
		return &view{"dict_values", values}
	}),
	"get": def("self key default?", func(c *call) any {
		if v, ok := c.fetch(asDict(c.args[0]), c.args[1]); ok {
			return v
		}
		return c.or(2, nil)
	}),
	"setdefault": def("self key default?", func(c *call) any {
		if v, ok := c.fetch(asDict(c.args[0]), c.args[1]); ok {
			return v
		}
		c.store(asDict(c.args[0]), c.args[1], c.or(2, nil))
		return c.or(2, nil)
	}),
	"pop": def("self key default?", func(c *call) any {
		d := asDict(c.args[0])
		v, ok := c.fetch(d, c.args[1])
		if _, required := c.args[2].(absent); !ok && required {
			failf("KeyError: %s", c.repr(c.args[1]))
		} else if !ok {
			return c.args[2]
		}
		c.work(length(d))
		c.own(d).Delete(c.key(d, c.args[1]))
		return v
	}),
	"update": def("self *", func(c *call) any {
		c.update(asDict(c.args[0]), c.rest, c.keywords)
		return nil
	}),
	"copy": def("self", func(c *call) any {
		copied := c.update(c.newDict(), c.args, nil)
		copied.ordered = asDict(c.args[0]).ordered
		return copied
	}),
	"clear": def("self", func(c *call) any {
		d := asDict(c.args[0])
		d.entries, d.owned = value.NewMap(), true
		return nil
	}),
}

var tupleMethods = map[string]builtin{
	"index": def("self value", func(c *call) any { return int64(c.indexOf(c.args[0], c.args[1])) }),
	"count": def("self value", func(c *call) any {
		count := int64(0)
		for _, item := range c.items(c.args[0]) {
			if c.equal(item, c.args[1]) {
				count++
			}
		}
		return count
	}),
}

func (r *run) indexOf(sequence, wanted any) int {
	i := slices.IndexFunc(r.items(sequence), func(item any) bool { return r.equal(item, wanted) })
	if i < 0 {
		failf("the value is not in the %s", typeName(sequence))
	}
	return i
}

// changing declares a method that replaces a list's items and returns None.
func changing(params string, change func(c *call, items []any) []any) builtin {
	return def("self "+params, func(c *call) any {
		l := asList(c.args[0])
		before := len(l.items)
		l.items = change(c, l.items)
		c.allocate(max(0, len(l.items)-before) * itemBytes)
		return nil
	})
}

var listMethods = map[string]builtin{
	"append": changing("item", func(c *call, items []any) []any { return append(items, c.args[1]) }),
	"extend": changing("items", func(c *call, items []any) []any { return append(items, c.items(c.args[1])...) }),
	"clear":  changing("", func(*call, []any) []any { return nil }),
	"insert": changing("index item", func(c *call, items []any) []any {
		c.work(len(items))
		return slices.Insert(items, len(sliced(items, nil, c.args[1], nil)), c.args[2])
	}),
	"remove": changing("item", func(c *call, items []any) []any {
		i := c.indexOf(c.args[0], c.args[1])
		return slices.Delete(items, i, i+1)
	}),
	"reverse": changing("", func(c *call, _ []any) []any { return c.reversed(c.args[0]) }),
	"sort":    changing("reverse?", func(c *call, items []any) []any { return c.sorted(items, unchanged, c.flag(1)) }),
	"copy":    def("self", func(c *call) any { return &list{slices.Clone(c.items(c.args[0]))} }),
	"pop": def("self index?", func(c *call) any {
		l, i := asList(c.args[0]), c.intOr(1, -1)
		if i < 0 {
			i += len(l.items)
		}
		if i < 0 || i >= len(l.items) {
			failf("pop index out of range")
		}
		item := l.items[i]
		c.work((len(l.items) - i) / bytesPerStep)
		l.items = slices.Delete(l.items, i, i+1)
		return item
	}),
}
