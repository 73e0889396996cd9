package main

import (
	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/scenarios"
	"brine/sim/search"
)

func newMatrixCommand() *cobra.Command {
	var f searchFlags
	var targets []string
	command := &cobra.Command{
		Use:   "matrix SCENARIO --salt A,B,C",
		Short: "Print a scenario's verdict on each of several releases",
		Long: `Print a scenario's verdict on each of several releases.

Exit status: 0 all pass, 1 one fails, 2 bad input, 3 one is inconclusive or could not run, 4 none could run.`,
		Example: "  brine matrix duplicate-job --salt 2018.3.3,3006.9,3008.3,builtin",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if len(targets) == 0 {
				return exit.Badf("give the releases to compare, such as --salt 3006.9,3008.3")
			}
			return f.loadAndSearch(command, args[0], func(options search.Options, scenario *scenarios.Scenario) error {
				return search.Matrix(command.Context(), options, scenario, targets)
			})
		},
	}
	f.borrow(command, "set", "minions", "seed", "quirk", "allow-code", "file-root", "pillar-root", "master-overlay")
	f.addOutTo(command)
	command.Flags().StringSliceVar(&targets, "salt", nil, "the `releases` or folders to run on; builtin is the built-in master and minion")
	command.Flags().IntVar(&f.repeat, "repeat", 1, "run `N` times on each")
	return command
}
