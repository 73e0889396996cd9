package main

import "github.com/spf13/cobra"

func newShowCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:     "show SCENARIO",
		Short:   "Print a scenario as a self-contained file",
		Example: "  brine show slow-pillar > mine.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			scenario, _, err := flags.read(command, args[0])
			if err != nil {
				return err
			}
			_, err = command.OutOrStdout().Write(scenario.YAML())
			return err
		},
	}
	flags.addOverridesTo(command)
	return command
}
