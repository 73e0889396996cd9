package jinja

import (
	"slices"
)

var lengthFilter = def("obj", func(c *call) any { return int64(length(c.args[0])) })

var sequenceFilters = map[string]builtin{
	"length": lengthFilter, "count": lengthFilter,
	"select": selecting(true, false), "reject": selecting(false, false),
	"selectattr": selecting(true, true), "rejectattr": selecting(false, true),
	"map":      def("value *", mapFilter),
	"groupby":  def("value attribute default? case_sensitive?", groupBy),
	"dictsort": def("value case_sensitive? by? reverse?", dictSort),
	"sort":     def("value reverse? case_sensitive? attribute?", sortFilter),
	"batch":    def("value linecount fill_with?", batch),
	"list":     def("value", func(c *call) any { return &list{slices.Clone(c.items(c.args[0]))} }),
	"first": def("seq", func(c *call) any {
		if item, ok := c.iterate(c.args[0])(); ok {
			return item
		}
		return &undefined{hint: "No first item, sequence was empty."}
	}),
	"last": def("seq", func(c *call) any {
		if n := length(c.args[0]); n > 0 {
			return c.items(c.args[0])[n-1]
		}
		return &undefined{hint: "No last item, sequence was empty."}
	}),
	"reverse": def("value", func(c *call) any {
		switch v := c.args[0].(type) {
		case string, markup:
			return sameText(v, backwards(c.text(0)))
		case *generator:
			return &list{c.reversed(v)}
		}
		return c.generate(c.reversed(c.args[0]))
	}),
	"items": def("value", func(c *call) any {
		if isUndefined(c.args[0]) {
			return c.generate(nil)
		}
		return c.generate(c.pairs(asDict(c.args[0])).items)
	}),
	"join": def("value d? attribute?", func(c *call) any {
		pick := c.picker(c.or(2, nil), nil)
		return c.join(c.items(c.args[0]), c.str(c.or(1, "")), func(item any) string { return c.str(pick(item)) })
	}),
	"sum": def("iterable attribute? start?", func(c *call) any {
		pick, total := c.picker(c.or(1, nil), nil), c.or(2, int64(0))
		for _, item := range c.items(c.args[0]) {
			total = c.operate("+", total, pick(item))
		}
		return total
	}),
	"attr": def("obj name", func(c *call) any {
		if v, ok := c.member(c.args[0], c.text(1)); ok {
			return v
		}
		return c.missing(c.args[0], c.args[1])
	}),
}

func unchanged(v any) any { return v }

func (r *run) generate(items []any) *generator {
	r.allocate(containerBytes + len(items)*itemBytes)
	return &generator{r.iterate(&list{items})}
}

func (r *run) reversed(v any) []any {
	items := slices.Clone(r.items(v))
	slices.Reverse(items)
	return items
}

// picker follows a dotted attribute, as filters take it. A nil attribute picks the item itself.
func (r *run) picker(attribute, fallback any) func(any) any {
	var steps []any
	if path, ok := textOf(attribute); ok {
		for _, step := range r.split(path, ".", -1) {
			steps = append(steps, indexOrName(step))
		}
	} else if attribute != nil {
		steps = []any{attribute}
	}
	return func(item any) any {
		for _, step := range steps {
			if item = r.item(item, step); fallback != nil && isUndefined(item) {
				item = fallback
			}
		}
		return item
	}
}

func (r *run) foldCase(pick func(any) any, caseSensitive bool) func(any) any {
	return func(item any) any {
		key := pick(item)
		if text, ok := textOf(key); ok && !caseSensitive {
			return r.made(lower(text))
		}
		return key
	}
}

func (r *run) sorted(items []any, key func(any) any, reverse bool) []any {
	r.reserve(len(items), 2*itemBytes)
	keyed := make([][2]any, len(items))
	for i, item := range items {
		keyed[i] = [2]any{key(item), item}
	}
	slices.SortStableFunc(keyed, func(a, b [2]any) int {
		if reverse {
			a, b = b, a
		}
		return r.compare(a[0], b[0], 0)
	})
	ordered := make([]any, len(items))
	for i := range keyed {
		ordered[i] = keyed[i][1]
	}
	return ordered
}

func sortFilter(c *call) any {
	attributes := []any{c.or(3, nil)}
	if names, ok := textOf(attributes[0]); ok {
		attributes = textList(c.split(names, ",", -1)).items
	}
	var picks []func(any) any
	for _, attribute := range attributes {
		picks = append(picks, c.foldCase(c.picker(attribute, nil), c.flag(2)))
	}
	return &list{c.sorted(c.items(c.args[0]), func(item any) any {
		var key tuple
		for _, pick := range picks {
			key = append(key, pick(item))
		}
		return c.made(key)
	}, c.intOr(1, 0) != 0)}
}

func dictSort(c *call) any {
	by := slices.Index([]string{"key", "value"}, asText(c.or(2, "key")))
	if by < 0 {
		failf(`You can only sort by either "key" or "value"`)
	}
	return &list{c.sorted(c.pairs(asDict(c.args[0])).items, c.foldCase(c.picker(int64(by), nil), c.flag(1)), c.intOr(3, 0) != 0)}
}

func groupBy(c *call) any {
	pick := c.picker(c.args[1], c.or(2, nil))
	key, groups := c.foldCase(pick, c.flag(3)), new(list)
	var members *list
	for _, item := range c.sorted(c.items(c.args[0]), key, false) {
		if members == nil || !c.equal(key(members.items[0]), key(item)) {
			members = new(list)
			groups.items = append(groups.items, &group{pick(item), members})
		}
		c.allocate(containerBytes)
		members.items = append(members.items, item)
	}
	return groups
}

func batch(c *call) any {
	size := c.intOr(1, 0)
	if size < 1 {
		failf("a batch needs a size of 1 or more")
	}
	var rows []any
	for chunk := range slices.Chunk(c.items(c.args[0]), size) {
		row := &list{slices.Clone(chunk)}
		if c.or(2, nil) != nil {
			row.items = append(row.items, c.items(c.repeat(tuple{c.args[2]}, size-len(chunk)))...)
		}
		rows = append(rows, c.made(row))
	}
	return c.generate(rows)
}

// lazily passes a filter's items through step only as they are asked for, since a loop's body may change the outcome.
func (c *call) lazily(step func(any) (any, bool)) *generator {
	c.allocate(2 * containerBytes)
	next := c.iterate(tuple{})
	if truth(c.args[0]) {
		next = c.iterate(c.args[0])
	}
	return &generator{func() (any, bool) {
		for item, ok := next(); ok; item, ok = next() {
			c.work(len(c.rest))
			if result, kept := step(item); kept {
				return result, true
			}
		}
		return nil, false
	}}
}

func mapFilter(c *call) any {
	if len(c.rest) > 0 {
		return c.lazily(func(item any) (any, bool) {
			return c.filter(asText(c.rest[0]), append([]any{item}, c.rest[1:]...), c.keywords), true
		})
	}
	return def("attribute default?", func(options *call) any {
		pick := c.picker(options.args[0], options.or(1, nil))
		return c.lazily(func(item any) (any, bool) { return pick(item), true })
	}).invoke(c.run, "map", nil, c.keywords)
}

func selecting(wanted, byAttribute bool) builtin {
	params := "value *"
	if byAttribute {
		params = "value attribute *"
	}
	return def(params, func(c *call) any {
		pick := unchanged
		if byAttribute {
			pick = c.picker(c.args[1], nil)
		}
		return c.lazily(func(item any) (any, bool) {
			if len(c.rest) == 0 {
				return item, truth(pick(item)) == wanted
			}
			return item, c.test(asText(c.rest[0]), append([]any{pick(item)}, c.rest[1:]...), c.keywords) == wanted
		})
	})
}
