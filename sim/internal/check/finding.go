package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"brine/sim/result"
)

const maxExamples = 10

// finding collects what one check saw.
type finding struct {
	result.Check
	remarks map[string]int64
	// suspected counts what looks like a violation and will be judged at the end.
	suspected int64
}

// violation says where a promise was broken.
type violation struct {
	at         time.Duration
	submission int64
	minion     string
	jid        string
	cause      string
}

// violated counts a violation and keeps it if it is among the earliest.
func (f *finding) violated(v violation, format string, args ...any) {
	f.Violations++
	if f.Causes == nil {
		f.Causes = map[string]int64{}
	}
	f.Causes[v.cause]++
	if len(f.Examples) == maxExamples && v.at.Seconds() > f.Examples[maxExamples-1].AtSeconds {
		return
	}
	f.Examples = append(f.Examples, result.Example{
		AtSeconds: v.at.Seconds(), Submission: v.submission, Minion: v.minion, JID: v.jid, Cause: v.cause,
		Text: fmt.Sprintf("at %s, ", seconds(v.at)) + fmt.Sprintf(format, args...),
	})
	// A total order makes the examples the same however the violations were come upon.
	slices.SortFunc(f.Examples, func(a, b result.Example) int {
		return cmp.Or(cmp.Compare(a.AtSeconds, b.AtSeconds), cmp.Compare(a.Text, b.Text))
	})
	f.Examples = f.Examples[:min(len(f.Examples), maxExamples)]
}

// excuse counts something that the check does not hold against the target.
func (f *finding) excuse(reason string) {
	f.Excused++
	f.remark("excused: " + reason)
}

// doubt counts something that may be a violation. It rules out a pass.
func (f *finding) doubt(reason string) {
	f.Undecided++
	f.remark("undecided: " + reason)
}

// remark counts something worth telling.
func (f *finding) remark(text string) {
	if f.remarks == nil {
		f.remarks = map[string]int64{}
	}
	f.remarks[text]++
}

func (f *finding) note(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}

func (f *finding) conclude(unit string) result.Check {
	f.Unit = unit
	for _, text := range slices.Sorted(maps.Keys(f.remarks)) {
		f.note("%d %s", f.remarks[text], text)
	}
	if f.Examples == nil {
		f.Examples = []result.Example{}
	}
	switch {
	case f.Violations > 0:
		f.Verdict = result.Fail
	case f.Examined == 0:
		f.Verdict = result.Inconclusive
		f.note("there were no %s to examine", unit)
	case f.Undecided > 0:
		f.Verdict = result.Inconclusive
	default:
		f.Verdict = result.Pass
	}
	return f.Check
}

func seconds(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

func times(n int) string {
	if n == 2 {
		return "twice"
	}
	return fmt.Sprintf("%d times", n)
}

// Reasons that several checks give.
const (
	becauseStalled    = "brine itself stalled for long enough to explain it"
	becauseIncomplete = "the run ended early"
	becauseBusGap     = "brine was not listening to the bus at the time"
)
