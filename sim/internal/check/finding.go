package check

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"brine/scenarios"
	"brine/sim/result"
)

const maxExamples, maxSignatures = 10, 100

// finding collects what one check saw.
type finding struct {
	result.Check
	remarks map[string]int64
	// suspected counts what looks like a violation and will be judged at the end.
	suspected int64
	// wishes has the waits that should go on, while the run does.
	wishes map[Wait]Overtime
	// enough is how long shortWait would have had to be.
	shortWait Wait
	enough    time.Duration
	// known matches the violations that are allowed.
	known []*regexp.Regexp
	// optional is set for a check that nobody asked for by name, which is left out if it has nothing to examine.
	optional bool
	// unasked is set for one that has no part in the verdict.
	unasked bool
}

// allow adds known defects. A pattern matches whole words, so that one function's name does not cover another's.
func (f *finding) allow(patterns []scenarios.Pattern) {
	for _, pattern := range patterns {
		if compiled, err := regexp.Compile(`(^|\b|\W)(` + string(pattern) + `)($|\b|\W)`); err == nil {
			f.known = append(f.known, compiled)
		}
	}
}

// violation says where a promise was broken.
type violation struct {
	at         time.Duration
	submission int64
	minion     string
	jid        string
	cause      string
}

// violated counts a violation whose signature is its check and cause.
func (f *finding) violated(v violation, format string, args ...any) {
	f.signed(f.Name+" "+v.cause, v, format, args...)
}

// signed counts a violation, unless it is allowed, and keeps it if it is among the earliest.
func (f *finding) signed(signature string, v violation, format string, args ...any) {
	if slices.ContainsFunc(f.known, func(known *regexp.Regexp) bool {
		return known.MatchString(signature + ": " + fmt.Sprintf(format, args...))
	}) {
		f.Excused++
		f.Allowed = tallied(f.Allowed, signature)
		return
	}
	f.Violations++
	f.Signatures = tallied(f.Signatures, signature)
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

func tallied(counts map[string]int64, signature string) map[string]int64 {
	if counts == nil {
		counts = map[string]int64{}
	}
	if len(counts) >= maxSignatures && counts[signature] == 0 {
		signature = "others"
	}
	counts[signature]++
	return counts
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
	for _, signature := range slices.Sorted(maps.Keys(f.Allowed)) {
		f.note("%d allowed: %s", f.Allowed[signature], signature)
	}
	if f.enough > 0 {
		f.note("%s: %v would outlast those timers", f.shortWait, f.enough)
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
