package state

import (
	"errors"
	"fmt"
	"time"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/minion/internal/highstate"
	"brine/minion/internal/hostfs"
)

// verdict is a state's result. The zero value fails, so that nothing passes by omission.
type verdict int

const (
	failure verdict = iota
	success
	// wouldChange is Salt's result None, under test=True.
	wouldChange
)

type outcome struct {
	verdict  verdict
	changes  *value.Map
	comment  string
	warnings []any
	// skipWatch keeps a state from reacting to what it watches.
	skipWatch bool
	// skipped means that its requisites kept the state from running.
	skipped bool
	// malformed marks a state that Salt would not call, whose entry is shorter.
	malformed bool
}

func unchanged(format string, args ...any) outcome { return changed(nil, format, args...) }

func changed(changes *value.Map, format string, args ...any) outcome {
	return outcome{verdict: success, changes: changes, comment: fmt.Sprintf(format, args...)}
}

func predicted(changes *value.Map, format string, args ...any) outcome {
	return outcome{verdict: wouldChange, changes: changes, comment: fmt.Sprintf(format, args...)}
}

func refused(format string, args ...any) outcome {
	return outcome{verdict: failure, comment: fmt.Sprintf(format, args...)}
}

// malformedError is a fault in a declaration that Salt too finds before the call.
type malformedError string

func (e malformedError) Error() string { return string(e) }

func malformedf(format string, args ...any) error {
	return malformedError(fmt.Sprintf(format, args...) + "\n")
}

func failed(err error) outcome {
	if fault, ok := errors.AsType[malformedError](err); ok {
		return outcome{verdict: failure, comment: string(fault), malformed: true}
	}
	if pycall.KindOf(err) == pycall.Unexpected {
		return refused("An exception occurred in this state: %s", hostfs.Describe(err))
	}
	return refused("%v", err)
}

func notFound(chunk *highstate.Chunk) outcome {
	return failed(malformedf("State '%[1]s.%[2]s' was not found in SLS '%[3]s'\nReason: '%[1]s.%[2]s' is not available.", chunk.Module, chunk.Function, chunk.SLS))
}

// entry words o as Salt's answer does.
func (o outcome) entry(chunk *highstate.Chunk, number int, started time.Time) *value.Map {
	result := map[verdict]any{failure: false, success: true, wouldChange: nil}[o.verdict]
	entry := value.NewMap("name", chunk.Name, "changes", o.changes.Copy(), "result", result, "comment", o.comment)
	if o.malformed {
		return entry.Set("__run_num__", number)
	}
	if len(o.warnings) > 0 {
		entry.Set("warnings", o.warnings)
	}
	if o.skipWatch {
		entry.Set("skip_watch", true)
	}
	if o.skipped {
		entry.Set("__state_ran__", false)
	}
	if entry.Set("__sls__", chunk.SLS); chunk.SLS == "" {
		entry.Set("__sls__", nil)
	}
	return entry.Set("__run_num__", number).
		Set("start_time", started.Format("15:04:05.000000")).
		Set("duration", float64(time.Since(started).Microseconds())/1000).
		Set("__id__", chunk.ID)
}
