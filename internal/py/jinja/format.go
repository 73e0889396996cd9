package jinja

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"brine/internal/py/value"
)

// spec says how to lay out one value, for both "%" and str.format.
type spec struct {
	fill, align, sign, grouping, verb string
	width, precision                  int
	alternate                         bool
}

var (
	percentForm = regexp.MustCompile(`^(?:\(([^()]*)\))?([-+ #0]*)(\d*)(?:(\.)(\d*))?([sridxXoeEfFgG%])`)
	specForm    = regexp.MustCompile(`^(?:(.)?([<>=^]))?([-+ ])?(#)?(0)?(\d*)(,)?(?:\.(\d+))?([sdbxXoeEfFgG%])?$`)
	fieldForm   = regexp.MustCompile(`^\{(\w*)((?:\.\w+|\[[^\]{}]+\])*)(?:!([rs]))?(?::([^{}]*))?\}`)
	accessForm  = regexp.MustCompile(`\.(\w+)|\[([^\]]+)\]`)
)

func (r *run) size(digits string, fallback int) int {
	if digits == "" {
		return fallback
	}
	n, _ := strconv.Atoi(digits)
	r.reserve(n, utf8.UTFMax)
	return n
}

// percent is format % operand.
func (r *run) percent(format string, operand any) string {
	args, isTuple := operand.(tuple)
	if !isTuple {
		args = tuple{operand}
	}
	var out strings.Builder
	for {
		plain, rest, found := strings.Cut(format, "%")
		if r.append(&out, plain); !found {
			break
		}
		parts := percentForm.FindStringSubmatch(rest)
		if r.work(bytesPerStep); parts == nil {
			failf("unsupported format %.5q", "%"+rest)
		}
		format = rest[len(parts[0]):]
		switch {
		case parts[0] == "%":
			r.append(&out, "%")
		case rest[0] == '(':
			v, ok := r.fetch(asDict(operand), parts[1])
			if !ok {
				failf("the format needs the key '%s'", parts[1])
			}
			r.append(&out, r.percentValue(parts, v))
		case len(args) == 0:
			failf("not enough arguments for format string")
		default:
			r.append(&out, r.percentValue(parts, args[0]))
			args = args[1:]
		}
	}
	if kind := typeName(operand); len(args) > 0 && kind != "dict" && kind != "list" {
		failf("not all arguments converted during string formatting")
	}
	return out.String()
}

func (r *run) percentValue(parts []string, v any) string {
	flags := parts[2]
	s := spec{fill: " ", align: ">", verb: parts[6], width: r.size(parts[3], 0), precision: -1, alternate: strings.Contains(flags, "#")}
	if parts[4] != "" {
		s.precision = r.size(parts[5], 0)
	}
	if strings.Contains(flags, "-") {
		s.align = "<"
	}
	switch s.verb {
	case "s":
		return s.text(r.str(v))
	case "r":
		return s.text(r.repr(v))
	case "%":
		failf("unsupported format '%%%s'", parts[0])
	case "d", "i":
		if s.verb = "d"; typeName(v) == "float" {
			v = whole(asFloat(v))
		}
	}
	if strings.Contains(flags, "0") && s.align == ">" {
		s.fill, s.align = "0", "="
	}
	for _, sign := range []string{" ", "+"} {
		if strings.Contains(flags, sign) {
			s.sign = sign
		}
	}
	return s.number(v)
}

// format is str.format.
func (r *run) format(format string, args []any, kwargs *value.Map) string {
	var out strings.Builder
	automatic, manual := 0, false
	for i := strings.IndexAny(format, "{}"); i >= 0; i = strings.IndexAny(format, "{}") {
		r.append(&out, format[:i])
		if format = format[i:]; len(format) > 1 && format[0] == format[1] {
			r.append(&out, format[:1])
			format = format[2:]
			continue
		}
		parts := fieldForm.FindStringSubmatch(format)
		if r.work(bytesPerStep); parts == nil {
			failf("unsupported or unbalanced format %.12q", format)
		}
		format = format[len(parts[0]):]
		index, err := strconv.Atoi(parts[1])
		if manual = manual || err == nil; parts[1] == "" {
			index, err = automatic, nil
			automatic++
		}
		v, ok := kwargs.Lookup(parts[1])
		if err == nil && index < len(args) {
			v, ok = args[index], true
		}
		if !ok || manual && automatic > 0 {
			failf("no argument for the field %s, or numbered fields are mixed with {}", parts[0])
		}
		r.append(&out, r.field(v, parts[2], parts[3], parts[4]))
	}
	r.append(&out, format)
	return out.String()
}

func (r *run) field(v any, accesses, conversion, layout string) string {
	for _, access := range accessForm.FindAllStringSubmatch(accesses, -1) {
		if access[1] != "" {
			v = r.attribute(v, access[1])
		} else {
			v = r.item(v, indexOrName(access[2]))
		}
	}
	if conversion == "r" {
		v = r.repr(v)
	} else if conversion == "s" || layout == "" {
		v = r.str(v)
	}
	parts := specForm.FindStringSubmatch(layout)
	if parts == nil || parts[5] != "" && parts[7] != "" {
		failf("unsupported format specifier %q", layout)
	}
	s := spec{
		fill: cmp.Or(parts[1], parts[5], " "), align: parts[2], sign: strings.Trim(parts[3], "-"), alternate: parts[4] != "",
		width: r.size(parts[6], 0), grouping: parts[7], precision: r.size(parts[8], -1), verb: parts[9],
	}
	if text, ok := textOf(v); ok && cmp.Or(s.verb, "s") == "s" {
		if parts[3] != "" || s.alternate || s.grouping != "" || s.align == "=" {
			failf("the format specifier %q is not allowed for text", layout)
		}
		s.align = cmp.Or(s.align, "<")
		return s.text(text)
	}
	if base := bases[cmp.Or(s.verb, "d")]; base > 0 && (s.precision >= 0 || s.grouping != "" && base != 10) {
		failf("unsupported format specifier %q; for a float name a type, as in .2f", layout)
	}
	if parts[5] != "" {
		s.align = cmp.Or(s.align, "=")
	}
	return s.number(v)
}

func indexOrName(text string) any {
	if n, err := strconv.ParseUint(text, 10, 63); err == nil {
		return int64(n)
	}
	return text
}

func (s spec) text(text string) string {
	if s.precision >= 0 && s.precision < utf8.RuneCountInString(text) {
		text = string([]rune(text)[:s.precision])
	}
	return s.pad("", text)
}

func (s spec) pad(prefix, text string) string {
	gap := max(0, s.width-utf8.RuneCountInString(prefix+text))
	switch s.align {
	case "<":
		return prefix + text + strings.Repeat(s.fill, gap)
	case "^":
		return strings.Repeat(s.fill, gap/2) + prefix + text + strings.Repeat(s.fill, gap-gap/2)
	case "=":
		return prefix + strings.Repeat(s.fill, gap) + text
	}
	return strings.Repeat(s.fill, gap) + prefix + text
}

var bases = map[string]int{"d": 10, "b": 2, "o": 8, "x": 16, "X": 16}

func (s spec) number(v any) string {
	if _, isWhole := intOf(v); isWhole {
		s.verb = cmp.Or(s.verb, "d")
	}
	var digits, prefix string
	if base, ok := bases[s.verb]; ok {
		digits = strconv.FormatInt(int64(asInt(v)), base)
	} else {
		digits = s.float(asFloat(v))
	}
	digits, negative := strings.CutPrefix(digits, "-")
	if prefix = s.sign; negative {
		prefix = "-"
	}
	if bases[s.verb] > 0 {
		digits = strings.Repeat("0", max(0, s.precision-len(digits))) + digits
		if s.alternate && s.verb != "d" {
			prefix += "0" + s.verb
		}
	}
	if s.verb != strings.ToLower(s.verb) {
		digits = strings.ToUpper(digits)
	}
	for i := len(digits) - len(strings.TrimLeft(digits, "0123456789")) - 3; i > 0 && s.grouping != ""; i -= 3 {
		digits = digits[:i] + s.grouping + digits[i:]
	}
	return s.pad(prefix, digits)
}

func (s spec) float(f float64) string {
	const defaultPrecision = 6
	precision := s.precision
	if precision < 0 {
		precision = defaultPrecision
	}
	switch {
	case s.alternate || s.verb == "s" || s.verb == "" && s.precision >= 0:
		failf("unsupported format for a number; name a type, as in .2f")
	case s.verb == "" || math.IsInf(f, 0) || math.IsNaN(f):
		return value.Repr(f)
	case s.verb == "%":
		return strconv.FormatFloat(f*100, 'f', precision, 64) + "%"
	}
	verb := strings.ToLower(s.verb)[0]
	if verb != 'g' {
		return strconv.FormatFloat(f, verb, precision, 64)
	}
	return strconv.FormatFloat(f, verb, max(precision, 1), 64)
}
