package check

import (
	"path"
	"regexp"
	"strings"
)

var (
	frameLine = regexp.MustCompile(`^[ |]+File "(.*)", line \d+(?:, in (.+))?$`)
	// exceptionLine follows the frames. It is indented only within a group of exceptions.
	exceptionLine = regexp.MustCompile(`^(?: +\| )?((?:[\w<>]+\.)*(\w+)(?::.*)?)$`)
	chainLine     = regexp.MustCompile(`^(During handling of the above exception|The above exception was the direct cause)`)
	// goStack is how brine's own daemons show a crash.
	goStack = regexp.MustCompile(`goroutine \d+ \[running`)
)

// traceback is the end of one in a log.
type traceback struct {
	// exception is the bare name of the class, and frame the file and function that raised it.
	exception, frame string
	// said is the line with the exception's message.
	said string
}

// tracebacksIn returns each that a log entry has, and of a chain the last.
func tracebacksIn(entry string) (found []traceback) {
	headline, _, _ := strings.Cut(entry, "\n")
	if goStack.MatchString(entry) {
		return []traceback{{"panic", "Go", shortened(headline)}}
	}
	open, chained := false, false
	for line := range strings.SplitSeq(entry, "\n") {
		if strings.Contains(line, "Traceback (most recent call last)") {
			if chained {
				found = found[:len(found)-1]
			}
			found, open, chained = append(found, traceback{"an exception", "an unknown place", shortened(headline)}), true, false
		} else if !open {
			chained = chained || (len(found) > 0 && chainLine.MatchString(line))
		} else if frame := frameLine.FindStringSubmatch(line); frame != nil {
			// The folder and the line's number differ between installs and releases.
			found[len(found)-1].frame = strings.TrimSuffix(path.Base(frame[1])+":"+frame[2], ":")
		} else if raised := exceptionLine.FindStringSubmatch(line); raised != nil {
			found[len(found)-1].exception, found[len(found)-1].said, open = raised[2], shortened(raised[1]), false
		}
	}
	return found
}

func shortened(line string) string {
	const longest = 300
	return strings.ToValidUTF8(line[:min(len(line), longest)], "")
}
