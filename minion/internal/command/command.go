// Package command runs programs for the cmd module.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// MaxOutput bounds what is kept of each of a program's two streams.
const MaxOutput = 32 << 20

var (
	errTimedOut = errors.New("timed out")
	// ErrTooMuchOutput means that a program was killed for writing more than MaxOutput.
	ErrTooMuchOutput = fmt.Errorf("the command wrote more than %d MiB and was killed", MaxOutput>>20)
)

// Spec describes one run of a program.
type Spec struct {
	Argv []string
	Dir  string
	// Env is the whole environment. Its PATH is where Argv[0] is looked for.
	Env   map[string]string
	Stdin string
	// User, if not nil, is who the program runs as.
	User *syscall.Credential
	// Umask, if not 0, replaces the minion's.
	Umask fs.FileMode
	// Timeout, if not 0, is when the program and its children are killed.
	Timeout     time.Duration
	MergeStderr bool
}

// Result is how a program ended. Death by a signal gives its negated number as Retcode.
type Result struct {
	PID, Retcode   int
	Stdout, Stderr string
	TimedOut       bool
}

// Run waits until the program has ended and its output is closed, which its
// children may delay. When ctx ends, its whole process group is killed.
func Run(ctx context.Context, spec Spec) (Result, error) {
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	process, err := prepare(spec)
	if err != nil {
		return Result{}, err
	}
	streams, err := start(process, spec.MergeStderr)
	if err != nil {
		return Result{}, err
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	if spec.Timeout > 0 {
		defer time.AfterFunc(spec.Timeout, func() { abort(errTimedOut) }).Stop()
	}
	result := Result{PID: process.Process.Pid}
	spare := context.AfterFunc(ctx, func() {
		_ = syscall.Kill(-result.PID, syscall.SIGKILL)
		// A child that left the group must not keep the job waiting.
		for _, stream := range streams {
			_ = stream.Close()
		}
	})
	var readers sync.WaitGroup
	readers.Go(func() { result.Stdout = drain(streams[0], abort) })
	readers.Go(func() { result.Stderr = drain(streams[1], abort) })
	readers.Wait()
	err = process.Wait()
	spare()
	if result.TimedOut = errors.Is(context.Cause(ctx), errTimedOut); ctx.Err() != nil && !result.TimedOut {
		return result, context.Cause(ctx)
	}
	if process.ProcessState == nil {
		return result, err
	}
	result.Retcode = retcode(process.ProcessState)
	return result, nil
}

func prepare(spec Spec) (*exec.Cmd, error) {
	if len(spec.Argv) == 0 {
		return nil, errors.New("the command is empty")
	}
	path, found := Find(spec.Argv[0], spec.Env["PATH"])
	if !found {
		return nil, &fs.PathError{Op: "exec", Path: spec.Argv[0], Err: syscall.ENOENT}
	}
	process := &exec.Cmd{Path: path, Args: spec.Argv, Dir: spec.Dir, Env: []string{}}
	if spec.Umask != 0 {
		// The umask belongs to the whole minion, so only the child itself may change it.
		process.Path = "/bin/sh"
		process.Args = append([]string{"sh", "-c", fmt.Sprintf(`umask %o && exec "$@"`, spec.Umask), "sh", path}, spec.Argv[1:]...)
	}
	for name, text := range spec.Env {
		process.Env = append(process.Env, name+"="+text)
	}
	if spec.Stdin != "" {
		process.Stdin = strings.NewReader(spec.Stdin)
		// A child that holds the input open without reading must not keep the job waiting.
		process.WaitDelay = time.Second
	}
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: spec.User}
	return process, nil
}

// start returns the program's stdout and stderr.
func start(process *exec.Cmd, mergeStderr bool) ([2]io.ReadCloser, error) {
	stdout, err := process.StdoutPipe()
	if err != nil {
		return [2]io.ReadCloser{}, err
	}
	stderr := io.NopCloser(strings.NewReader(""))
	if mergeStderr {
		process.Stderr = process.Stdout
	} else if stderr, err = process.StderrPipe(); err != nil {
		return [2]io.ReadCloser{}, errors.Join(err, stdout.Close())
	}
	return [2]io.ReadCloser{stdout, stderr}, process.Start()
}

func drain(stream io.Reader, abort func(error)) string {
	var text strings.Builder
	// The only read error is the close that follows an abort, whose cause is reported.
	if n, _ := io.CopyN(&text, stream, MaxOutput+1); n > MaxOutput {
		abort(ErrTooMuchOutput)
	}
	return text.String()
}

func retcode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return -int(status.Signal())
	}
	return state.ExitCode()
}

// Find looks for a program in the folders of searchPath. A name with a slash is its own answer.
func Find(name, searchPath string) (string, bool) {
	if strings.Contains(name, "/") {
		return name, true
	}
	for dir := range strings.SplitSeq(cmp.Or(searchPath, "/bin:/usr/bin"), ":") {
		if path := dir + "/" + name; dir != "" && IsExecutable(path) {
			return path, true
		}
	}
	return "", false
}

// IsExecutable reports whether path is a file with an execute bit.
func IsExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
