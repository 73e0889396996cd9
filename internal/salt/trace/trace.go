// Package trace is what a real minion asked of its master in one job, for simulated ones to ask again.
package trace

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
)

// Repertoire has the traces of one kind of minion, by the Key of their call. It is only read.
type Repertoire map[string]*Trace

// Trace is one call, with an empty file cache and then with a full one.
type Trace struct{ Cold, Warm Run }

// Run is the requests of one job, and its return.
type Run struct {
	Steps []Step
	// Tail is the time from the last reply to the return.
	Tail    time.Duration
	Return  any
	Retcode int
	// Out names the outputter.
	Out string
}

// Step is one request, Pause after the reply to the one before.
type Step struct {
	Pause time.Duration
	// Connection numbers those of the job. Last is set if it is then closed.
	Connection int
	Last       bool
	Command    string
	// Fields are those that do not depend on the minion, and Bytes the size of the whole request.
	Fields *value.Map
	Bytes  int
}

// Pauses is the time that the minion took for itself.
func (r *Run) Pauses() time.Duration {
	total := r.Tail
	for _, step := range r.Steps {
		total += step.Pause
	}
	return total
}

// Digest stands for a text that must not be stored.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:10])
}

// Key is the same for calls that differ only in how they are written, or in how they wait their turn.
func Key(function string, arg []any) string {
	positional, given := saltyaml.JobArguments(arg)
	keywords := value.NewMap()
	for _, name := range slices.Sorted(slices.Values(given.Names())) {
		if name != "queue" && name != "concurrent" {
			keywords.Set(name, given.Get(name))
		}
	}
	if function == "state.apply" && len(positional) == 0 && !keywords.Has("mods") {
		function = "state.highstate"
	} else if function == "state.apply" {
		function = "state.sls"
	}
	return Digest(value.Repr([]any{function, append([]any{}, positional...), keywords}))
}
