package main

import "github.com/spf13/cobra"

func commands() []*cobra.Command {
	return []*cobra.Command{
		// Each command has a file of its own.
		newExecCommand(),
		newKeyCommand(),
		newMasterCommand(),
		newMinionCommand(),
		newListCommand(),
		newRunCommand(),
		newSaltCommand(),
		newShowCommand(),
		newValidateCommand(),
		newSwarmCommand(),
	}
}
