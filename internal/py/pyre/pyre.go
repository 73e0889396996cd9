// Package pyre runs Python's regular expressions, which have look-around and
// back-references that Go's lack. It translates them for regexp2 and bounds
// the time that one search may take.
package pyre

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/dlclark/regexp2/v2"
)

const (
	maxPattern = 64 << 10
	// timeLimit is for one try. A search gets two, as a paused process overruns any limit.
	timeLimit = 500 * time.Millisecond
	// penalty is how long a pattern that overran fails at once, so that a fleet pays for it once.
	penalty = 10 * time.Second
)

// ErrPattern is wrapped by every error of Compile.
var ErrPattern = errors.New("bad regular expression")

// Flags change how a pattern matches.
type Flags int

// IgnoreCase and Multiline are Python's re.I and re.M. Anchored matches only at the start, as re.match does.
const (
	IgnoreCase Flags = 1 << iota
	Multiline
	Anchored
)

// Regexp is a compiled pattern, safe for concurrent use.
type Regexp struct {
	source    string
	compiled  *regexp2.Regexp
	overranAt atomic.Pointer[time.Time]
}

// Compile reads a pattern in Python's syntax.
func Compile(pattern string, flags Flags) (*Regexp, error) {
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("%w: longer than %d KiB", ErrPattern, maxPattern>>10)
	}
	translated, err := translate(pattern)
	if err != nil {
		return nil, fmt.Errorf("%w %q: %w", ErrPattern, pattern, err)
	}
	options := regexp2.None
	if flags&IgnoreCase != 0 {
		options |= regexp2.IgnoreCase
	}
	if flags&Multiline != 0 {
		options |= regexp2.Multiline
	}
	compiled, err := regexp2.Compile(translated, options, regexp2.OptionMaintainCaptureOrder())
	if err == nil && flags&Anchored != 0 {
		// The line end closes any comment that ends a verbose pattern, and (?x) ignores it.
		compiled, err = regexp2.Compile(`\A(?:`+translated+"(?x)\n)", options, regexp2.OptionMaintainCaptureOrder())
	}
	if err != nil {
		return nil, fmt.Errorf("%w %q: %w", ErrPattern, pattern, err)
	}
	compiled.MatchTimeout = timeLimit
	return &Regexp{source: pattern, compiled: compiled}, nil
}

func bounded[T any](re *Regexp, search func() (T, error)) (T, error) {
	if last := re.overranAt.Load(); last == nil || time.Since(*last) > penalty {
		for range 2 {
			if found, err := search(); err == nil {
				return found, nil
			}
		}
		re.overranAt.Store(new(time.Now()))
	}
	var none T
	// The library's own error quotes the text, which could be a secret.
	return none, fmt.Errorf("regular expression %q takes over %v or too much memory; simplify it", re.source, timeLimit)
}

// Matches reports whether the pattern is found in text.
func (re *Regexp) Matches(text string) (bool, error) {
	return bounded(re, func() (bool, error) { return re.compiled.MatchString(text) })
}

// Match is one occurrence: its place in bytes, and the text of each group from
// 0, which is nil for a group that took no part.
type Match struct {
	Start, End int
	Groups     []any
}

// Find returns up to limit occurrences, in order.
func (re *Regexp) Find(text string, limit int) ([]Match, error) {
	return bounded(re, func() ([]Match, error) {
		var all []Match
		started := time.Now()
		found, err := re.compiled.FindStringMatch(text)
		for ; found != nil && err == nil; found, err = re.compiled.FindNextMatch(found) {
			if all = append(all, convert(found)); len(all) >= limit {
				break
			}
			if time.Since(started) > 2*timeLimit {
				return nil, context.DeadlineExceeded
			}
		}
		return all, err
	})
}

func convert(found *regexp2.Match) Match {
	start, length := found.ByteRange()
	match := Match{Start: start, End: start + length}
	for _, group := range found.Groups() {
		var text any
		if len(group.Captures) > 0 {
			text = group.String()
		}
		match.Groups = append(match.Groups, text)
	}
	return match
}

// GroupIndex returns the number of the group with a name or number, or -1.
func (re *Regexp) GroupIndex(name string) int { return re.compiled.GroupNumberFromName(name) }
