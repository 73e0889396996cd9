package saltyaml

import (
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"

	"brine/internal/py/value"
)

// maxExpandedBytes bounds the text of all scalars, with aliases expanded.
const maxExpandedBytes = 4 * MaxBytes

// builder turns a node tree into values, counting what aliases expand to.
type builder struct {
	values, bytes int
	anchors       map[string]*yaml.Node
}

type pair struct{ key, value *yaml.Node }

func faultAt(node *yaml.Node, format string, args ...any) *Error {
	return &Error{Line: node.Line, Cause: fmt.Sprintf(format, args...)}
}

// enter accounts for one node and returns it, or what it is an alias of.
func (b *builder) enter(node *yaml.Node, depth int) (*yaml.Node, *Error) {
	if depth > value.MaxDepth {
		return nil, faultAt(node, "nested deeper than %d, or an alias refers to itself", value.MaxDepth)
	}
	target := resolve(node)
	b.values++
	b.bytes += len(target.Value)
	if b.values > MaxValues || b.bytes > maxExpandedBytes {
		return nil, faultAt(node, "more than %d values or %d MiB once aliases are expanded", MaxValues, maxExpandedBytes>>20)
	}
	if target.Anchor == "" {
		return target, nil
	}
	if first, seen := b.anchors[target.Anchor]; seen && first != target {
		return nil, faultAt(node, "found duplicate anchor '%s', also on line %d; rename one", target.Anchor, first.Line)
	}
	if b.anchors == nil {
		b.anchors = map[string]*yaml.Node{}
	}
	b.anchors[target.Anchor] = target
	return target, nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (b *builder) build(node *yaml.Node, depth int) (any, *Error) {
	node, fault := b.enter(node, depth)
	if fault != nil {
		return nil, fault
	}
	switch {
	case node.Kind == yaml.ScalarNode:
		return scalar(node)
	case node.Kind == yaml.MappingNode && (node.Tag == "!!map" || node.Tag == "!!omap"):
		return b.mapping(node, depth)
	case node.Kind == yaml.SequenceNode && node.Tag == "!!seq":
		list := make([]any, len(node.Content))
		for i, child := range node.Content {
			if list[i], fault = b.build(child, depth+1); fault != nil {
				return nil, fault
			}
		}
		return list, nil
	}
	return nil, faultAt(node, "the tag %s is not supported", node.Tag)
}

func (b *builder) mapping(node *yaml.Node, depth int) (any, *Error) {
	pairs, fault := b.flatten(node, depth)
	if fault != nil {
		return nil, fault
	}
	m := value.NewMapSized(len(pairs))
	for _, entry := range pairs {
		key, fault := b.key(entry.key, depth+1)
		if fault != nil {
			return nil, fault
		}
		if holdsEqualKey(m, key) {
			return nil, faultAt(entry.key, "found conflicting ID '%s'; remove or rename one of the two", value.Str(key))
		}
		item, fault := b.build(entry.value, depth+1)
		if fault != nil {
			return nil, fault
		}
		m.Set(key, item)
	}
	return m, nil
}

func (b *builder) key(node *yaml.Node, depth int) (any, *Error) {
	if resolve(node).Kind != yaml.ScalarNode {
		return nil, faultAt(node, "found unacceptable key: a list or mapping; is a {{ }} left unrendered or unquoted?")
	}
	if node.Value == "=" && node.Style == 0 {
		return node.Value, nil
	}
	return b.build(node, depth)
}

// holdsEqualKey follows Python, for which True, 1 and 1.0 are one key.
func holdsEqualKey(m *value.Map, key any) bool {
	switch key {
	case true, int64(1), 1.0:
		return m.Has(true) || m.Has(1) || m.Has(1.0)
	case false, int64(0), 0.0:
		return m.Has(false) || m.Has(0) || m.Has(0.0)
	}
	switch number := key.(type) {
	case int64:
		return m.Has(key) || int64(float64(number)) == number && m.Has(float64(number))
	case float64:
		return m.Has(key) || float64(int64(number)) == number && m.Has(int64(number))
	}
	return m.Has(key)
}

// flatten lists a mapping's entries with each "<<" replaced. As in Salt, merged
// entries come first, and two merged mappings that share a key conflict.
func (b *builder) flatten(node *yaml.Node, depth int) ([]pair, *Error) {
	own := make([]pair, 0, len(node.Content)/2)
	var merged []pair
	for i := 0; i+1 < len(node.Content); i += 2 {
		entry := pair{node.Content[i], node.Content[i+1]}
		if entry.key.Tag != "!!merge" {
			own = append(own, entry)
			continue
		}
		more, fault := b.mergeSources(entry.value, depth+1)
		if fault != nil {
			return nil, fault
		}
		merged = append(merged, more...)
	}
	if len(merged) == 0 {
		return own, nil
	}
	overridden := make(map[string]bool, len(own))
	for _, entry := range own {
		overridden[resolve(entry.key).Value] = true
	}
	merged = slices.DeleteFunc(merged, func(entry pair) bool { return overridden[resolve(entry.key).Value] })
	return append(merged, own...), nil
}

func (b *builder) mergeSources(node *yaml.Node, depth int) ([]pair, *Error) {
	sources := []*yaml.Node{node}
	if list := resolve(node); list.Kind == yaml.SequenceNode {
		sources = list.Content
	}
	var merged []pair
	for _, source := range slices.Backward(sources) {
		mapping, fault := b.enter(source, depth)
		if fault != nil {
			return nil, fault
		}
		if mapping.Kind != yaml.MappingNode {
			return nil, faultAt(source, "expected a mapping or list of mappings for merging")
		}
		pairs, fault := b.flatten(mapping, depth)
		if fault != nil {
			return nil, fault
		}
		b.values += len(pairs)
		merged = append(merged, pairs...)
	}
	return merged, nil
}
