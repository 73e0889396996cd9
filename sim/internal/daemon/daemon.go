// Package daemon supervises one process tree: it starts, signals and restarts it, and records
// what it logs, what it uses, and a death that nobody asked for.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"brine/internal/event"
	"brine/internal/host/proc"
	"brine/internal/salt/realsalt"
	"brine/sim/history"
)

// stopGrace is how long a daemon may take over a clean stop.
const stopGrace = 15 * time.Second

// ErrDown is returned for a signal to a daemon that is not running.
var ErrDown = errors.New("it is not running")

// Daemon is a master, API or real minion that brine started. Its methods are safe for
// concurrent use. An end that none of them caused is recorded as a death.
type Daemon struct {
	// Name is "master-0", "api-0" or "minion-" and the id. Events and the log file bear it.
	Name string
	Role history.Role
	// Subject has the index of a master or of an API's master, or a minion's id.
	event.Subject
	// Group is set for a minion or a salt-syndic.
	Group string
	// ServesAPI is set for a master whose API has no process of its own.
	ServesAPI bool
	// Builtin is set for one of brine's own daemons.
	Builtin bool
	// Root holds its configuration, keys and caches. An API has its master's.
	Root realsalt.Root

	// Env holds NAME=value entries.
	Argv, Env []string
	// Log is the file for its output, and Secret a text that is kept out of the history.
	Log, Secret string
	// PipeStderr makes BreakStderr possible.
	PipeStderr bool
	Recorder   event.Recorder
	OnDeath    func(Death)

	// Patience bounds the wait for it to come up, and Ready reports whether it has. A minion has no Ready.
	Patience time.Duration
	Ready    func(context.Context) error
	// Opened, if set, reports whether it listens. It is then left alone until it has settled.
	Opened func(context.Context) error

	// ExactSamples has every sample take every figure afresh, and ask Goroutines if there is one.
	ExactSamples bool
	Goroutines   func(context.Context) (int, error)
	// FollowsJobs has it look at the job cache too.
	FollowsJobs bool
	jobCache    jobCache
	cacheFiles  cacheCount
	estimator   proc.Estimator

	mu      sync.Mutex
	tree    *proc.Tree // nil while it is down on purpose
	stderr  *os.File   // the reading end of the pipe
	retired bool       // the run is over, so nothing may start it again
	helpers sync.WaitGroup
	// stopLog is set by the first start, and records the rest of the log.
	stopLog func()
}

// Start does not wait for it to come up.
func (d *Daemon) Start() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.retired || d.tree != nil {
		return fmt.Errorf("%s cannot be started now", d.Name)
	}
	if d.stopLog == nil {
		d.stopLog = d.followLog()
	}
	spec := proc.Spec{Argv: d.Argv, Env: d.Env, Dir: d.Root.Dir, Log: d.Log}
	if d.PipeStderr {
		writer, err := d.pipeToLog()
		if err != nil {
			return err
		}
		defer writer.Close()
		spec.Stderr = writer
	}
	tree, err := proc.Start(spec)
	if err != nil {
		return err
	}
	d.tree = tree
	d.helpers.Go(func() {
		if exit := tree.Exit(); d.current() == tree {
			reason := fmt.Sprintf("%v; its log ends:\n%s", exit, proc.Tail(d.Log, 10))
			d.Recorder.Record(&event.Died{Subject: d.Subject, Daemon: d.Name, Reason: reason})
			d.OnDeath(Death{Daemon: d.Name, Role: d.Role, Reason: fmt.Sprintf("%v; %s ends:\n%s", exit, d.Log, proc.Tail(d.Log, tailLines))})
		}
	})
	return nil
}

func (d *Daemon) current() *proc.Tree {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.tree
}

// Running is false while it is down on purpose.
func (d *Daemon) Running() bool { return d.current() != nil }

// take marks the daemon as down on purpose, after a last sample, and returns its tree, if any.
func (d *Daemon) take() *proc.Tree {
	d.Sample()
	d.mu.Lock()
	defer d.mu.Unlock()
	tree := d.tree
	d.tree = nil
	return tree
}

// Stop asks the daemon to end, and after 15 s kills what is left of it.
func (d *Daemon) Stop() {
	if tree := d.take(); tree != nil {
		tree.Stop(stopGrace)
	}
}

// Kill ends all its processes at once.
func (d *Daemon) Kill() {
	if tree := d.take(); tree != nil {
		tree.Kill()
	}
}

// Retire kills it for good, and records the rest of its log.
func (d *Daemon) Retire() {
	d.mu.Lock()
	d.retired = true
	d.mu.Unlock()
	d.Kill()
	d.helpers.Wait()
	if d.stopLog != nil {
		d.stopLog()
	}
}

// Restart kills the daemon if it runs, and starts it again. For a master or an API it
// returns once that answers. To heal a fault, give it a context that outlasts the window.
func (d *Daemon) Restart(ctx context.Context) error {
	d.Kill()
	if err := d.Start(); err != nil {
		return err
	}
	if d.Opened != nil {
		if err := d.await(ctx, d.Opened); err != nil {
			return err
		}
		d.Settle(ctx)
	}
	return d.await(ctx, d.Ready)
}

// Freeze stops all its processes with SIGSTOP.
func (d *Daemon) Freeze() error { return d.signalAll(syscall.SIGSTOP) }

// Thaw lets them go on.
func (d *Daemon) Thaw() error { return d.signalAll(syscall.SIGCONT) }

func (d *Daemon) signalAll(signal syscall.Signal) error {
	tree := d.current()
	if tree == nil {
		return fmt.Errorf("%s: %w", d.Name, ErrDown)
	}
	return tree.SignalAll(signal)
}

// Signal signals one process, provided that it is still the daemon's.
func (d *Daemon) Signal(pid int, signal syscall.Signal) error {
	processes, err := d.Processes()
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(processes, func(process proc.Process) bool { return process.PID == pid }) {
		return fmt.Errorf("process %d of %s: %w", pid, d.Name, os.ErrProcessDone)
	}
	return syscall.Kill(pid, signal)
}

// Processes lists its live processes, parents first. It needs Linux.
func (d *Daemon) Processes() ([]proc.Process, error) {
	tree := d.current()
	if tree == nil {
		return nil, fmt.Errorf("%s: %w", d.Name, ErrDown)
	}
	return tree.Processes()
}

// Tree is nil while it is down on purpose.
func (d *Daemon) Tree() *proc.Tree { return d.current() }

// SuspendWriter is proc.Tree.SuspendWriter for the daemon's processes.
func (d *Daemon) SuspendWriter(ctx context.Context, dir string, after uint64) (*proc.Writer, error) {
	tree := d.current()
	if tree == nil {
		return nil, fmt.Errorf("%s: %w", d.Name, ErrDown)
	}
	return tree.SuspendWriter(ctx, dir, after)
}

// HasEnded reports whether an error only says that a process is no more.
func HasEnded(err error) bool {
	return errors.Is(err, os.ErrProcessDone) || errors.Is(err, syscall.ESRCH)
}

// ProcDir is where a minion keeps a file for each running job.
func (d *Daemon) ProcDir() string { return filepath.Join(d.Root.CacheDir(), "proc") }
