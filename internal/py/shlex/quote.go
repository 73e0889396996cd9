package shlex

import (
	"fmt"
	"regexp"
	"strings"

	"brine/internal/safetext"
)

// Quote makes text one word for a shell or for Words.
func Quote(text string) string { return quote(text, `'\''`) }

var pythonBareWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// QuoteAsPython gives the very bytes of Python's shlex.quote, which templates put into files.
func QuoteAsPython(text string) string {
	if pythonBareWord.MatchString(text) {
		return text
	}
	return quote(text, `'"'"'`)
}

func quote(text, apostrophe string) string {
	return "'" + strings.ReplaceAll(text, "'", apostrophe) + "'"
}

var bareWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// Join makes of arguments one line that a shell splits into the same again.
func Join(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		switch {
		case bareWord.MatchString(arg):
			words[i] = arg
		case safetext.Line(arg) == arg:
			words[i] = Quote(arg)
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
