package output

import (
	"cmp"
	"slices"
	"strings"

	"brine/internal/py/value"
)

type nested struct {
	colors              palette
	keyColor, listColor color
	lines               []string
}

func formatNested(data any, indent int, colors palette, failed bool) string {
	n := nested{colors: colors, keyColor: cyan, listColor: green}
	if failed {
		n.keyColor, n.listColor = red, red
	}
	n.add(data, indent, "")
	return strings.Join(n.lines, "\n")
}

func (n *nested) line(indent int, c color, text, suffix string) {
	n.lines = append(n.lines, strings.Repeat(" ", indent)+n.colors.paint(c, text)+suffix)
}

func (n *nested) add(v any, indent int, prefix string) {
	switch v := v.(type) {
	case string:
		for _, line := range value.SplitLines(v) {
			n.line(indent, green, prefix+line, "")
			prefix = strings.Repeat(" ", len(prefix))
		}
	case []any:
		for _, item := range v {
			n.addItem(item, indent)
		}
	case *value.Map:
		if indent > 0 {
			n.line(indent, n.keyColor, "----------", "")
		}
		for _, key := range sortedKeys(v) {
			n.line(indent, n.keyColor, value.Str(key), ":")
			n.add(v.Get(key), indent+4, "")
		}
	default:
		n.line(indent, lightYellow, prefix+value.Repr(v), "")
	}
}

func (n *nested) addItem(item any, indent int) {
	switch item.(type) {
	case []any, *value.Map:
		n.line(indent, n.listColor, "|_", "")
		n.add(item, indent+2, "")
	default:
		n.add(item, indent, "- ")
	}
}

// sortedKeys orders keys as numbers if all are integers, and otherwise as text.
func sortedKeys(m *value.Map) []any {
	keys := make([]any, 0, m.Len())
	numeric := true
	for key := range m.All() {
		_, isInt := key.(int64)
		numeric = numeric && isInt
		keys = append(keys, key)
	}
	slices.SortStableFunc(keys, func(a, b any) int {
		if numeric {
			return cmp.Compare(a.(int64), b.(int64))
		}
		return cmp.Compare(value.Str(a), value.Str(b))
	})
	return keys
}
