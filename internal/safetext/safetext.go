// Package safetext makes outside text safe to show to a person.
package safetext

import (
	"fmt"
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

// Block is Lines as one text.
func Block(text string) string { return strings.Join(Lines(text), "\n") }
