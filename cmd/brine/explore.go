package main

import (
	"time"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/sim/search"
)

func newExploreCommand() *cobra.Command {
	var f searchFlags
	var budget time.Duration
	command := &cobra.Command{
		Use:   "explore",
		Short: "Run scenarios drawn from a seed, and keep each distinct failure",
		Long: `Run scenarios drawn from a seed, and keep each distinct failure with the command that repeats it.

Exit status: 0 nothing failed, 1 something did, 2 bad input, 3 interrupted, or a run could not be
made, or half were inconclusive, 4 could not run.`,
		Example: "  brine explore --salt 3008.3 --budget 30m",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if budget <= 0 {
				return exit.Badf("--budget must be above zero, such as 30m")
			}
			return f.search(command, func(options search.Options) error { return search.Explore(command.Context(), options, budget) })
		},
	}
	f.borrow(command, "salt", "salt-master", "salt-minion", "python", "master-overlay", "seed", "quirk")
	f.addOutTo(command)
	command.Flags().DurationVar(&budget, "budget", 15*time.Minute, "start no more runs after this `time`")
	return command
}
