package saltyaml

import (
	"regexp"
	"slices"
	"strings"

	"brine/internal/py/value"
)

// KwargMarker is the key that marks a map among a job's arguments as its keyword arguments.
const KwargMarker = "__kwarg__"

var keywordForm = regexp.MustCompile(`^([\pL_][\pL\pN_.-]*)=((?:[^=\n].*)?)\n?$`)

// Yamlify reads one command-line argument as Salt does: as YAML where that
// gives a number, a bool, None, quoted text, or a list or map in brackets, and
// otherwise as the text that it is.
func Yamlify(arg string) any {
	trimmed := strings.TrimSpace(arg)
	switch {
	case arg == "None":
		return nil
	case slices.Contains([]string{"", "---", "...", "|", "!"}, trimmed), strings.ContainsAny(arg, "\t\r\n"):
		return arg
	case strings.Contains(arg, "_") && strings.Trim(trimmed, "0123456789_") == "":
		return arg
	}
	parsed, err := Parse("", arg)
	if err != nil {
		return arg
	}
	commented := strings.Contains(arg, "#")
	switch parsed.(type) {
	case nil, string:
		if commented {
			return arg
		}
	case *value.Map:
		if !commented && arg[0] != '{' {
			return arg
		}
	case []any:
		if !commented && arg[0] != '[' {
			return arg
		}
	}
	return parsed
}

// CutKeyword splits an argument of the form name=text, leaving the text unread.
func CutKeyword(arg string) (name, text string, ok bool) {
	if !strings.Contains(arg, "=") {
		return "", "", false
	}
	parts := keywordForm.FindStringSubmatch(arg)
	if parts == nil {
		return "", "", false
	}
	return parts[1], parts[2], true
}

// ParseArgs reads arguments as the salt command does. Strings go through
// CutKeyword and Yamlify, except the values of the keywords in noParse; maps
// that carry KwargMarker add keywords; the rest stay as they are. Neither
// result is nil.
func ParseArgs[T any](words []T, noParse ...string) (args []any, kwargs *value.Map) {
	args, kwargs = make([]any, 0, len(words)), value.NewMap()
	for _, word := range words {
		text, isText := any(word).(string)
		if !isText {
			if !takeKeywords(word, kwargs) {
				args = append(args, word)
			}
			continue
		}
		switch name, rest, ok := CutKeyword(text); {
		case !ok:
			args = append(args, Yamlify(text))
		case slices.Contains(noParse, name):
			kwargs.Set(name, rest)
		default:
			kwargs.Set(name, Yamlify(rest))
		}
	}
	return args, kwargs
}

// SplitArgs undoes JoinArgs, and reads no string. Neither result is nil.
func SplitArgs(packed []any) (args []any, kwargs *value.Map) {
	args, kwargs = make([]any, 0, len(packed)), value.NewMap()
	for _, arg := range packed {
		if !takeKeywords(arg, kwargs) {
			args = append(args, arg)
		}
	}
	return args, kwargs
}

// JoinArgs makes the "arg" list of a job: args, then any keywords as one marked map.
func JoinArgs(args []any, kwargs *value.Map) []any {
	packed := append(make([]any, 0, len(args)+1), args...)
	if kwargs.Len() == 0 {
		return packed
	}
	return append(packed, value.NewMap(KwargMarker, true).Update(kwargs))
}

func takeKeywords(arg any, kwargs *value.Map) bool {
	m, ok := arg.(*value.Map)
	if !ok || m.Get(KwargMarker) != true {
		return false
	}
	kwargs.Update(m).Delete(KwargMarker)
	return true
}

// JobArguments finds keywords as a minion does: in marked maps, and in strings such as "a=1".
// The sender has read the other arguments already.
func JobArguments(packed []any) (positional []any, keywords *value.Map) {
	rest, keywords := SplitArgs(packed)
	for _, item := range rest {
		text, _ := item.(string)
		if name, v, ok := CutKeyword(text); ok {
			keywords.Set(name, Yamlify(v))
		} else {
			positional = append(positional, item)
		}
	}
	return positional, keywords
}
