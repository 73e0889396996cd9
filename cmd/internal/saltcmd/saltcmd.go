// Package saltcmd has the commands that stand in for Salt's own programs.
package saltcmd

import "github.com/spf13/cobra"

// Commands lists them. Each has a file of its own.
func Commands() []*cobra.Command {
	return []*cobra.Command{newCallCommand(), newExecCommand(), newKeyCommand(), newMasterCommand(), newMinionCommand()}
}
