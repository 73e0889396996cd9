package main

import (
	"github.com/spf13/cobra"

	"brine/scenarios"
	"brine/sim"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "schema [scenario|suite]",
		Short:     "Print the JSON Schema of scenario or suite files, for editors and linters",
		Example:   "  brine schema > scenario.schema.json",
		ValidArgs: []string{"scenario", "suite"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(command *cobra.Command, args []string) error {
			schema, err := scenarios.Schema(sim.Kinds())
			if len(args) == 1 && args[0] == "suite" {
				schema, err = scenarios.SuiteSchema()
			}
			if err == nil {
				_, err = command.OutOrStdout().Write(schema)
			}
			return err
		},
	}
}
