package pyre

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxGroups keeps the library's recursive passes shallow.
const maxGroups = 1000

var (
	namedReference = regexp.MustCompile(`^\(\?P=(\w+)\)`)
	openRepeat     = regexp.MustCompile(`^\{,\d*\}`)
	// sharedGroup lists the extensions that mean the same in both dialects.
	sharedGroup = regexp.MustCompile(`^\(\?(?:[:=!#>]|<[=!]|\(\w+\)|[imsx]+\)|[imsx]*(?:-[imsx]+)?:)`)
)

// translate rewrites what Python and .NET spell differently, and refuses what only one of them has.
func translate(pattern string) (string, error) {
	if strings.Count(pattern, "(") > maxGroups {
		return "", fmt.Errorf("more than %d groups", maxGroups)
	}
	var out strings.Builder
	for rest := pattern; rest != ""; {
		text, width, err := rest[:1], 1, error(nil)
		switch {
		case rest[0] == '\\':
			text, width, err = escape(rest)
		case rest[0] == '[':
			text, width, err = class(rest)
		case strings.HasPrefix(rest, "(?"):
			text, width, err = extension(rest)
		case rest[0] == '{' && openRepeat.MatchString(rest):
			text = "{0"
		}
		if err != nil {
			return "", err
		}
		out.WriteString(text)
		rest = rest[width:]
	}
	return out.String(), nil
}

func escape(rest string) (text string, width int, err error) {
	r, size := utf8.DecodeRuneInString(rest[1:])
	width = 1 + size
	switch {
	case size == 0:
		return "", 0, errors.New("bad escape at the end")
	case r == 'Z':
		return `\z`, width, nil
	case r == '_' || r == '<' || r == '\'' || r > unicode.MaxASCII:
		return rest[1:width], width, nil
	case unicode.IsLetter(r) && !strings.ContainsRune("AbBdDsSwWafnrtvxu", r):
		return "", 0, fmt.Errorf("the escape %s is not supported", rest[:width])
	}
	return rest[:width], width, nil
}

// class escapes each "[" in a set, where .NET would see a subtraction or a POSIX name.
func class(rest string) (string, int, error) {
	first := 1
	if strings.HasPrefix(rest, "[^") {
		first++
	}
	var out strings.Builder
	out.WriteString(rest[:first])
	for i := first; i < len(rest); {
		text, width := rest[i:i+1], 1
		switch {
		case text == "]" && i > first:
			return out.String() + "]", i + 1, nil
		case text == "[" || text == "]":
			text = `\` + text
		case text == `\`:
			var err error
			if text, width, err = escape(rest[i:]); err != nil {
				return "", 0, err
			}
		}
		out.WriteString(text)
		i += width
	}
	return "", 0, errors.New("unterminated character set")
}

func extension(rest string) (string, int, error) {
	if strings.HasPrefix(rest, "(?P<") {
		return "(?<", len("(?P<"), nil
	}
	if parts := namedReference.FindStringSubmatch(rest); parts != nil {
		return `\k<` + parts[1] + ">", len(parts[0]), nil
	}
	if opening := sharedGroup.FindString(rest); opening != "" {
		return opening, len(opening), nil
	}
	return "", 0, fmt.Errorf("the extension %.4s is not supported", rest)
}
