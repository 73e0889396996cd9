package main

import (
	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/scenarios"
	"brine/sim/search"
)

func newBisectCommand() *cobra.Command {
	var f searchFlags
	var within search.Range
	var cost costFlags
	command := &cobra.Command{
		Use:   "bisect [SCENARIO] --good A --bad B",
		Short: "Find the release or commit of Salt at which a scenario's verdict, or a cost, changes",
		Long: `Find the release or commit of Salt at which a scenario's verdict changes.
If --good is the newer of the two, that is the one with the fix.
With --cost, it follows a figure of brine bench instead, and needs no scenario.

Exit status: 0 found, 2 bad input, 3 not narrowed down to one, 4 could not run.`,
		Example: "  brine bisect duplicate-job --good 2018.3.3 --bad 3005.1\n  brine bisect process-cap --bad 3006.9 --good 3008.3 --checkout ~/src/salt\n" +
			"  brine bisect --cost 'return CPU' --good 3006.30 --bad 3008.3",
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if within.Good == "" || within.Bad == "" {
				return exit.Badf("give --good, a release that passes, and --bad, one that fails")
			}
			if cost.options.Only != "" {
				return bisectCost(command, &f, &cost, within, args)
			}
			if len(args) == 0 {
				return exit.Badf("give a scenario, or --cost with a figure of brine bench")
			}
			return f.loadAndSearch(command, args[0], func(options search.Options, scenario *scenarios.Scenario) error {
				return search.Bisect(command.Context(), options, scenario, within)
			})
		},
	}
	f.borrow(command, "set", "minions", "seed", "allow-code", "file-root", "pillar-root", "master-overlay")
	f.addOutTo(command)
	flags := command.Flags()
	flags.StringVar(&within.Good, "good", "", "a `release` that passes, or with --checkout any revision")
	flags.StringVar(&within.Bad, "bad", "", "a `release` that fails, or with --checkout any revision")
	flags.StringSliceVar(&within.Among, "among", nil, "try only these `releases` in between (default: all that brine knows)")
	flags.StringVar(&within.Checkout, "checkout", "", "go on to the commit, in this git `repository` of Salt, which is left as it is")
	flags.StringVar(&cost.options.Only, "cost", "", "find where this `figure` of brine bench grew, such as 'pillar CPU'")
	cost.addTo(command)
	flags.IntVar(&f.repeat, "repeat", 3, "count a release or commit as good after `N` passes")
	return command
}

func bisectCost(command *cobra.Command, f *searchFlags, cost *costFlags, within search.Range, args []string) error {
	if err := cost.read(); err != nil {
		return err
	}
	cost.options.Base.Sets = f.overrides(command)
	find := func(options search.Options, scenario *scenarios.Scenario) error {
		return search.BisectCost(command.Context(), options, scenario, within, cost.options)
	}
	if len(args) > 0 {
		return f.loadAndSearch(command, args[0], find)
	}
	return f.search(command, func(options search.Options) error { return find(options, nil) })
}
