package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/reports"
	"brine/scenarios"
	"brine/sim"
	"brine/sim/history"
)

func newReportCommand() *cobra.Command {
	var format string
	var checks, changes []string
	var allowCode bool
	command := &cobra.Command{
		Use:   "report DIR",
		Short: "Judge a saved run again, and write its report",
		Long: "Judge the history in a run folder again, and write the report to standard output. The folder is left as it is.\n" +
			"The exit status is that of the verdict, as for a run.",
		Example: "  brine report out --format junit > junit.xml\n" +
			"  brine report out --check run-once --check 'latency: {workload: pings, p99: 500ms}'\n" +
			"  brine report out --set checks.no-starvation.limit=200ms",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			write, err := reports.Writer(format)
			if err != nil {
				return err
			}
			run, err := judgeAgain(command.Context(), args[0], checks, changes, allowCode)
			if err != nil {
				return err
			}
			if err := write(command.OutOrStdout(), run); err != nil {
				return err
			}
			if run.Result.Error != "" {
				err = errors.New("the saved run could not be carried out")
			}
			return exitFor(run.Result, err)
		},
	}
	flags := command.Flags()
	flags.StringVarP(&format, "format", "f", "text", "one of: "+strings.Join(reports.Formats(), ", "))
	flags.StringArrayVar(&checks, "check", nil, "judge by this `check`, written as in a scenario, in place of the run's own (repeatable)")
	flags.StringArrayVar(&changes, "set", nil, "change a check of the run, as `checks.NAME.KEY=VALUE` (repeatable)")
	flags.BoolVar(&allowCode, "allow-code", false, "run the commands of checks that have one")
	return command
}

// judgeAgain judges a run folder by its own checks, or by those that the flags make of them.
func judgeAgain(ctx context.Context, dir string, checks, changes []string, allowCode bool) (run reports.Run, err error) {
	for _, change := range changes {
		if !strings.HasPrefix(change, "checks.") {
			return run, exit.Badf("--set %s: the run is over, so only its checks can change, as in checks.latency.p99=1s", change)
		}
	}
	if len(checks) > 0 {
		changes = append([]string{"checks=[" + strings.Join(checks, ", ") + "]"}, changes...)
	}
	if err := holdsRun(dir); err != nil {
		return run, exit.Badf("%s is not a run folder: %w", dir, err)
	}
	if os.Getenv("GOGC") == "" {
		// The checks remember every job, and by default the heap may grow to twice what they hold.
		debug.SetGCPercent(50)
	}
	run.Dir = dir
	if run.Scenario, err = scenarios.Load(filepath.Join(dir, sim.ScenarioFile), sim.Kinds(), changes...); err != nil {
		return run, err
	}
	judges := run.Scenario.Checks
	if allowCode {
		judges = sim.RunCommands(ctx, dir, judges)
	}
	run.Result, err = sim.Judge(dir, judges)
	return run, err
}

func holdsRun(dir string) error {
	file, err := history.Open(dir)
	if err != nil {
		return err
	}
	return file.Close()
}
