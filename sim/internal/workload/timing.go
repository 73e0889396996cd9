package workload

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/scenarios"
)

// Timing is what a scenario tells beforehand of how long a workload's submissions take.
type Timing struct {
	// Via is the tool that its jobs are to go through, or "" if it sends none.
	Via string
	// RunTime is how long a job runs, as far as the scenario says.
	RunTime time.Duration
	// MakesRequests is set if a job may ask the master for something.
	MakesRequests bool
	// Timeout is how long brine's own caller waits.
	Timeout time.Duration
}

// TimingOf has callers wait for at least patience, unless the workload has a timeout. Learnt is the longest that a job which is replayed can take.
func TimingOf(w scenarios.Workload, groups []scenarios.Group, patience, learnt time.Duration) Timing {
	var t Timing
	var function string
	switch options := w.Options.(type) {
	case *job:
		t.Via, function = options.Via, options.Function
		if function == "test.sleep" && len(options.Args) > 0 {
			seconds, _ := strconv.ParseFloat(value.Str(options.Args[0]), 64)
			t.RunTime = time.Duration(min(seconds, longestRun.Seconds()) * float64(time.Second))
		}
	case *state:
		t.Via, function, t.RunTime = options.Via, "state.apply", options.Sleep
	case *reaction:
		t.Via, function = ViaReactor, "test.echo"
	case *batch:
		t.Via, function = "cli", "test.echo"
	case *ownSchedule:
		t.Via, function = viaSchedule, "state.apply"
	default:
		return Timing{Timeout: cmp.Or(w.Timeout, max(requestTimeout, patience))}
	}
	t.MakesRequests = !strings.HasPrefix(function, "test.") && !strings.HasPrefix(function, "grains.")
	if t.RunTime = max(t.RunTime, 0); t.MakesRequests {
		t.RunTime = max(t.RunTime, learnt)
	}
	for _, group := range groups {
		for pattern, behaviour := range group.Behaviour {
			if match.Glob(pattern, function) {
				t.RunTime = max(t.RunTime, behaviour.Time.Max, behaviour.Time.P99)
			}
		}
	}
	if t.Via == viaSchedule || t.Via == viaSaltCall {
		t.Via, patience = "", max(patience, requestTimeout+t.RunTime)
	}
	t.Timeout = cmp.Or(w.Timeout, max(jobTimeout+t.RunTime, patience))
	return t
}

// longestRun keeps sums of times from overflowing.
const longestRun = 1000 * time.Hour
