// Package proc runs programs as process trees that cannot outlive this process.
//
// Each tree hangs from a watchdog: a copy of this executable that adopts the
// tree's orphans and waits on a pipe. When the pipe closes, on purpose or because
// this process has died, the watchdog kills whatever is left. A binary that
// must not be run again makes do with a process group; see startInGroup.
package proc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"brine/internal/host/self"
)

// Spec describes a program to start.
type Spec struct {
	// Argv is the program, looked up in PATH if it has no slash, and its arguments.
	Argv []string
	// Env holds NAME=value entries that are added to this process's environment.
	Env []string
	// Dir is the working folder; "" means this process's.
	Dir string
	// Log is a file that both output streams are appended to; "" discards them.
	Log string
	// Stdout and Stderr, if set, take their stream away from Log.
	Stdout, Stderr io.Writer
}

// Exit is how a program ended: with Code, or by Signal, and then Code is -1.
type Exit struct {
	Code   int
	Signal syscall.Signal
}

// Error words the exit, so that an unwanted one can be returned as an error.
func (e Exit) Error() string {
	if e.Signal != 0 {
		return "signal: " + e.Signal.String()
	}
	return fmt.Sprintf("exit status %d", e.Code)
}

// Tree is a started program with all its descendants. Its methods may be called
// concurrently. Call Stop or Kill once it is no longer needed, even if it has ended.
type Tree struct {
	pid      int
	watchdog *exec.Cmd
	reaper   *exec.Cmd     // the process that answers for the CPU time of the others
	kill     func()        // leads to gone being closed, and may be called again
	exit     Exit          // set before done closes
	done     chan struct{} // the first process has ended
	gone     chan struct{} // every process has ended
}

// Start runs a program in a process group of its own, out of reach of the terminal's Ctrl-C.
func Start(spec Spec) (*Tree, error) {
	if len(spec.Argv) == 0 {
		return nil, errors.New("no program to start")
	}
	if spec.Log != "" {
		log, err := os.OpenFile(spec.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return nil, err
		}
		defer log.Close()
		if spec.Stdout == nil {
			spec.Stdout = log
		}
		if spec.Stderr == nil {
			spec.Stderr = log
		}
	}
	start := startInGroup
	if self.Serves.Load() {
		start = startWatched
	}
	tree := &Tree{done: make(chan struct{}), gone: make(chan struct{})}
	if err := start(tree, spec); err != nil {
		return nil, fmt.Errorf("start %s: %w", spec.Argv[0], err)
	}
	return tree, nil
}

// command runs argv in the folder and environment of the spec, with its streams.
func (spec Spec) command(argv ...string) *exec.Cmd {
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir, command.Stdout, command.Stderr = spec.Dir, spec.Stdout, spec.Stderr
	command.Env = append(command.Environ(), spec.Env...)
	command.WaitDelay = 5 * time.Second
	return command
}

func startWatched(t *Tree, spec Spec) error {
	own, err := os.Executable()
	if err != nil {
		return err
	}
	watchdog := spec.command(append([]string{cmp.Or(lastingExecutable, own)}, spec.Argv...)...)
	watchdog.Args[0], watchdog.SysProcAttr = watchdogName, &syscall.SysProcAttr{Setsid: true}
	if spec.Argv[0] == own {
		watchdog.Env = append(watchdog.Env, self.ChildVariable+"=1")
	}
	lifeline, reports, err := startWithPipes(watchdog)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(reports)
	var started startReport
	if err := decoder.Decode(&started); err != nil {
		started.Error = "its watchdog did not answer: " + err.Error()
	}
	if started.Error != "" {
		_, _ = lifeline.Close(), reports.Close()
		_ = watchdog.Wait()
		return errors.New(started.Error)
	}
	t.pid, t.watchdog, t.reaper, t.kill = started.PID, watchdog, watchdog, func() { _ = lifeline.Close() }
	go func() {
		defer reports.Close()
		t.follow(decoder)
	}()
	return nil
}

func startWithPipes(watchdog *exec.Cmd) (lifeline, reports *os.File, err error) {
	theirLifeline, lifeline, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer theirLifeline.Close()
	reports, theirReports, err := os.Pipe()
	if err != nil {
		return nil, nil, errors.Join(err, lifeline.Close())
	}
	defer theirReports.Close()
	watchdog.ExtraFiles = []*os.File{theirLifeline, theirReports}
	if err := watchdog.Start(); err != nil {
		return nil, nil, errors.Join(err, lifeline.Close(), reports.Close())
	}
	return lifeline, reports, nil
}

func (t *Tree) follow(reports *json.Decoder) {
	if err := reports.Decode(&t.exit); err != nil {
		// Someone killed the watchdog, so the group is all that can still be found.
		_ = syscall.Kill(-t.pid, syscall.SIGKILL)
		t.exit = Exit{Code: -1, Signal: syscall.SIGKILL}
	}
	close(t.done)
	_ = t.watchdog.Wait()
	t.kill()
	close(t.gone)
}

// Run runs a program to its end, or to the end of ctx, and kills what it leaves behind.
// A status other than 0 is returned as an Exit.
func Run(ctx context.Context, spec Spec) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	tree, err := Start(spec)
	if err != nil {
		return err
	}
	defer tree.Kill()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-tree.done:
	}
	if tree.exit.Code != 0 {
		return tree.exit
	}
	return nil
}

// PID is the id of the first process.
func (t *Tree) PID() int { return t.pid }

// Done is closed when the first process has ended. Its descendants may still run.
func (t *Tree) Done() <-chan struct{} { return t.done }

// Exit waits for the first process to end, and says how it did.
func (t *Tree) Exit() Exit {
	<-t.done
	return t.exit
}

// Signal sends a signal to the first process alone.
func (t *Tree) Signal(signal syscall.Signal) error {
	if isClosed(t.done) {
		return os.ErrProcessDone
	}
	return syscall.Kill(t.pid, signal)
}

// SignalAll sends a signal to every process: SIGSTOP freezes the tree and SIGCONT thaws it.
func (t *Tree) SignalAll(signal syscall.Signal) error {
	if isClosed(t.gone) {
		return os.ErrProcessDone
	}
	signalTree(t.watchdog.Process.Pid, t.pid, signal)
	return nil
}

// Stop asks the first process to end, waits up to grace for it, and then kills what is left.
func (t *Tree) Stop(grace time.Duration) {
	// A frozen process cannot act on the request.
	_ = t.SignalAll(syscall.SIGCONT)
	_ = t.Signal(syscall.SIGTERM)
	timer := time.NewTimer(grace)
	defer timer.Stop()
	select {
	case <-t.done:
	case <-timer.C:
	}
	t.Kill()
}

// Kill ends every process at once, and returns when they have gone.
func (t *Tree) Kill() {
	t.kill()
	<-t.gone
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}
