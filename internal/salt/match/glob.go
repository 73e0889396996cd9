package match

import (
	"strings"
	"unicode/utf8"
)

// Glob matches as Python's fnmatch does: * and ? match "/" and "." too, [!a-c]
// negates a set, and there are no escapes.
func Glob(pattern, text string) bool {
	var afterStar, starText string
	starred := false
	for {
		if rest, ok := strings.CutPrefix(pattern, "*"); ok {
			if rest == "" {
				return true
			}
			pattern, afterStar, starText, starred = rest, rest, text, true
			continue
		}
		if text == "" {
			return pattern == ""
		}
		r, size := utf8.DecodeRuneInString(text)
		if rest, ok := matchOne(pattern, r); ok {
			pattern, text = rest, text[size:]
			continue
		}
		if !starred {
			return false
		}
		_, size = utf8.DecodeRuneInString(starText)
		starText = starText[size:]
		pattern, text = afterStar, starText
	}
}

// matchOne matches r against the first element of pattern and returns what follows that.
func matchOne(pattern string, r rune) (string, bool) {
	first, size := utf8.DecodeRuneInString(pattern)
	if first == '[' {
		body, negated := strings.CutPrefix(pattern[1:], "!")
		// A "]" that comes first is a member. Without a closing one, "[" is itself.
		if end := strings.IndexByte(body[min(1, len(body)):], ']') + 1; end > 0 {
			return body[end+1:], inSet([]rune(body[:end]), r) != negated
		}
	}
	return pattern[size:], size > 0 && (first == '?' || first == r)
}

func inSet(set []rune, r rune) bool {
	for i := 0; i < len(set); i++ {
		low, high := set[i], set[i]
		if i+2 < len(set) && set[i+1] == '-' {
			i += 2
			high = set[i]
		}
		if low <= r && r <= high {
			return true
		}
	}
	return false
}
