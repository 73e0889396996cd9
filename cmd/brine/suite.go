package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"brine/ci"
	"brine/internal/exit"
	"brine/internal/safetext"
	"brine/reports"
	"brine/scenarios"
)

const (
	maxParallelCases = 256
	maxRepeats       = 1000
)

type suiteFlags struct {
	filter        ci.Filter
	options       ci.Options
	shard         string
	list, collect bool
}

func newSuiteCommand() *cobra.Command {
	var f suiteFlags
	command := &cobra.Command{
		Use:   "suite SUITE",
		Short: "Run many scenarios, each with its expected verdict",
		Long: "Run the cases of a suite file, or of the built-in suite " + strings.Join(ci.Suites(), " or ") + ".\n" +
			"A known bug that still fails its expected checks is green. One that now passes, or fails otherwise, is flagged.",
		Example: "  brine suite quick\n  brine suite gate --salt ~/src/salt\n  brine suite regression --case 'process-cap-*' --repeat 10 --need 9",
		Args:    cobra.ExactArgs(1),
		RunE:    func(command *cobra.Command, args []string) error { return f.run(command, args[0]) },
	}
	flags := command.Flags()
	flags.StringVar(&f.options.Dir, "out", "", "the `folder` for the runs and reports (default: a new one under brine-runs)")
	flags.StringSliceVar(&f.filter.Names, "case", nil, "run only cases whose name matches this `glob` (repeatable)")
	flags.StringSliceVar(&f.filter.Tags, "tag", nil, "run only cases with this `tag` (repeatable: all must be there)")
	flags.StringSliceVar(&f.filter.SkipTags, "skip-tag", nil, "leave out cases with this `tag` (repeatable)")
	flags.StringVar(&f.shard, "shard", "", "run only share `I/N` of the cases, such as 2/4")
	flags.IntVarP(&f.options.Parallel, "parallel", "j", 0, "run `N` cases at a time (default: as the suite says, or 1)")
	flags.IntVar(&f.options.Repeat, "repeat", 0, "run each case `N` times, in place of its attempts")
	flags.IntVar(&f.options.Need, "need", 0, "with --repeat, a known bug must show in `N` of the runs (default: all)")
	flags.Int64Var(&f.options.Seed, "seed", 1, "the seed of each case's first run; later runs count up")
	flags.StringVar(&f.options.Salt, "salt", "", "run every chosen case on this `release or folder`, in place of its own target")
	flags.StringVar(&f.options.Python, "python", "", "the Python `interpreter` to install Salt on")
	flags.BoolVar(&f.options.AllowCode, "allow-code", false, "let scenario files give real daemons templates or commands")
	flags.BoolVar(&f.options.FailFast, "fail-fast", false, "stop at the first proven violation that is no known bug")
	f.options.Agents.AddTo(flags)
	flags.StringVar(&f.options.MasterListen, "master-listen", "", "the IP `address` at which each case's master listens, for agents to connect straight to")
	flags.BoolVar(&f.list, "list", false, "print the names of the chosen cases, and run nothing")
	flags.BoolVar(&f.collect, "collect", false, "run nothing, and report on the cases that shards have left in --out")
	command.MarkFlagsMutuallyExclusive("list", "collect")
	return command
}

func (f *suiteFlags) check(command *cobra.Command) error {
	if f.shard != "" {
		shard, shards, _ := strings.Cut(f.shard, "/")
		f.filter.Shard, _ = strconv.Atoi(shard)
		f.filter.Shards, _ = strconv.Atoi(shards)
		if f.filter.Shard < 1 || f.filter.Shard > f.filter.Shards {
			return exit.Badf("--shard %q: give I/N with I from 1 to N, such as 2/4", f.shard)
		}
	}
	switch o := f.options; {
	case command.Flags().Changed("parallel") && (o.Parallel < 1 || o.Parallel > maxParallelCases):
		return exit.Badf("--parallel must be from 1 to %d", maxParallelCases)
	case o.Repeat < 0 || o.Repeat > maxRepeats:
		return exit.Badf("--repeat must be from 1 to %d", maxRepeats)
	case o.Need < 0 || o.Need > o.Repeat:
		return exit.Badf("--need must be from 1 to the number given to --repeat")
	case o.Agents.Count > 0 && o.Parallel > 1:
		return exit.Badf("agents serve one run at a time, so --agents cannot go with --parallel")
	case f.collect && o.Dir == "":
		return exit.Badf("--collect needs --out, the folder that holds the shards' cases")
	}
	return f.options.Agents.Validate()
}

func (f *suiteFlags) run(command *cobra.Command, name string) error {
	if err := f.check(command); err != nil {
		return err
	}
	suite, err := ci.Load(name, f.filter)
	if err != nil {
		return err
	}
	if f.list {
		return listCases(command.OutOrStdout(), suite)
	}
	outcome, err := f.outcome(command, suite)
	if outcome == nil {
		return err
	}
	if err = errors.Join(err, outcome.Text(command.OutOrStdout()), outcome.Save(f.options.Dir)); err != nil {
		return err
	}
	fmt.Fprintln(command.ErrOrStderr(), "\nThe reports start at", safetext.Line(filepath.Join(f.options.Dir, "index.html")))
	return exit.Silently(suiteExitCode(outcome.Status()))
}

func (f *suiteFlags) outcome(command *cobra.Command, suite *scenarios.Suite) (*reports.Suite, error) {
	if f.collect {
		return ci.Collect(suite, f.options.Dir)
	}
	var err error
	if f.options.Brine, err = os.Executable(); err != nil {
		return nil, err
	}
	if f.options.Dir == "" {
		f.options.Dir = filepath.Join("brine-runs", "suite-"+time.Now().Format("20060102-150405"))
	}
	f.options.Progress = command.ErrOrStderr()
	return ci.Run(command.Context(), suite, f.options)
}

func listCases(out io.Writer, suite *scenarios.Suite) error {
	for _, c := range suite.Cases {
		if _, err := fmt.Fprintln(out, c.Name); err != nil {
			return err
		}
	}
	return nil
}

func suiteExitCode(status reports.Status) exit.Code {
	switch status {
	case reports.AsExpected:
		return exit.Pass
	case reports.Undecided:
		return exit.Inconclusive
	case reports.NotRun:
		return exit.CouldNotRun
	}
	return exit.Fail
}
