package output

import (
	"strings"

	"brine/internal/py/value"
)

const maxIndent = 64

// jsonWriter spaces JSON as Python's json module does.
type jsonWriter struct {
	strings.Builder
	indent int
}

func formatJSON(data any, indent *int) string {
	w := jsonWriter{indent: 4}
	if indent != nil {
		w.indent = *indent
	}
	w.add(data, 0)
	return w.String()
}

func (w *jsonWriter) add(v any, depth int) {
	switch v := v.(type) {
	case []any:
		w.WriteByte('[')
		for i, item := range v {
			w.separate(i, depth+1)
			w.add(item, depth+1)
		}
		w.end(']', len(v), depth)
	case *value.Map:
		w.WriteByte('{')
		i := 0
		for key, item := range v.All() {
			w.separate(i, depth+1)
			if _, isText := key.(string); !isText {
				key = scalarJSON(key)
			}
			w.WriteString(scalarJSON(key) + ": ")
			w.add(item, depth+1)
			i++
		}
		w.end('}', v.Len(), depth)
	default:
		w.WriteString(scalarJSON(v))
	}
}

func (w *jsonWriter) separate(position, depth int) {
	if position > 0 {
		w.WriteByte(',')
	}
	if w.indent >= 0 {
		w.WriteString("\n" + strings.Repeat(" ", depth*w.indent))
	} else if position > 0 {
		w.WriteByte(' ')
	}
}

func (w *jsonWriter) end(bracket byte, items, depth int) {
	if items > 0 {
		w.separate(0, depth)
	}
	w.WriteByte(bracket)
}

// scalarJSON falls back on the repr of what JSON cannot hold, as Salt does.
func scalarJSON(v any) string {
	text, err := value.ToJSON(v)
	if err != nil {
		return scalarJSON(value.Repr(v))
	}
	return string(text)
}
