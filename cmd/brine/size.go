package main

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/internal/safetext"
	"brine/reports"
	"brine/sim/capacity"
)

func newSizeCommand() *cobra.Command {
	f, asJSON := runFlags{sizesWholeFleet: true}, false
	var options capacity.SizeOptions
	command := &cobra.Command{
		Use:   "size SCENARIO",
		Short: "Project the master that a fleet and its load need",
		Long: `Measure each part of a scenario's load with a small fleet, and project the cores, memory, workers, open files
and disk that a master needs for the whole one.

Exit status: 0 there is an answer; 1 the load fails even with a small fleet; 2 bad input; 3 a run proved nothing; 4 could not run.`,
		Example: "  brine size estate --salt 3008.3 --master-overlay /etc/salt --inventory grains.json --learn --allow-code\n" +
			"  brine size steady-pings --salt 3006.30 --minions 20000",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if options.Minions = f.minions; (command.Flags().Changed("minions") && f.minions < 1) || (command.Flags().Changed("up-to") && options.UpTo < 1) {
				return exit.Badf("--minions and --up-to must be 1 or more")
			}
			if options.Options, err = f.forManyRuns(command, args[0], options.Options); err != nil {
				return err
			}
			sized, err := capacity.Size(command.Context(), options)
			if command.Context().Err() != nil {
				return exit.Silently(exit.Inconclusive)
			} else if err != nil {
				return err
			}
			sized.Repeat.Command = append([]string{"brine"}, os.Args[1:]...)
			err = reports.SaveSize(options.Dir, sized)
			command.PrintErrln("The page is", safetext.Line(filepath.Join(options.Dir, "index.html")))
			if asJSON {
				return errors.Join(err, printJSON(command.OutOrStdout(), sized))
			}
			return errors.Join(err, reports.SizeText(command.OutOrStdout(), sized))
		},
	}
	f.addTo(command)
	f.options.Agents.AddTo(command.Flags())
	flags := command.Flags()
	flags.Lookup("minions").Usage = "the fleet to size for, with the mix of the scenario or the inventory (default: theirs)"
	flags.IntVar(&options.UpTo, "up-to", 0, "run no fleet of more than this many `minions` (default 500)")
	flags.DurationVar(&options.BurstWithin, "burst-within", 15*time.Minute, "the `time` in which the master is to get through a burst")
	flags.StringVar(&options.Dir, "out", "", "the `folder` for the page and the runs (default: a new one under brine-runs)")
	flags.BoolVar(&options.Profile, "profile", false, "also sample where the master spends its time under the costliest load")
	flags.BoolVar(&asJSON, "json", false, "print the answer as JSON, and nothing else on stdout")
	return command
}
