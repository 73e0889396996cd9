package main

import "github.com/spf13/cobra"

func commands() []*cobra.Command {
	return []*cobra.Command{
		// Each command has a file of its own.
		newCapacityCommand(),
		newCompareCommand(),
		newCallCommand(),
		newExecCommand(),
		newKeyCommand(),
		newMasterCommand(),
		newMinionCommand(),
		newListCommand(),
		newReportCommand(),
		newRunCommand(),
		newSaltCommand(),
		newSchemaCommand(),
		newShowCommand(),
		newSuiteCommand(),
		newValidateCommand(),
		newVersionCommand(),
		newSwarmCommand(),
	}
}
