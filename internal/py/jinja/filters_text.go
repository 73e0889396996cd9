package jinja

import (
	"math"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

var (
	htmlEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "'", "&#39;", `"`, "&#34;")
	titleWord   = regexp.MustCompile(`[^-\s({\[<]+`)
	anyWord     = regexp.MustCompile(`[\pL\pN_]+`)
)

func (r *run) escapeHTML(v any) markup {
	if safe, ok := v.(markup); ok {
		return safe
	}
	text := r.str(v)
	r.reserve(len(text), len("&amp;"))
	return markup(htmlEscaper.Replace(text))
}

var (
	escapeFilter  = def("s", func(c *call) any { return c.escapeHTML(c.args[0]) })
	defaultFilter = def("value default_value? boolean?", func(c *call) any {
		if isUndefined(c.args[0]) || c.flag(2) && !truth(c.args[0]) {
			return c.or(1, "")
		}
		return c.args[0]
	})
)

var textFilters = map[string]builtin{
	"default": defaultFilter, "d": defaultFilter, "escape": escapeFilter, "e": escapeFilter,
	"upper": plainMapping(upper), "lower": plainMapping(lower), "capitalize": plainMapping(capitalize),
	"trim":      stripping(strings.TrimFunc),
	"string":    mapping("", func(_ *call, text string) string { return text }),
	"safe":      def("value", func(c *call) any { return markup(c.str(c.args[0])) }),
	"title":     plainMapping(func(text string) string { return titleWord.ReplaceAllStringFunc(text, capitalize) }),
	"center":    mapping("width?", func(c *call, text string) string { return c.justify(text, "^", c.intOr(1, 80), " ") }),
	"indent":    mapping("width? first? blank?", indent),
	"truncate":  def("s length? killwords? end? leeway?", truncate),
	"urlencode": def("value", urlEncode),
	"wordcount": def("s", func(c *call) any {
		text := c.str(c.args[0])
		c.work(len(text))
		return int64(strings.Count(anyWord.ReplaceAllLiteralString(text, "w"), "w"))
	}),
	"replace": def("s old new count?", func(c *call) any {
		count := -1
		if c.or(3, nil) != nil {
			count = c.intOr(3, count)
		}
		return c.replace(c.str(c.args[0]), c.str(c.args[1]), c.str(c.args[2]), count)
	}),
	"format": def("value *", func(c *call) any {
		if c.keywords == nil {
			return c.percent(c.str(c.args[0]), tuple(c.rest))
		}
		if len(c.rest) > 0 {
			failf("can't handle positional and keyword arguments at the same time")
		}
		return c.percent(c.str(c.args[0]), c.update(c.newDict(), nil, c.keywords))
	}),
}

func indent(c *call, _ string) string {
	margin, isText := textOf(c.or(1, nil))
	if !isText {
		margin = asText(c.repeat(" ", c.intOr(1, 4)))
	}
	var out strings.Builder
	for i, line := range c.splitLines(c.text(0)+"\n", false) {
		if i > 0 {
			c.append(&out, "\n")
		}
		if i == 0 && c.flag(2) || i > 0 && (line != "" || c.flag(3)) {
			c.append(&out, margin)
		}
		c.append(&out, line)
	}
	return out.String()
}

func truncate(c *call) any {
	chars, most, end, leeway := []rune(c.text(0)), c.intOr(1, 255), asText(c.or(3, "...")), c.intOr(4, 5)
	if most < length(end) || leeway < 0 {
		failf("expected length >= %d and leeway >= 0", length(end))
	}
	if len(chars)-leeway <= most {
		return c.args[0]
	}
	kept := string(chars[:most-length(end)])
	if space := strings.LastIndexByte(kept, ' '); space >= 0 && !c.flag(2) {
		kept = kept[:space]
	}
	return kept + end
}

func urlEncode(c *call) any {
	escape := func(v any) string {
		text := c.str(v)
		c.reserve(len(text), len("%00"))
		return url.QueryEscape(text)
	}
	source := c.args[0]
	if d, ok := source.(*dict); ok {
		source = c.pairs(d)
	} else if typeName(source) == "str" || !c.test("iterable", c.args, nil) {
		return strings.NewReplacer("+", "%20", "%2F", "/").Replace(escape(source))
	}
	return c.join(c.items(source), "&", func(item any) string {
		if length(item) != 2 {
			failf("urlencode expected pairs")
		}
		return c.join(c.items(item), "=", escape)
	})
}

var numberFilters = map[string]builtin{
	"int":   def("value default? base?", toInt),
	"round": def("value precision? method?", round),
	"float": def("value default?", func(c *call) any {
		if f, ok := parseFloat(c.args[0]); ok {
			return f
		}
		return c.or(1, 0.0)
	}),
	"abs": def("x", func(c *call) any {
		if math.Signbit(asFloat(c.args[0])) {
			return arithmetic("*", int64(-1), c.args[0])
		}
		return arithmetic("*", int64(1), c.args[0])
	}),
}

var (
	floatText    = regexp.MustCompile(`^(?i)[-+]?(?:(?:\d+(?:_\d+)*\.?|(?:\d+(?:_\d+)*)?\.\d+(?:_\d+)*)(?:e[-+]?\d+)?|inf|infinity|nan)$`)
	integerText  = regexp.MustCompile(`^([-+]?)([0-9a-z]+(?:_[0-9a-z]+)*)$`)
	basePrefixes = map[int]string{2: "0b", 8: "0o", 16: "0x"}
)

// parseFloat is Python's float.
func parseFloat(v any) (float64, bool) {
	if u, ok := v.(*undefined); ok {
		panic(u.fault())
	}
	text, ok := textOf(v)
	if !ok {
		return floatOf(v)
	}
	text = strings.TrimFunc(text, isSpace)
	f, _ := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	return f, floatText.MatchString(text)
}

// parseInt is Python's int, for text.
func parseInt(text string, base int) (int64, bool) {
	parts := integerText.FindStringSubmatch(strings.ToLower(strings.TrimFunc(text, isSpace)))
	if parts == nil {
		return 0, false
	}
	digits := strings.TrimPrefix(strings.ReplaceAll(parts[2], "_", ""), basePrefixes[base])
	if base == 0 && strings.Trim(digits, "0123456789") == "" {
		base = 10
	}
	n, err := strconv.ParseInt(parts[1]+digits, base, 64)
	if err != nil && n != 0 && strings.Trim(digits, "0123456789abcdefghijklmnopqrstuvwxyz"[:max(base, 10)]) == "" {
		panic(overflow())
	}
	return n, err == nil
}

func toInt(c *call) any {
	switch v := c.args[0].(type) {
	case int64, uint64:
		return v
	case string, markup:
		c.work(len(c.text(0)))
		if n, ok := parseInt(c.text(0), c.intOr(2, 10)); ok {
			return n
		}
	}
	if f, ok := parseFloat(c.args[0]); ok && !math.IsNaN(f) && !math.IsInf(f, 0) {
		return whole(f)
	}
	return c.or(1, int64(0))
}

func round(c *call) any {
	const mostDigits = 18
	f, digits, method := asFloat(c.args[0]), c.intOr(1, 0), asText(c.or(2, "common"))
	if digits < 0 || digits > mostDigits {
		failf("round supports a precision from 0 to %d", mostDigits)
	}
	scale := math.Pow10(digits)
	switch method {
	case "ceil":
		return float64(whole(math.Ceil(f*scale))) / scale
	case "floor":
		return float64(whole(math.Floor(f*scale))) / scale
	case "common":
		if n, ok := intOf(c.args[0]); ok {
			return n
		}
		return must(strconv.ParseFloat(strconv.FormatFloat(f, 'f', digits, 64), 64))
	}
	panic(errorf("method must be common, ceil or floor"))
}
