package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/internal/safetext"
	"brine/reports"
	"brine/scenarios"
	"brine/sim/capacity"
	"brine/sim/result"
)

type capacityFlags struct {
	runFlags
	search    capacity.Options
	precision string
	asJSON    bool
}

func newCapacityCommand() *cobra.Command {
	var f capacityFlags
	command := &cobra.Command{
		Use:   "capacity SCENARIO",
		Short: "Find the greatest load at which a scenario's checks hold",
		Long: `Double the load until a check fails, and then bisect.

Exit status: 0 the master's limit was found, or --max holds; 1 no load holds; 2 bad input;
3 the answer is only a lower bound; 4 could not run.`,
		Example: "  brine capacity steady-pings --salt 3008.3\n  brine capacity highstate --salt 3008.3 --pillar-root /srv/pillar --file-root /srv/salt\n" +
			"  brine capacity fleet --vary fetches --sweep master.config.worker_threads=3,5,10",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return f.run(command, args[0]) },
	}
	f.addTo(command)
	f.options.Agents.AddTo(command.Flags())
	flags := command.Flags()
	flags.StringVar(&f.search.Vary, "vary", "minions", "the `load` to vary: minions (the first group), minions.GROUP, fleet (all groups), or a workload's name")
	flags.StringArrayVar(&f.search.Sweeps, "sweep", nil, "search once for each value, as `PATH=A,B,C`; several give every combination")
	flags.Float64Var(&f.search.From, "from", 0, "the first `load`; a rate is per second (default: the scenario's)")
	flags.Float64Var(&f.search.Min, "min", 0, "the least `load` to try (default: a 64th of the first)")
	flags.Float64Var(&f.search.Max, "max", 0, "the greatest `load` to try; needed for a running master")
	flags.StringVar(&f.precision, "precision", "10%", "stop when a load that fails is within this `percentage` of one that holds")
	flags.DurationVar(&f.search.Budget, "budget", 0, "the `time` that it may take in all, such as 15m")
	flags.BoolVar(&f.search.SkipCosts, "skip-costs", false, "leave out the runs that measure the master's CPU per request")
	flags.StringVar(&f.search.Dir, "out", "", "the `folder` for the runs and reports (default: a new one under brine-runs)")
	flags.BoolVar(&f.asJSON, "json", false, "print the answer as JSON, and nothing else on stdout")
	return command
}

func (f *capacityFlags) run(command *cobra.Command, source string) error {
	options, err := f.searchOptions(command, source)
	if err != nil {
		return err
	}
	found, err := capacity.Find(command.Context(), options)
	if found == nil {
		return err
	}
	found.Repeat.Command = append([]string{"brine"}, os.Args[1:]...)
	err = errors.Join(err, reports.SaveCapacity(options.Dir, found))
	command.PrintErrln("The plots and the runs are in", safetext.Line(filepath.Join(options.Dir, "index.html")))
	if f.asJSON {
		err = errors.Join(err, printJSON(command.OutOrStdout(), found))
	} else {
		err = errors.Join(err, reports.CapacityText(command.OutOrStdout(), found))
	}
	switch {
	case err != nil:
		return err
	case command.Context().Err() != nil:
		return exit.Silently(exit.Inconclusive)
	}
	return exit.Silently(capacityExitCode(found))
}

func (f *capacityFlags) searchOptions(command *cobra.Command, source string) (capacity.Options, error) {
	options := f.search
	var precision scenarios.Percent
	if err := precision.UnmarshalText([]byte(f.precision)); err != nil {
		return options, exit.Badf("--precision: %w", err)
	}
	options.Precision = float64(precision)
	return f.forManyRuns(command, source, options)
}

// forManyRuns fills in how to read the scenario and how to run it.
func (f *runFlags) forManyRuns(command *cobra.Command, source string, options capacity.Options) (capacity.Options, error) {
	// Consent to code is asked for here, since the runs have no terminal.
	if _, err := f.load(command, source); err != nil {
		return options, err
	}
	options.Load = func(assignments ...string) (*scenarios.Scenario, error) {
		changed := *f
		changed.sets = slices.Concat(f.sets, assignments)
		scenario, _, err := changed.read(command, source)
		return scenario, err
	}
	options.Target, options.Progress = f.options.Target, command.ErrOrStderr()
	if options.Dir == "" {
		options.Dir = filepath.Join("brine-runs", command.Name()+time.Now().Format("-20060102-150405"))
	}
	if f.options.Learn && f.options.Traces == "" {
		// The runs learn once between them.
		f.options.Traces = filepath.Join(options.Dir, "traces")
	}
	var err error
	options.Run = f.repeatCommand(command, source)
	options.Run[0], err = os.Executable()
	return options, err
}

func capacityExitCode(found *result.Capacity) exit.Code {
	code := exit.Pass
	for _, answer := range found.Answers {
		switch {
		case answer.Limit == result.LimitMaster && answer.Holds == 0:
			return exit.Fail
		case answer.Limit != result.LimitMaster && answer.Limit != result.LimitRange:
			code = exit.Inconclusive
		}
	}
	return code
}
