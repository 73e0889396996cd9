package main

import "github.com/spf13/cobra"

func commands() []*cobra.Command {
	return []*cobra.Command{
		// Each command has a file of its own.
		newBisectCommand(),
		newAgentCommand(),
		newCapacityCommand(),
		newCompareCommand(),
		newExploreCommand(),
		newMatrixCommand(),
		newListCommand(),
		newRecordCommand(),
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
