// Package self finds the binary that serves as brine's child processes.
package self

import (
	"errors"
	"os"
	"os/exec"
	"sync/atomic"
)

// ChildVariable is set in the environment of a process that this binary starts from itself.
const ChildVariable = "BRINE_CHILD"

// Serves is set once main has agreed that this binary may be run again as a child.
var Serves atomic.Bool

// Executable returns the path of the binary that serves brine's child roles: this one if it may, or else brine on PATH.
func Executable() (string, error) {
	if Serves.Load() {
		return os.Executable()
	}
	path, err := exec.LookPath("brine")
	if err != nil {
		return "", errors.New("there is no binary for brine's child processes: call reexec.Serve first in main, set Target.Executable, or put brine on PATH")
	}
	return path, nil
}
