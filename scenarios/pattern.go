package scenarios

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Pattern is a regular expression for a known defect. It is sought in each violation's signature and text.
// After a start such as "on 3006: " or "on ws: ", it holds only for those releases of Salt, or that transport.
type Pattern string

var onlyOn = regexp.MustCompile(`^on (\d{4}(?:\.\d+)*|zeromq|tcp|ws): *`)

// On returns the expression, and whether it holds for that version of Salt and that transport.
func (p Pattern) On(version, transport string) (Pattern, bool) {
	prefix := onlyOn.FindStringSubmatch(string(p))
	if prefix == nil {
		return p, true
	}
	rest, within := strings.CutPrefix(version, prefix[1])
	return p[len(prefix[0]):], prefix[1] == transport || (within && (rest == "" || rest[0] < '0' || rest[0] > '9'))
}

// UnmarshalText refuses what is no regular expression, or would match anything.
func (p *Pattern) UnmarshalText(text []byte) error {
	expression, _ := Pattern(text).On("", "")
	compiled, err := regexp.Compile(string(expression))
	if err != nil {
		return fmt.Errorf("%q is no regular expression, in which .* stands for any text: %w", text, err)
	}
	if compiled.MatchString("") {
		return errors.New("a pattern that matches anything would hide every violation; give a signature, as a report prints it")
	}
	*p = Pattern(text)
	return nil
}
