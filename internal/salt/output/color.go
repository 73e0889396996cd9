package output

import "strings"

// palette colours text if it is true.
type palette bool

type color string

const (
	red          color = "0;31"
	green        color = "0;32"
	blue         color = "0;34"
	magenta      color = "0;35"
	cyan         color = "0;36"
	lightRed     color = "0;1;31"
	lightGreen   color = "0;1;32"
	lightYellow  color = "0;1;33"
	lightBlue    color = "0;1;34"
	lightMagenta color = "0;1;35"
)

// paint also disarms escape sequences in text, which comes from minions and
// must not drive the user's terminal.
func (p palette) paint(c color, text string) string {
	return p.wrap(c, strings.ReplaceAll(text, "\x1b", "?"))
}

// wrap colours text that has been through paint already.
func (p palette) wrap(c color, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0;0m"
}
