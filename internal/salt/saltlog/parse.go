package saltlog

import (
	"log/slog"
	"regexp"
	"strings"
)

// Line is what one line of a log says.
type Line struct {
	Level slog.Level
	Text  string
}

var lineForm = regexp.MustCompile(`^(?:\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d+ *\[[^\]]*\])?\[([A-Z]+) *\](?:\[\d+\])?(?: (.*))?$`)

// Parse reads a line of a Salt log file, or of its console ("[ERROR   ] text").
// It reports false for any other, such as the later lines of a traceback.
func Parse(line string) (Line, bool) {
	parts := lineForm.FindStringSubmatch(strings.TrimRight(line, "\r\n"))
	if parts == nil {
		return Line{}, false
	}
	level, err := ParseLevel(parts[1])
	return Line{Level: level, Text: parts[2]}, err == nil
}
