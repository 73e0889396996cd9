package saltyaml

import (
	"regexp"
	"sort"
	"strconv"
	"strings"
)

var (
	syntaxMessage = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
	// yaml.v3 counts lines from 0 in these messages, and from 1 in the others.
	parserMessage = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
	// In these it gives no line, or that of the enclosing block, which may be far above.
	misplacedMessage = regexp.MustCompile(`^(did not find expected (key|'-' indicator)|unknown anchor|control characters|found a tab)`)
)

// fixes gives advice for the parser's messages, by a part of each.
var fixes = [][2]string{
	{"cannot start any token", "indent with spaces, not tabs, and quote text that starts with %, @ or `"},
	{"found a tab", "indent with spaces, not tabs"},
	{"mapping values are not allowed", "check the indentation, and quote text that holds ': '"},
	{"could not find expected ':'", "write 'key: value', with a space after the colon"},
	{"expected key", "line this up with the entries above it, or quote the whole value"},
	{"expected '-' indicator", "line this up with the entries above it"},
	{"expected ',' or", "close the bracket, or quote the text"},
	{"unexpected end of stream", "close the quotation"},
	{"unknown escape", `write \\ for a backslash, or use single quotes`},
	{"unknown anchor", "quote text that starts with *"},
	{"alphabetic or numeric", "quote text that starts with * or &"},
	{"incompatible YAML document", "remove the %YAML line"},
	{"control characters", "remove the character, or escape it within double quotes"},
}

func syntaxError(text string, err error) *Error {
	parts := syntaxMessage.FindStringSubmatch(err.Error())
	if parts == nil {
		return &Error{Cause: err.Error()}
	}
	line, _ := strconv.Atoi(parts[1])
	cause := parts[2]
	if parserMessage.MatchString(cause) {
		line++
	}
	if !misplacedMessage.MatchString(cause) {
		line = max(line, 1)
	} else if len(text) <= maxSearchedBytes {
		line = firstFailingLine(text, err)
	}
	for _, fix := range fixes {
		if strings.Contains(cause, fix[0]) {
			return &Error{Line: line, Cause: cause + "; " + fix[1]}
		}
	}
	return &Error{Line: line, Cause: cause}
}

// maxSearchedBytes keeps firstFailingLine, which parses many times over, quick.
const maxSearchedBytes = 256 << 10

// firstFailingLine finds how many lines it takes to get the error that the whole text gave.
func firstFailingLine(text string, whole error) int {
	var ends []int
	end := 0
	for line := range strings.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	return 1 + sort.Search(len(ends)-1, func(i int) bool {
		_, err := decode(text[:ends[i]])
		return err != nil && err.Error() == whole.Error()
	})
}
