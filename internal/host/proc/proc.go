// Package proc runs programs as process trees that cannot outlive this process.
//
// Each tree hangs from a watchdog: a copy of this executable that adopts the
// tree's orphans and waits on a pipe. When the pipe closes, on purpose or because
// this process has died, the watchdog kills whatever is left.
package proc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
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
	lifeline *os.File
	exit     Exit          // set before done closes
	done     chan struct{} // the first process has ended
	gone     chan struct{} // every process has ended
}

// Start runs a program in a process group of its own, out of reach of the terminal's Ctrl-C.
func Start(spec Spec) (*Tree, error) {
	watchdog, err := watchdogCommand(spec)
	if err != nil {
		return nil, err
	}
	if spec.Log != "" {
		log, err := os.OpenFile(spec.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return nil, err
		}
		defer log.Close()
		if watchdog.Stdout == nil {
			watchdog.Stdout = log
		}
		if watchdog.Stderr == nil {
			watchdog.Stderr = log
		}
	}
	lifeline, reports, err := startWithPipes(watchdog)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", spec.Argv[0], err)
	}
	decoder := json.NewDecoder(reports)
	var started startReport
	if err := decoder.Decode(&started); err != nil {
		started.Error = "its watchdog did not answer: " + err.Error()
	}
	if started.Error != "" {
		_, _ = lifeline.Close(), reports.Close()
		_ = watchdog.Wait()
		return nil, fmt.Errorf("start %s: %s", spec.Argv[0], started.Error)
	}
	tree := &Tree{pid: started.PID, watchdog: watchdog, lifeline: lifeline, done: make(chan struct{}), gone: make(chan struct{})}
	go func() {
		defer reports.Close()
		tree.follow(decoder)
	}()
	return tree, nil
}

func watchdogCommand(spec Spec) (*exec.Cmd, error) {
	if len(spec.Argv) == 0 {
		return nil, errors.New("no program to start")
	}
	self, err := ownExecutable()
	if err != nil {
		return nil, err
	}
	watchdog := exec.Command(self, spec.Argv...)
	watchdog.Args[0] = watchdogName
	watchdog.Dir = spec.Dir
	watchdog.Env = append(watchdog.Environ(), spec.Env...)
	watchdog.Stdout, watchdog.Stderr = spec.Stdout, spec.Stderr
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	watchdog.WaitDelay = 5 * time.Second
	return watchdog, nil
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
	_ = t.lifeline.Close()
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
	_ = t.lifeline.Close()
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
