package scenarios

import (
	"errors"
	"fmt"
	"regexp"
)

// Pattern is a regular expression for a known defect. It is sought in each violation's signature and text.
type Pattern string

// UnmarshalText refuses what is no regular expression, or would match anything.
func (p *Pattern) UnmarshalText(text []byte) error {
	compiled, err := regexp.Compile(string(text))
	if err != nil {
		return fmt.Errorf("%q is no regular expression, in which .* stands for any text: %w", text, err)
	}
	if compiled.MatchString("") {
		return errors.New("a pattern that matches anything would hide every violation; give a signature, as a report prints it")
	}
	*p = Pattern(text)
	return nil
}
