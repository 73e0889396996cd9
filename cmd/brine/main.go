// Command brine load-tests Salt, injects faults and gives a verdict.
package main

import (
	"github.com/spf13/cobra"

	"brine/cmd/internal/cli"
	"brine/cmd/internal/saltcmd"
	"brine/cmd/reexec"
)

func main() {
	reexec.Serve()
	cli.Main(newRootCommand())
}

func newRootCommand() *cobra.Command {
	root := cli.Root(append(commands(), saltcmd.Commands()...)...)
	root.Version = versionLine()
	root.SetVersionTemplate("{{.Version}}\n")
	addCompletions(root)
	return root
}
