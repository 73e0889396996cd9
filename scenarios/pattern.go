package scenarios

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Pattern is a regular expression for a known defect. It is sought in each violation's signature and text.
// After a start such as "on 3006: ", it holds only for those releases of Salt.
type Pattern string

var releasePrefix = regexp.MustCompile(`^on (\d{4}(?:\.\d+)*): *`)

// On returns the expression, and whether it holds for that version of Salt.
func (p Pattern) On(version string) (Pattern, bool) {
	prefix := releasePrefix.FindStringSubmatch(string(p))
	if prefix == nil {
		return p, true
	}
	rest, within := strings.CutPrefix(version, prefix[1])
	return p[len(prefix[0]):], within && (rest == "" || rest[0] < '0' || rest[0] > '9')
}

// UnmarshalText refuses what is no regular expression, or would match anything.
func (p *Pattern) UnmarshalText(text []byte) error {
	expression, _ := Pattern(text).On("")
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
