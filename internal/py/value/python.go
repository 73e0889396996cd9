package value

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Str formats v as Python's str does.
func Str(v any) string {
	if s, ok := v.(string); ok {
		return s
	}
	return Repr(v)
}

// Repr formats v as Python 3's repr does.
func Repr(v any) string {
	switch v := From(v).(type) {
	case nil:
		return "None"
	case bool:
		if v {
			return "True"
		}
		return "False"
	case float64:
		return reprFloat(v)
	case string:
		return reprString(v)
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = Repr(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case *Map:
		items := make([]string, 0, v.Len())
		for key, item := range v.All() {
			items = append(items, Repr(key)+": "+Repr(item))
		}
		return "{" + strings.Join(items, ", ") + "}"
	case Ext:
		return reprString(v.Data)
	default:
		return fmt.Sprint(v)
	}
}

// String formats m as Python does, so that %v is readable.
func (m *Map) String() string { return Repr(m) }

func reprFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

var shortEscapes = map[rune]string{'\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

func reprString(s string) string {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	var out strings.Builder
	out.WriteRune(quote)
	for len(s) > 0 {
		r, width := utf8.DecodeRuneInString(s)
		switch escape, short := shortEscapes[r]; {
		case r == utf8.RuneError && width == 1:
			fmt.Fprintf(&out, `\x%02x`, s[0])
		case short:
			out.WriteString(escape)
		case r == quote:
			out.WriteString(`\` + string(r))
		case unicode.IsPrint(r):
			out.WriteRune(r)
		case r <= 0xff:
			fmt.Fprintf(&out, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
		s = s[width:]
	}
	out.WriteRune(quote)
	return out.String()
}
