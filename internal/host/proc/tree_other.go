//go:build !linux

package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"brine/internal/host/self"
)

// Observable is true where trees can be listed and measured.
const Observable = false

var errNeedsLinux = fmt.Errorf("listing and measuring processes needs Linux: %w", errors.ErrUnsupported)

const lastingExecutable = ""

// adoptOrphans can do nothing here: the tree is the first process's group, and one that leaves it is lost.
func adoptOrphans() error { return nil }

// endUnadopted kills what the first process left, which the watchdog cannot wait for.
func endUnadopted(first int) { _ = syscall.Kill(-first, syscall.SIGKILL) }

func programAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func signalTree(watchdog, first int, signal syscall.Signal) {
	if !self.Serves.Load() {
		first = watchdog
	}
	_ = syscall.Kill(-first, signal)
}

func listTree(int, int, bool) ([]Process, error) { return nil, errNeedsLinux }

func treeCPU(int) (time.Duration, error) { return 0, errNeedsLinux }

// Confine keeps the tree on one core. It needs Linux.
func (*Tree) Confine(int) error { return errNeedsLinux }

// OpenStderr gives a new reader to the pipe that the tree was started with as Stderr. It needs Linux.
func (*Tree) OpenStderr() (*os.File, error) { return nil, errNeedsLinux }

// MeasureFrom is Tree.Measure for a process that someone else started. It needs Linux.
func MeasureFrom(int) ([]Process, error) { return nil, errNeedsLinux }

// Find describes any process, without Memory and Descriptors. It needs Linux.
func Find(int) (Process, error) { return Process{}, errNeedsLinux }

// Self measures this process. It needs Linux.
func Self() (Process, error) { return Process{}, errNeedsLinux }

// SuspendWriter suspends a process in the middle of a new file. It needs Linux.
func (*Tree) SuspendWriter(context.Context, string, uint64) (*Writer, error) {
	return nil, errNeedsLinux
}
