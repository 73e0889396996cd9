package proc

import (
	"context"
	"slices"
	"time"

	"brine/internal/wait"
)

const (
	quietPoll  = 50 * time.Millisecond
	quietPolls = 6
	// quietTimeout bounds the wait for a quiet that a busy daemon may never reach.
	quietTimeout = 30 * time.Second
)

// AwaitQuiet waits until none of the processes has been busy for a moment. Where they cannot be listed, it does not wait.
func (t *Tree) AwaitQuiet(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, quietTimeout)
	defer cancel()
	for quiet := 0; quiet < quietPolls && wait.For(ctx, quietPoll) == nil; quiet++ {
		processes, err := t.Processes()
		if err != nil {
			return
		}
		if slices.ContainsFunc(processes, func(process Process) bool { return process.Busy }) {
			quiet = -1
		}
	}
}
