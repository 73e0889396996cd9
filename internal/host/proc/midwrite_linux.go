package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"brine/internal/host/rlimit"
	"brine/internal/wait"
)

// The events of F_NOTIFY.
const (
	onModify = 0x2
	onCreate = 0x4
)

const (
	trapPoll = 5 * time.Millisecond
	// stopPatience bounds the wait for a process to reach a stop that is a few system calls away.
	stopPatience = 10 * time.Second
)

// SuspendWriter waits, until ctx ends, for a process of the tree's first group to create a
// file in dir, and suspends it once it has written that many bytes, or all that it had to
// write. It returns nil if there was none. SIGCONT lets the writer finish the file.
//
// No signal interrupts a write to a file, and none sent from here could be timed to
// fall between two. So a limit on the size of files cuts the write short, which the
// writer answers by writing the rest, and the kernel itself sends SIGSTOP from within the
// first call. The limit is gone before the writer goes on. It needs Linux.
func (t *Tree) SuspendWriter(ctx context.Context, dir string, after uint64) (writer *Writer, err error) {
	if isClosed(t.done) {
		return nil, os.ErrProcessDone
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	// Which process will write is not known yet, so the whole group stops for a moment.
	trap, err := stopOn(dir, onCreate, -t.pid)
	if err != nil {
		return nil, err
	}
	defer func() {
		for _, pid := range descendants(t.watchdog.Process.Pid) {
			if writer == nil || pid != writer.PID {
				_ = syscall.Kill(pid, syscall.SIGCONT)
			}
		}
	}()
	sprung := awaitStop(ctx, t.pid)
	if err := trap.Close(); err != nil || !sprung {
		return nil, err
	}
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopPatience)
	defer cancel()
	for _, pid := range descendants(t.pid) {
		if group, _ := syscall.Getpgid(pid); group != t.pid || !awaitStop(patience, pid) {
			continue
		}
		if path := emptyFileOf(pid, dir); path != "" {
			return letWrite(patience, pid, path, after)
		}
	}
	return nil, nil
}

// letWrite continues a stopped process until its first write to path.
func letWrite(ctx context.Context, pid int, path string, most uint64) (*Writer, error) {
	before, err := rlimit.Set(pid, rlimit.FileSize, most)
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = rlimit.Set(pid, rlimit.FileSize, before) }() // It fails only if the process has ended.
	trap, err := stopOn(filepath.Dir(path), onModify, pid)
	if err != nil {
		return nil, err
	}
	defer trap.Close()
	if err := syscall.Kill(pid, syscall.SIGCONT); err != nil || !awaitStop(ctx, pid) {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	return &Writer{PID: pid, Path: path, Written: info.Size()}, nil
}

// stopOn has the kernel stop a process, or for a negative id a group, at the next event in dir. Closing the file cancels that.
func stopOn(dir string, event, id int) (*os.File, error) {
	trap, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	// The order matters: F_NOTIFY makes this process the owner of a file that has none.
	for _, setting := range [][2]int{{unix.F_SETOWN, id}, {unix.F_SETSIG, int(syscall.SIGSTOP)}, {unix.F_NOTIFY, event}} {
		if _, err := unix.FcntlInt(trap.Fd(), setting[0], setting[1]); err != nil {
			return nil, errors.Join(fmt.Errorf("watch %s, which takes a kernel with dnotify: %w", dir, err), trap.Close())
		}
	}
	return trap, nil
}

// awaitStop reports whether the process stopped before it or ctx ended.
func awaitStop(ctx context.Context, pid int) bool {
	for {
		process, err := Find(pid)
		if err != nil || process.Stopped || wait.For(ctx, trapPoll) != nil {
			return process.Stopped
		}
	}
}

// emptyFileOf returns an empty file in dir that the process has open, or "".
func emptyFileOf(pid int, dir string) string {
	entry, err := procfs.NewProc(pid)
	if err != nil {
		return ""
	}
	open, _ := entry.FileDescriptorTargets()
	i := slices.IndexFunc(open, func(path string) bool {
		if filepath.Dir(path) != dir {
			return false
		}
		info, err := os.Stat(path)
		return err == nil && info.Size() == 0
	})
	if i < 0 {
		return ""
	}
	return open[i]
}
