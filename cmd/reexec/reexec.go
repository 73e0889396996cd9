// Package reexec lets a program that embeds brine do without a brine binary.
//
// A run starts its daemons, and what supervises them, as child processes. It runs
// the calling program's own binary for that only if the program has called Serve.
package reexec

import (
	"os"

	"brine/cmd/internal/cli"
	"brine/cmd/internal/saltcmd"
	"brine/internal/host/proc"
	"brine/internal/host/sandbox"
	"brine/internal/host/self"
	"brine/internal/wire/relay"
)

// Serve must be called first in main, or in TestMain. In a process that a run
// started as its child, it does the child's work and exits. In any other, it
// returns at once, whatever the arguments, and allows runs to start such children.
func Serve() {
	self.Serves.Store(true)
	proc.ServeWatchdog()
	relay.Serve()
	sandbox.ServeDoor()
	if os.Getenv(self.ChildVariable) == "" {
		return
	}
	// The commands that a minion runs are not brine's children.
	_ = os.Unsetenv(self.ChildVariable)
	root := cli.Root(saltcmd.Commands()...)
	if command, _, err := root.Find(os.Args[1:]); err == nil && command != root {
		cli.Main(root)
	}
}
