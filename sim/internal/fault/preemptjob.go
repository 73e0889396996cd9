package fault

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"brine/internal/control"
	"brine/internal/exit"
	"brine/internal/value"
	"brine/internal/wait"
	"brine/sim/internal/target"
)

const (
	// trapTurn is how long the wait for a job may keep a minion from other faults.
	trapTurn = time.Second
	// lastDetachingRelease is the last whose jobs are known to leave the minion's process group before they write.
	lastDetachingRelease = 2018
)

// preemptJob takes the processor from a job in the middle of its proc file, as a busy machine
// does for a moment. The job writes every byte itself, and finishes the file when it goes on.
type preemptJob struct {
	minionScope
	Hold time.Duration `yaml:"hold" min:"1ms" max:"24h" doc:"How long each job is suspended, one at a time on each minion. The end of the window releases it sooner."`
}

func newPreemptJob() any { return &preemptJob{Hold: 2 * time.Second} }

func (f *preemptJob) Prepare(setup *Setup) error {
	salt := setup.Target.MinionSalt
	if salt == nil {
		return setup.Target.Require("the fault preempt-job")
	}
	if salt.Release.Major <= lastDetachingRelease {
		return exit.Badf("the fault preempt-job cannot catch the jobs of Salt %s, which detach themselves as they start; torn-proc-file plants what it would provoke", salt.Release)
	}
	for _, group := range f.groups(setup.Start.Scenario) {
		if forks, set := group.Config.Lookup("multiprocessing"); set && !value.Truthy(forks) {
			return exit.Badf("the fault preempt-job needs jobs that are processes, but the group %s turns multiprocessing off", group.Name)
		}
	}
	return claimProcesses(setup, "preempt-job")
}

func (f *preemptJob) Inject(ctx context.Context, env *Env) error {
	return f.eachMinion(env, func(minion *target.Daemon) error {
		if minion.Salt == nil {
			return f.keepGate(ctx, env, minion)
		}
		var err error
		for lost := false; ctx.Err() == nil && err == nil && !lost; {
			lost = true
			err = env.withCustody(ctx, minion.Name, func(*ward) error {
				lost = false
				return f.suspendProcess(ctx, env, minion)
			})
		}
		return err
	})
}

func (f *preemptJob) suspendProcess(ctx context.Context, env *Env, minion *target.Daemon) error {
	turn, cancel := context.WithTimeout(ctx, trapTurn)
	defer cancel()
	job, err := minion.SuspendWriter(turn, procDir(minion), control.FirstPage)
	if job == nil {
		return err
	}
	f.hold(ctx, env, minion, filepath.Base(job.Path), job.Written == control.FirstPage)
	if err := minion.Signal(job.PID, syscall.SIGCONT); !hasEnded(err) {
		return err
	}
	return nil
}

// keepGate holds the built-in minion's jobs, which are goroutines, at the same point.
func (f *preemptJob) keepGate(ctx context.Context, env *Env, minion *target.Daemon) error {
	listener, err := net.Listen("unix", string(minion.JobGate()))
	if err != nil {
		return fmt.Errorf("opening the job gate of %s, which one fault can keep at a time: %w", minion.Minion, err)
	}
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	var holding sync.WaitGroup
	defer holding.Wait()
	var busy atomic.Bool
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		} else if err != nil {
			return err
		}
		if busy.Swap(true) {
			_ = conn.Close()
			continue
		}
		holding.Go(func() {
			defer conn.Close()
			defer busy.Store(false)
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			if jid, unwritten, err := control.ReadWaitingJob(conn); err == nil {
				f.hold(ctx, env, minion, jid, unwritten > 0)
			}
		})
	}
}

func (f *preemptJob) hold(ctx context.Context, env *Env, minion *target.Daemon, jid string, midway bool) {
	hit := hitOn(minion, "suspended with its proc file complete, as that is under a page")
	if hit.JID = jid; midway {
		hit.Text = fmt.Sprintf("suspended %d bytes into its proc file", control.FirstPage)
	}
	env.Hit(hit)
	_ = wait.For(ctx, f.Hold)
}

// procDir is where a minion keeps a file for each running job.
func procDir(minion *target.Daemon) string { return filepath.Join(minion.Root.CacheDir(), "proc") }
