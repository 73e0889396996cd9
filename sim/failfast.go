package sim

import (
	"context"
	"time"

	"brine/internal/event"
	"brine/internal/wait"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/result"
)

// The history is judged again after leastPause, or after pauseFactor times as long as that last took.
const leastPause, pauseFactor = time.Second, 20

// haltOnViolation judges the growing history in dir as that of an interrupted run, and halts the run once it fails.
func haltOnViolation(ctx context.Context, dir string, checks []scenarios.Check, recorder event.Recorder, halt func()) {
	failed := false
	for pause := leastPause; wait.For(ctx, pause) == nil && recorder.Flush() == nil; {
		began := time.Now()
		judged, err := Judge(dir, checks)
		pause = max(leastPause, pauseFactor*time.Since(began))
		switch {
		case err != nil || judged.Verdict != result.Fail:
			failed = false
		case !failed:
			// A stall or a fault that explains it may not have been recorded yet.
			failed, pause = true, leastPause
		case ctx.Err() == nil:
			recorder.Record(&event.PhaseBegan{Phase: history.PhaseHalt})
			halt()
		}
	}
}
