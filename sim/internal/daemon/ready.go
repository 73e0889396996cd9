package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"brine/internal/host/proc"
	"brine/internal/wait"
)

const (
	readyPoll = 50 * time.Millisecond
	// tryTimeout bounds one try, so that a request lost in a starting master is sent again.
	tryTimeout = 5 * time.Second
	// refusalPatience is how long a daemon may answer, and yet refuse.
	refusalPatience = 15 * time.Second
)

// ErrRefuses is for Ready to wrap if the daemon answers, but with an error.
var ErrRefuses = errors.New("it answers with an error")

// await calls ready, if there is one, until it succeeds. It gives up when the daemon
// ends or its patience does, with the end of the log.
func (d *Daemon) await(ctx context.Context, ready func(context.Context) error) error {
	tree := d.current()
	if ready == nil {
		return nil
	} else if tree == nil {
		return fmt.Errorf("%s: %w", d.Name, ErrDown)
	}
	limited, cancel := context.WithTimeout(ctx, d.Patience)
	defer cancel()
	go func() {
		select {
		case <-tree.Done():
			cancel()
		case <-limited.Done():
		}
	}()
	var last error
	silentAt := time.Now()
	for again := true; again; again = wait.For(limited, readyPoll) == nil {
		try, cancelTry := context.WithTimeout(limited, tryTimeout)
		err := ready(try)
		cancelTry()
		switch {
		case err == nil:
			return nil
		case !errors.Is(err, ErrRefuses):
			silentAt = time.Now()
		case time.Since(silentAt) > refusalPatience:
			return fmt.Errorf("%s did not come up: %w; %s ends:\n%s", d.Name, err, d.Log, proc.Tail(d.Log, tailLines))
		}
		if last == nil || limited.Err() == nil { // The last try was only cut short.
			last = err
		}
	}
	problem := fmt.Sprintf("did not come up within %v (%v)", d.Patience, last)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !errors.Is(limited.Err(), context.DeadlineExceeded):
		problem = fmt.Sprintf("ended as it started (%v)", tree.Exit())
	}
	return fmt.Errorf("%s %s; %s ends:\n%s", d.Name, problem, d.Log, proc.Tail(d.Log, tailLines))
}

// Settle waits until it has stopped working on its own start. Salt's master answers
// as soon as one worker is up, and load sent then would meet fewer workers, on busy cores.
func (d *Daemon) Settle(ctx context.Context) {
	if tree := d.current(); tree != nil {
		tree.AwaitQuiet(ctx)
	}
}
