package saltyaml

import (
	"cmp"
	"encoding/base64"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"brine/internal/py/value"
)

// Flow says which collections are written in brackets.
type Flow int

// The values of PyYAML's default_flow_style: False, None and True.
const (
	FlowNever Flow = iota
	FlowInnermost
	FlowAlways
)

// Style is the layout of a dump. Its zero value is block style, keys in their order, folded at 80 columns.
type Style struct {
	Flow     Flow
	SortKeys bool
	// Width is the column past which lines fold; a negative one never folds.
	Width int
}

const (
	defaultWidth = 80
	indentStep   = 2
	maxSimpleKey = 128
)

// Dump writes v in block style, with its keys in their order.
func Dump(v any) string { return Style{}.Dump(v) }

// Dump writes v as one document, laid out as Salt's dumper does: templates
// paste the result into files, and yaml.v3 can neither fold nor indent that way.
func (s Style) Dump(v any) string {
	e := emitter{Style: s, indent: -1, afterSpace: true, atIndent: true}
	if e.Width = cmp.Or(s.Width, defaultWidth); e.Width < 0 {
		e.Width = math.MaxInt
	}
	e.node(v, false)
	return e.out.String() + "\n"
}

type emitter struct {
	Style
	out                       strings.Builder
	column, indent, flowDepth int
	afterSpace, atIndent      bool
}

func (e *emitter) write(text string) {
	e.out.WriteString(text)
	e.column += utf8.RuneCountInString(text)
	e.afterSpace, e.atIndent = false, false
}

// word writes text, with a space before it unless there is one.
func (e *emitter) word(text string) {
	if !e.afterSpace {
		e.write(" ")
	}
	e.write(text)
}

// marker writes "-", "?" or ":" at the indentation, where a collection may start on the same line.
func (e *emitter) marker(text string) {
	e.newLine()
	e.word(text)
	e.atIndent = true
}

func (e *emitter) lineBreak() {
	e.out.WriteByte('\n')
	e.column, e.atIndent = 0, true
}

func (e *emitter) newLine() {
	indent := max(e.indent, 0)
	if !e.atIndent || e.column > indent || e.column == indent && !e.afterSpace {
		e.lineBreak()
	}
	e.write(strings.Repeat(" ", indent-e.column))
	e.afterSpace, e.atIndent = true, true
}

func isCollection(v any) bool {
	switch value.From(v).(type) {
	case []any, *value.Map:
		return true
	}
	return false
}

func (e *emitter) inFlow(items []any) bool {
	return e.flowDepth > 0 || e.Flow == FlowAlways || len(items) == 0 ||
		e.Flow == FlowInnermost && !slices.ContainsFunc(items, isCollection)
}

func (e *emitter) node(v any, inMapping bool) {
	outer := e.indent
	defer func() { e.indent = outer }()
	flowIndent, blockIndent := max(outer, 0)+indentStep, outer+indentStep
	if outer < 0 {
		blockIndent = 0
	}
	e.indent = flowIndent
	switch v := value.From(v).(type) {
	case []any:
		if e.inFlow(v) {
			e.flow("[", "]", v, func(item any) { e.node(item, false) })
			return
		}
		if e.indent = blockIndent; inMapping && !e.atIndent {
			e.indent = outer
		}
		for _, item := range v {
			e.marker("-")
			e.node(item, false)
		}
	case *value.Map:
		keys, items := e.entries(v)
		if e.inFlow(items) {
			e.flow("{", "}", keys, func(key any) { e.entry(key, v.Get(key)) })
			return
		}
		e.indent = blockIndent
		for _, key := range keys {
			e.newLine()
			e.entry(key, v.Get(key))
		}
	default:
		e.scalar(v, true)
	}
}

func (e *emitter) entries(m *value.Map) (keys, items []any) {
	for key, item := range m.All() {
		keys, items = append(keys, key), append(items, item)
	}
	if e.SortKeys {
		slices.SortStableFunc(keys, func(a, b any) int {
			x, _ := a.(int64)
			y, _ := b.(int64)
			return cmp.Or(cmp.Compare(x, y), cmp.Compare(value.Str(a), value.Str(b)))
		})
	}
	return keys, items
}

func (e *emitter) flow(opening, closing string, items []any, each func(any)) {
	e.word(opening)
	e.afterSpace = true
	e.flowDepth++
	for i, item := range items {
		if i > 0 {
			e.write(",")
		}
		if e.column > e.Width {
			e.newLine()
		}
		each(item)
	}
	e.flowDepth--
	e.write(closing)
}

func (e *emitter) entry(key, item any) {
	text, _ := key.(string)
	switch {
	case !isCollection(key) && len(text) <= maxSimpleKey && !strings.ContainsAny(text, lineBreaks):
		e.scalar(key, false)
		e.write(":")
	case e.flowDepth > 0:
		e.word("?")
		e.node(key, true)
		if e.column > e.Width {
			e.newLine()
		}
		e.word(":")
	default:
		e.marker("?")
		e.node(key, true)
		e.marker(":")
	}
	e.node(item, true)
}

func (e *emitter) scalar(v any, fold bool) {
	switch v := v.(type) {
	case nil:
		e.word("null")
	case bool:
		e.word(strings.ToLower(value.Str(v)))
	case float64:
		e.word(floatText(v))
	case value.Ext:
		e.scalar(v.Data, fold)
	case string:
		if utf8.ValidString(v) {
			e.text(v, fold)
		} else {
			e.word(`!!binary "` + base64.StdEncoding.EncodeToString([]byte(v)) + `"`)
		}
	default:
		e.word(value.Str(v))
	}
}

func floatText(f float64) string {
	text := value.Str(f)
	if !strings.Contains(text, ".") {
		text = strings.NewReplacer("e", ".0e", "inf", ".inf", "nan", ".nan").Replace(text)
	}
	return text
}
