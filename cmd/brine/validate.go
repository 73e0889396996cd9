package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"brine/internal/safetext"
	"brine/scenarios"
	"brine/sim"
)

func newValidateCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "validate FILE...",
		Short: "Check scenario files without running them",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			var problems []error
			for _, source := range args {
				scenario, code, err := flags.read(command, source)
				if err == nil {
					_, err = fmt.Fprintln(command.OutOrStdout(), safetext.Block(describeValid(source, scenario, code)))
				}
				problems = append(problems, err)
			}
			return errors.Join(problems...)
		},
	}
	flags.addOverridesTo(command)
	return command
}

func describeValid(source string, scenario *scenarios.Scenario, code []string) string {
	minions := 0
	for _, group := range scenario.Minions {
		minions += group.Count
	}
	text := fmt.Sprintf("%s is valid: %v of load; minions %d, workloads %d, faults %d, checks %d",
		source, scenario.Duration, minions, len(scenario.Workloads), len(scenario.Faults), len(scenario.Checks))
	for _, reason := range code {
		text += "\n  It is code, and as a file needs --allow-code: " + reason
	}
	for _, warning := range sim.Warnings(scenario) {
		text += "\n  warning: " + warning
	}
	return text
}
