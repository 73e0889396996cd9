package target

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"time"

	"brine/internal/control"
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
	// Name is "master-0", "api-0" or "minion-" and the id. Records and the log file bear it.
	Name string
	Role history.Role
	// Master is the index of a master, or of an API's master.
	Master int
	// Minion is set for a minion, and Group for a minion or a salt-syndic.
	Minion, Group string
	// Root holds its configuration, keys and caches. An API has its master's.
	Root realsalt.Root
	// Salt is what it runs, or nil if it is built in.
	Salt *realsalt.Install
	// Env holds NAME=value entries for its next start.
	Env []string
	// PipeStderr, set by a Prepare hook, makes BreakStderr possible.
	PipeStderr bool

	argv     []string
	log      string
	recorder *history.Recorder
	patience time.Duration
	// exact has every sample take every figure afresh.
	exact      bool
	cacheFiles cacheCount
	estimator  proc.Estimator
	// control is set for a built-in master.
	control control.Client
	// opened, if set, reports whether it listens. It is then left alone until it has settled.
	opened func(context.Context) error
	// ready reports whether a started daemon serves yet. A minion has none.
	ready func(context.Context) error

	mu      sync.Mutex
	tree    *proc.Tree // nil while it is down on purpose
	stderr  *os.File   // the reading end of the pipe
	retired bool       // the run is over, so nothing may start it again
	helpers sync.WaitGroup
}

func (d *Daemon) start() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.retired || d.tree != nil {
		return fmt.Errorf("%s cannot be started now", d.Name)
	}
	spec := proc.Spec{Argv: d.argv, Env: d.Env, Dir: d.Root.Dir, Log: d.log}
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
			d.record(history.Record{Kind: history.Died, Text: fmt.Sprintf("%v; its log ends:\n%s", exit, proc.Tail(d.log, 10))})
		}
	})
	return nil
}

func (d *Daemon) record(record history.Record) {
	record.Name, record.Master, record.Minion = d.Name, d.Master, d.Minion
	d.recorder.Record(record)
}

func (d *Daemon) current() *proc.Tree {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.tree
}

// take marks the daemon as down on purpose, after a last sample, and returns its tree, if any.
func (d *Daemon) take() *proc.Tree {
	d.sample()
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

func (d *Daemon) retire() {
	d.mu.Lock()
	d.retired = true
	d.mu.Unlock()
	d.Kill()
	d.helpers.Wait()
}

// Restart kills the daemon if it runs, and starts it again. For a master or an API it
// returns once that answers. To heal a fault, give it a context that outlasts the window.
func (d *Daemon) Restart(ctx context.Context) error {
	d.Kill()
	if err := d.start(); err != nil {
		return err
	}
	if d.opened != nil {
		if err := d.await(ctx, d.opened); err != nil {
			return err
		}
		d.settle(ctx)
	}
	return d.await(ctx, d.ready)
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

// workerTitle matches "MWorker-0" and "MWorker-default-0", and not the queue that feeds them.
var workerTitle = regexp.MustCompile(`\bMWorker(-\S+)?$`)

// Workers lists a real master's worker processes. The built-in master's are
// goroutines, reached through Master.ControlSocket.
func (d *Daemon) Workers() ([]proc.Process, error) {
	if d.Role != history.RoleMaster || d.Salt == nil || !d.Salt.Versions.Titles {
		return nil, fmt.Errorf("%s has no worker processes that can be told by title, which takes real Salt with setproctitle", d.Name)
	}
	processes, err := d.Processes()
	workers := slices.DeleteFunc(processes, func(process proc.Process) bool { return !workerTitle.MatchString(process.Title) })
	// A child that a worker has forked bears its title.
	var own []proc.Process
	for _, worker := range workers {
		if !slices.ContainsFunc(workers, func(other proc.Process) bool { return other.PID == worker.Parent }) {
			own = append(own, worker)
		}
	}
	return own, err
}

// SuspendWriter is proc.Tree.SuspendWriter for the daemon's processes.
func (d *Daemon) SuspendWriter(ctx context.Context, dir string, after uint64) (*proc.Writer, error) {
	tree := d.current()
	if tree == nil {
		return nil, fmt.Errorf("%s: %w", d.Name, ErrDown)
	}
	return tree.SuspendWriter(ctx, dir, after)
}

// JobGate is where a built-in minion's jobs can be made to wait.
func (d *Daemon) JobGate() control.JobGate {
	return control.JobGate(filepath.Join(d.Root.Dir, "job_gate.ipc"))
}
