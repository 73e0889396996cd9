package managed

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"brine/internal/control"
	"brine/internal/wire/netconn"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

// trapTurn is how long the wait for a job may keep a minion from other faults.
const trapTurn = time.Second

func (d *deployment) CatchJobs(ctx context.Context, minion *daemon.Daemon, turn deploy.Turn, hold func(jid string, midway bool)) (err error) {
	if d.minionSalt == nil {
		return keepJobGate(ctx, minion, hold)
	}
	for alive := true; alive && err == nil && ctx.Err() == nil; {
		alive, err = turn(func() error { return suspendJob(ctx, minion, hold) })
	}
	return err
}

func suspendJob(ctx context.Context, minion *daemon.Daemon, hold func(jid string, midway bool)) error {
	ctx, cancel := context.WithTimeout(ctx, trapTurn)
	defer cancel()
	job, err := minion.SuspendWriter(ctx, minion.ProcDir(), control.FirstPage)
	if job == nil {
		return err
	}
	hold(filepath.Base(job.Path), job.Written == control.FirstPage)
	if err := minion.Signal(job.PID, syscall.SIGCONT); !daemon.HasEnded(err) {
		return err
	}
	return nil
}

func jobGate(minion *daemon.Daemon) string { return filepath.Join(minion.Root.Dir, "job_gate.ipc") }

// keepJobGate holds the built-in minion's jobs, which are goroutines, at the same point.
func keepJobGate(ctx context.Context, minion *daemon.Daemon, hold func(jid string, midway bool)) error {
	listener, err := net.Listen("unix", jobGate(minion))
	if err != nil {
		return fmt.Errorf("opening the job gate of %s, which one fault can keep at a time: %w", minion.Minion, err)
	}
	var busy sync.Mutex
	defer netconn.Serve(listener, netconn.Logger(nil), func(_ context.Context, conn net.Conn) {
		if !busy.TryLock() {
			return
		}
		defer busy.Unlock()
		if jid, unwritten, err := control.ReadWaitingJob(conn); err == nil {
			hold(jid, unwritten > 0)
		}
	}).Close()
	<-ctx.Done()
	return nil
}
