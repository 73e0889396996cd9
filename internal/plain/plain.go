// Package plain makes outside text safe to show to a person or to paste into a shell.
package plain

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line spells out, as Go's escapes, whatever could move a cursor, reorder or
// hide text, or be refused by XML: control and format characters, line breaks
// and bytes that are not UTF-8.
func Line(text string) string {
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			fmt.Fprintf(&out, `\x%02x`, text[i])
		case unicode.IsGraphic(r):
			out.WriteRune(r)
		default:
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// Lines is Line for text that may keep its line breaks, such as a traceback.
func Lines(text string) []string {
	lines := strings.Split(strings.TrimRight(text, "\r\n"), "\n")
	for i, line := range lines {
		lines[i] = Line(strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\t", "    "))
	}
	return lines
}

var bareWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// Command joins arguments into one line that a shell splits into the same again.
func Command(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		switch {
		case bareWord.MatchString(arg):
			words[i] = arg
		case Line(arg) == arg:
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		default:
			words[i] = dollarQuoted(arg)
		}
	}
	return strings.Join(words, " ")
}

// dollarQuoted is the only form of quoting that can spell a control character without holding one.
func dollarQuoted(arg string) string {
	out := []byte("$'")
	for _, b := range []byte(arg) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			out = fmt.Appendf(out, `\%03o`, b)
		} else {
			out = append(out, b)
		}
	}
	return string(append(out, '\''))
}
