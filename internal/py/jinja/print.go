package jinja

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf16"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
)

// str is Python's str.
func (r *run) str(v any) string {
	switch v := defined(v).(type) {
	case string:
		return v
	case markup:
		return string(v)
	case *module:
		return v.text
	case *undefined:
		return ""
	}
	return r.repr(v)
}

func (r *run) repr(v any) string {
	p := printer{run: r}
	p.write(v, 0)
	return p.text.String()
}

// display is what {{ }} prints. Salt quotes the multi-line values of a dict so that YAML reads them back.
func (r *run) display(v any) string {
	switch v.(type) {
	case *list, tuple, *dict:
		p := printer{run: r, forYAML: true}
		p.write(v, 0)
		return p.text.String()
	}
	return r.str(v)
}

type printer struct {
	*run
	text    strings.Builder
	forYAML bool
}

func (p *printer) put(text string) { p.append(&p.text, text) }

func (p *printer) write(v any, depth int) {
	p.descend(depth)
	switch v := v.(type) {
	case nil, bool, int64, uint64, float64, string, value.Ext:
		p.reserve(sizeOf(v), len(`\x00`))
		p.put(value.Repr(v))
	case markup:
		p.put("Markup(" + value.Repr(string(v)) + ")")
	case *dict:
		p.dict(v, depth)
	default:
		items := as(v, "something printable (try |list)", sequenceOf)
		opening, closing := "[", "]"
		if typeName(v) == "tuple" {
			if opening, closing = "(", ")"; len(items) == 1 {
				closing = ",)"
			}
		}
		p.put(opening)
		for i, item := range items {
			p.separate(i)
			p.write(item, depth+1)
		}
		p.put(closing)
	}
}

func (p *printer) separate(i int) {
	if i > 0 {
		p.put(", ")
	}
}

func (p *printer) dict(d *dict, depth int) {
	if d.ordered && !p.forYAML {
		failf("an odict as text differs between versions of Python; use |json")
	}
	p.put("{")
	for i, entry := range p.entries(d) {
		p.separate(i)
		p.write(entry[0], depth+1)
		p.put(": ")
		if text, ok := entry[1].(string); ok && p.forYAML && strings.ContainsAny(text, "\n\r\t") {
			p.reserve(len(text), len(`\x00`))
			p.put(saltyaml.QuoteUnicode(text))
		} else {
			p.write(entry[1], depth+1)
		}
	}
	p.put("}")
}

// jsonWriter writes as Python's json.dumps does.
type jsonWriter struct {
	printer
	sortKeys, ascii bool
	// indent is nil for one line, a number of spaces, or text.
	indent       any
	comma, colon string
}

func (r *run) newJSONWriter(indent any, sortKeys bool) *jsonWriter {
	w := &jsonWriter{printer: printer{run: r}, sortKeys: sortKeys, indent: indent, comma: ", ", colon: ": "}
	if indent != nil {
		w.comma = ","
	}
	if isNumber(indent) {
		w.indent = r.repeat(" ", asInt(indent))
	}
	return w
}

func (w *jsonWriter) dumps(v any) string {
	w.value(v, 0)
	return w.text.String()
}

func (w *jsonWriter) value(v any, depth int) {
	w.descend(depth)
	switch v := v.(type) {
	case string, markup:
		w.quote(asText(v))
	case *dict:
		entries := w.entries(v)
		if w.sortKeys {
			slices.SortStableFunc(entries, func(a, b tuple) int { return w.compare(a[0], b[0], 0) })
		}
		w.collection("{", "}", len(entries), depth, func(i int) {
			key, isText := textOf(entries[i][0])
			if !isText {
				key = jsonScalar(entries[i][0])
			}
			w.quote(key)
			w.put(w.colon)
			w.value(entries[i][1], depth+1)
		})
	default:
		if items, ok := sequenceOf(v); ok {
			w.collection("[", "]", len(items), depth, func(i int) { w.value(items[i], depth+1) })
		} else {
			w.put(jsonScalar(v))
		}
	}
}

func jsonScalar(v any) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case bool, int64, uint64:
		return fmt.Sprint(v)
	case float64:
		if math.IsNaN(v) {
			return "NaN"
		}
		return strings.Replace(value.Repr(v), "inf", "Infinity", 1)
	}
	panic(wrongType(v, "something JSON serializable (try |list)"))
}

func (w *jsonWriter) collection(opening, closing string, size, depth int, member func(int)) {
	w.put(opening)
	for i := range size {
		if i > 0 {
			w.put(w.comma)
		}
		w.newLine(depth + 1)
		member(i)
	}
	if size > 0 {
		w.newLine(depth)
	}
	w.put(closing)
}

func (w *jsonWriter) newLine(depth int) {
	if w.indent != nil {
		w.put("\n" + asText(w.repeat(w.indent, depth)))
	}
}

func (w *jsonWriter) quote(text string) {
	const special, letters = "\"\\\n\r\t\b\f", `"\nrtbf`
	w.put(`"`)
	for _, char := range text {
		switch i := strings.IndexRune(special, char); {
		case i >= 0:
			w.put(`\` + letters[i:i+1])
		case char < ' ' || w.ascii && char > '~':
			for _, unit := range utf16.AppendRune(nil, char) {
				w.put(fmt.Sprintf(`\u%04x`, unit))
			}
		default:
			w.put(string(char))
		}
	}
	w.put(`"`)
}
