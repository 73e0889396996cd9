package main

import "github.com/spf13/cobra"

func commands() []*cobra.Command {
	return []*cobra.Command{
		// Each command has a file of its own.
		newBisectCommand(),
		newCapacityCommand(),
		newCompareCommand(),
		newCallCommand(),
		newExecCommand(),
		newKeyCommand(),
		newMasterCommand(),
		newMatrixCommand(),
		newMinionCommand(),
		newListCommand(),
		newReportCommand(),
		newRunCommand(),
		newSaltCommand(),
		newSchemaCommand(),
		newShowCommand(),
		newShrinkCommand(),
		newSuiteCommand(),
		newValidateCommand(),
		newVersionCommand(),
		newSwarmCommand(),
	}
}
