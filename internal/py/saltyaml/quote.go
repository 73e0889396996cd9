package saltyaml

import (
	"fmt"
	"regexp"
	"strings"
)

const lineBreaks = "\n\r\u0085\u2028\u2029"

var (
	// needsEscapes finds what single quotes cannot carry.
	needsEscapes = regexp.MustCompile(`[^\n\x20-\x7e\xa0-\x{2027}\x{202a}-\x{d7ff}\x{e000}-\x{fefe}\x{ff00}-\x{fffd}]| \n|\n `)
	// needsQuotes finds syntax, and what other readers take for a date.
	needsQuotes = regexp.MustCompile(`^(?:---|\.\.\.|[-?](?: |$)|[ #,\[\]{}&*!|>'"%@` + "`" + `])|:(?: |$)| #| $|\n` +
		`|^\d{4}-(?:\d\d-\d\d|\d\d?-\d\d?(?:[Tt]| +)\d\d?:\d\d:\d\d(?:\.\d*)?(?: *(?:Z|[-+]\d\d?(?::\d\d)?))?)$`)
	shortEscapes = map[rune]string{
		0: `\0`, '\a': `\a`, '\b': `\b`, '\t': `\t`, '\n': `\n`, '\v': `\v`, '\f': `\f`, '\r': `\r`, 0x1b: `\e`,
		'"': `\"`, '\\': `\\`, 0x85: `\N`, 0xa0: `\_`, 0x2028: `\L`, 0x2029: `\P`,
	}
)

func (e *emitter) text(s string, fold bool) {
	switch {
	case needsEscapes.MatchString(s):
		e.doubleQuoted([]rune(s), fold)
	case implicitTag(s) != "!!str" || needsQuotes.MatchString(s) || e.flowDepth > 0 && strings.ContainsAny(s, ",?[]{}:"):
		e.word("'")
		e.folded([]rune(strings.ReplaceAll(s, "'", "''")), fold)
		e.write("'")
	default:
		e.word("")
		e.folded([]rune(s), fold)
	}
}

// foldsAt reports whether s[i] is an inner space, the first of its run, past the width.
func (e *emitter) foldsAt(s []rune, i int) bool {
	return s[i] == ' ' && e.column > e.Width && i > 0 && i < len(s)-1 && s[i-1] != ' '
}

func (e *emitter) folded(s []rune, fold bool) {
	for i, r := range s {
		switch {
		case fold && e.foldsAt(s, i) && s[i+1] != ' ':
			e.newLine()
		case r == '\n':
			// One line break reads as a space, so a run of them needs one more.
			if i == 0 || s[i-1] != '\n' {
				e.lineBreak()
			}
			e.lineBreak()
			if i == len(s)-1 || s[i+1] != '\n' {
				e.afterSpace = true
				e.newLine()
			}
		default:
			e.write(string(r))
		}
	}
}

func (e *emitter) doubleQuoted(s []rune, fold bool) {
	e.word(`"`)
	for i, r := range s {
		switch {
		case fold && e.foldsAt(s, i):
			if e.newLine(); s[i+1] == ' ' {
				e.write(`\`)
			}
		case r == '\n' || r == '"' || r == '\\' || (r < ' ' || r > '~') && needsEscapes.MatchString(string(r)):
			e.write(escapeRune(r))
		default:
			e.write(string(r))
		}
	}
	e.write(`"`)
}

func escapeRune(r rune) string {
	switch short, ok := shortEscapes[r]; {
	case ok:
		return short
	case r <= 0xff:
		return fmt.Sprintf(`\x%02X`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04X`, r)
	}
	return fmt.Sprintf(`\U%08X`, r)
}

// Quote writes s in double quotes on one line, in ASCII.
func Quote(s string) string {
	var out strings.Builder
	for _, r := range s {
		if r < ' ' || r > '~' || r == '"' || r == '\\' {
			out.WriteString(escapeRune(r))
		} else {
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}

// QuoteUnicode is Quote that leaves printable characters outside ASCII as they are.
func QuoteUnicode(s string) string {
	var e emitter
	e.afterSpace = true
	e.doubleQuoted([]rune(s), false)
	return e.out.String()
}

// QuoteSingle writes s in single quotes, without folding.
func QuoteSingle(s string) string {
	var e emitter
	e.folded([]rune(strings.ReplaceAll(s, "'", "''")), false)
	return "'" + e.out.String() + "'"
}
