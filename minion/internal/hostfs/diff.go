package hostfs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pmezard/go-difflib/difflib"
)

// maxDiff bounds the files that are compared line by line, which can take quadratic time.
const maxDiff = 2 << 20

// Diff describes the step from old to updated as Salt's file.managed does.
func Diff(old, updated Content) (string, error) {
	before, errBefore := old.head(maxDiff + 1)
	after, errAfter := updated.head(maxDiff + 1)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return "", err
	}
	switch wasBinary, isBinary := IsBinary(before), IsBinary(after); {
	case wasBinary && isBinary:
		return "Replace binary file", nil
	case wasBinary:
		return "Replace binary file with text file", nil
	case isBinary:
		return "Replace text file with binary file", nil
	case max(len(before), len(after)) > maxDiff:
		return "Replace large file", nil
	}
	return strings.Join(UnifiedDiff(slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))), ""), nil
}

// UnifiedDiff returns what Python's difflib.unified_diff yields for files without names.
func UnifiedDiff(before, after []string) []string {
	if slices.Equal(before, after) {
		return nil
	}
	lines := []string{"--- \n", "+++ \n"}
	add := func(mark string, texts []string) {
		for _, text := range texts {
			lines = append(lines, mark+text)
		}
	}
	for _, hunk := range difflib.NewMatcher(before, after).GetGroupedOpCodes(3) {
		first, last := hunk[0], hunk[len(hunk)-1]
		lines = append(lines, fmt.Sprintf("@@ -%s +%s @@\n", span(first.I1, last.I2), span(first.J1, last.J2)))
		for _, step := range hunk {
			if step.Tag == 'e' {
				add(" ", before[step.I1:step.I2])
				continue
			}
			add("-", before[step.I1:step.I2])
			add("+", after[step.J1:step.J2])
		}
	}
	return lines
}

func span(start, stop int) string {
	switch stop - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(stop)
	}
	return fmt.Sprintf("%d,%d", start+1, stop-start)
}

// IsBinary guesses as Salt does: the first 512 bytes hold a NUL, or over 30% of them are not text.
func IsBinary(data string) bool {
	data = data[:min(len(data), 512)]
	// The cut may have split the last character.
	unicode := len(data)-len(strings.ToValidUTF8(data, "")) < utf8.UTFMax
	odd := 0
	for _, c := range []byte(data) {
		if c < ' ' && strings.IndexByte("\n\r\t\f\b", c) < 0 || c == 0x7f || c > 0x7f && !unicode {
			odd++
		}
	}
	return strings.Contains(data, "\x00") || odd*10 > len(data)*3
}

// JoinLines ends each line with a newline.
func JoinLines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}
