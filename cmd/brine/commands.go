package main

import (
	"github.com/spf13/cobra"

	"brine/cmd/internal/cli"
)

func commands() []*cobra.Command {
	return []*cobra.Command{
		// Each command has a file of its own.
		cli.OutlivingItsReader(newBisectCommand()),
		cli.OutlivingItsReader(newBenchCommand()),
		newAgentCommand(),
		cli.OutlivingItsReader(newCapacityCommand()),
		cli.Abandonable(newCompareCommand()),
		cli.OutlivingItsReader(newExploreCommand()),
		cli.OutlivingItsReader(newMatrixCommand()),
		cli.Abandonable(newDoctorCommand()),
		newInitCommand(),
		newListCommand(),
		newRecordCommand(),
		cli.Abandonable(newReportCommand()),
		cli.OutlivingItsReader(newRunCommand()),
		newSaltCommand(),
		newSchemaCommand(),
		cli.Abandonable(newShowCommand()),
		cli.OutlivingItsReader(newShrinkCommand()),
		cli.OutlivingItsReader(newSizeCommand()),
		cli.OutlivingItsReader(newSuiteCommand()),
		cli.Abandonable(newValidateCommand()),
		newVersionCommand(),
		newSwarmCommand(),
	}
}
