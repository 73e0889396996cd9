package jinja

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

// upper and lower follow Unicode's full rules, as Python does: ß becomes SS.
func upper(text string) string {
	if isASCII(text) {
		return strings.ToUpper(text)
	}
	return cases.Upper(language.Und).String(text)
}

func lower(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	return cases.Lower(language.Und).String(text)
}

func capitalize(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return cases.Title(language.Und).String(text[:size]) + lower(text[size:])
}

var casedWord = regexp.MustCompile(`[\p{Lu}\p{Ll}\p{Lt}]+`)

// mapping declares a filter or method from text to text.
func mapping(params string, change func(c *call, text string) string) builtin {
	return def("s "+params, func(c *call) any { return sameText(c.args[0], change(c, c.str(c.args[0]))) })
}

func plainMapping(change func(string) string) builtin {
	return mapping("", func(c *call, text string) string {
		c.work(len(text) / 4)
		return change(text)
	})
}

func stripping(trim func(string, func(rune) bool) string) builtin {
	return mapping("chars?", func(c *call, text string) string {
		if c.or(1, nil) == nil {
			return trim(text, isSpace)
		}
		return trim(text, func(r rune) bool {
			c.scan(c.text(1))
			return strings.ContainsRune(c.text(1), r)
		})
	})
}

func every(belongs func(rune) bool) builtin {
	return def("s", func(c *call) any {
		return c.text(0) != "" && !strings.ContainsFunc(c.text(0), func(r rune) bool { return !belongs(r) })
	})
}

func affix(has func(string, string) bool) builtin {
	return def("s affix", func(c *call) any {
		choices, ok := c.args[1].(tuple)
		if !ok {
			choices = tuple{c.args[1]}
		}
		return slices.ContainsFunc(c.items(choices), func(choice any) bool { return has(c.text(0), asText(choice)) })
	})
}

func finding(index func(string, string) int, required bool) builtin {
	return def("s sub start? end?", func(c *call) any {
		chars := []rune(c.text(0))
		skipped := len(sliced(chars, nil, c.or(2, int64(0)), nil))
		text := string(sliced(chars, int64(skipped), c.or(3, nil), nil))
		c.work(len(chars))
		if i := index(text, c.text(1)); i >= 0 {
			return int64(skipped + utf8.RuneCountInString(text[:i]))
		}
		if required {
			failf("substring not found")
		}
		return int64(-1)
	})
}

func justifying(align string) builtin {
	return mapping("width fillchar?", func(c *call, text string) string {
		return c.justify(text, align, c.intOr(1, 0), asText(c.or(2, " ")))
	})
}

func (r *run) justify(text, align string, width int, fill string) string {
	if r.reserve(width, len(fill)); length(fill) != 1 {
		failf("the fill character must be exactly one character long")
	}
	// Python puts the odd space first when the width is odd.
	if gap := width - length(text); align == "^" && gap > 0 && gap&width&1 == 1 {
		text = fill + text
	}
	return spec{fill: fill, align: align, width: width}.pad("", text)
}

func (r *run) replace(text, old, replacement string, count int) string {
	r.reserve(strings.Count(text, old), len(replacement))
	return strings.Replace(text, old, replacement, count)
}

func (r *run) join(items []any, separator string, text func(any) string) string {
	var out strings.Builder
	for i, item := range items {
		if i > 0 {
			r.append(&out, separator)
		}
		r.append(&out, text(item))
	}
	return out.String()
}

var lineBreak = regexp.MustCompile(`\r\n|[\n\r\v\f\x1c-\x1e\x85\x{2028}\x{2029}]`)

func (r *run) splitLines(text string, keepEnds bool) []string {
	var lines []string
	r.work(len(text) / 4)
	for text != "" {
		end := lineBreak.FindStringIndex(text)
		if r.allocate(itemBytes); end == nil {
			return append(lines, text)
		}
		if keepEnds {
			end[0] = end[1]
		}
		lines, text = append(lines, text[:end[0]]), text[end[1]:]
	}
	return lines
}

func (r *run) split(text string, separator any, most int) []string {
	var parts []string
	for separator != nil && len(parts) != most {
		if asText(separator) == "" {
			failf("empty separator")
		}
		part, rest, found := strings.Cut(text, asText(separator))
		if r.allocate(itemBytes); !found {
			break
		}
		parts, text = append(parts, part), rest
	}
	for separator == nil {
		if text = strings.TrimLeftFunc(text, isSpace); text == "" {
			return parts
		}
		end := strings.IndexFunc(text, isSpace)
		if r.allocate(itemBytes); end < 0 || len(parts) == most {
			break
		}
		parts, text = append(parts, text[:end]), text[end:]
	}
	return append(parts, text)
}

func backwards(text string) string {
	chars := []rune(text)
	slices.Reverse(chars)
	return string(chars)
}

func splitFromRight(c *call) any {
	separator := c.or(1, nil)
	if separator != nil {
		separator = backwards(c.text(1))
	}
	parts := c.split(backwards(c.text(0)), separator, c.intOr(2, -1))
	for i, part := range parts {
		parts[i] = backwards(part)
	}
	slices.Reverse(parts)
	return c.pieces(parts)
}

// pieces lists what a method cut from its text, as markup if that was.
func (c *call) pieces(parts []string) *list {
	cut := textList(parts)
	for i, part := range parts {
		cut.items[i] = sameText(c.args[0], part)
	}
	return cut
}

func partitioning(index func(string, string) int, whenMissing int) builtin {
	return def("s sep", func(c *call) any {
		text, separator, parts := c.text(0), c.text(1), tuple{"", "", ""}
		if separator == "" {
			failf("empty separator")
		}
		if i := index(text, separator); i >= 0 {
			return tuple{text[:i], separator, text[i+len(separator):]}
		}
		parts[whenMissing] = text
		return parts
	})
}

var textMethods = map[string]builtin{
	"upper": plainMapping(upper), "lower": plainMapping(lower), "capitalize": plainMapping(capitalize),
	"title": plainMapping(func(text string) string { return casedWord.ReplaceAllStringFunc(text, capitalize) }),
	"strip": stripping(strings.TrimFunc), "lstrip": stripping(strings.TrimLeftFunc), "rstrip": stripping(strings.TrimRightFunc),
	"startswith": affix(strings.HasPrefix), "endswith": affix(strings.HasSuffix),
	"find": finding(strings.Index, false), "rfind": finding(strings.LastIndex, false),
	"index": finding(strings.Index, true), "rindex": finding(strings.LastIndex, true),
	"ljust": justifying("<"), "rjust": justifying(">"), "center": justifying("^"),
	"partition": partitioning(strings.Index, 0), "rpartition": partitioning(strings.LastIndex, 2),
	"isdigit": every(unicode.IsDigit), "isdecimal": every(unicode.IsDigit), "isnumeric": every(unicode.IsNumber),
	"isalpha": every(unicode.IsLetter), "isspace": every(isSpace),
	"isalnum":      every(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }),
	"islower":      def("s", func(c *call) any { return c.test("lower", c.args, nil) }),
	"isupper":      def("s", func(c *call) any { return c.test("upper", c.args, nil) }),
	"removeprefix": mapping("prefix", func(c *call, text string) string { return strings.TrimPrefix(text, c.text(1)) }),
	"removesuffix": mapping("suffix", func(c *call, text string) string { return strings.TrimSuffix(text, c.text(1)) }),
	"count":        def("s sub", func(c *call) any { return int64(strings.Count(c.text(0), c.text(1))) }),
	"split":        def("s sep? maxsplit?", func(c *call) any { return c.pieces(c.split(c.text(0), c.or(1, nil), c.intOr(2, -1))) }),
	"rsplit":       def("s sep? maxsplit?", splitFromRight),
	"splitlines":   def("s keepends?", func(c *call) any { return c.pieces(c.splitLines(c.text(0), c.intOr(1, 0) != 0)) }),
	"join":         def("s items", func(c *call) any { return c.join(c.items(c.args[1]), c.text(0), asText) }),
	"format":       def("self *", func(c *call) any { return c.format(c.text(0), c.rest, c.keywords) }),
	"replace": mapping("old new count?", func(c *call, text string) string {
		replacement := c.text(2)
		if _, isMarkup := c.args[0].(markup); isMarkup {
			replacement = string(c.escapeHTML(c.args[2]))
		}
		return c.replace(text, c.text(1), replacement, c.intOr(3, -1))
	}),
	"zfill": mapping("width", func(c *call, text string) string {
		sign := text[:min(1, len(text)-len(strings.TrimLeft(text, "+-")))]
		return sign + c.justify(text[len(sign):], ">", c.intOr(1, 0)-len(sign), "0")
	}),
}
