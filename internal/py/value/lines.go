package value

import "strings"

// SplitLines breaks text where Python's str.splitlines does, and drops the line ends.
func SplitLines(text string) []string {
	var lines []string
	start := 0
	text = strings.ReplaceAll(text, "\r\n", "\n")
	for i, r := range text {
		if strings.ContainsRune("\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029", r) {
			lines = append(lines, text[start:i])
			start = i + len(string(r))
		}
	}
	if start < len(text) {
		lines = append(lines, text[start:])
	}
	return lines
}
