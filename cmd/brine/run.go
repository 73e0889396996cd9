package main

import (
	"encoding/json"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/reports"
	"brine/sim"
	"brine/sim/result"
)

func newRunCommand() *cobra.Command {
	var flags runFlags
	var asJSON bool
	var metricsAt string
	command := &cobra.Command{
		Use:   "run SCENARIO",
		Short: "Run a scenario, from the catalogue or a file, and give a verdict",
		Long: `Run a scenario, from the catalogue or a file, and give a verdict.

Exit status: 0 pass, 1 a check failed, 2 bad input, 3 inconclusive, 4 could not run.`,
		Example: "  brine run fleet\n  brine run slow-pillar --salt 3008.3\n  brine run mine.yaml --set master.config.worker_threads=8 --out runs/eight",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if metricsAt != "" {
				metrics, stop, err := serveMetrics(metricsAt, command.ErrOrStderr())
				if err != nil {
					return err
				}
				defer stop()
				flags.options.Observers = []sim.Observer{metrics}
			}
			return runScenario(command, &flags, args[0], asJSON)
		},
	}
	flags.addTo(command)
	flags.options.Agents.AddTo(command.Flags())
	command.Flags().StringVar(&flags.options.Dir, "out", "", "the run's `folder` (default: a new one under brine-runs)")
	command.Flags().BoolVar(&flags.options.FailFast, "fail-fast", false, "stop at the first proven violation")
	command.Flags().BoolVar(&flags.options.Profile, "profile", false, "sample where Salt's processes spend their time, and catch the stacks of stuck ones")
	command.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON, and nothing else on stdout")
	command.Flags().StringVar(&metricsAt, "metrics", "", "serve Prometheus metrics during the run at `[HOST:]PORT` (default host: 127.0.0.1)")
	return command
}

func runScenario(command *cobra.Command, flags *runFlags, source string, asJSON bool) error {
	scenario, err := flags.load(command, source)
	if err != nil {
		return err
	}
	progress := reports.NewProgress(command.ErrOrStderr())
	options := flags.options
	options.Command, options.Notices, options.Observers = flags.repeatCommand(command, source), progress, append(options.Observers, progress)
	judged, dir, err := sim.Run(command.Context(), scenario, options)
	progress.Stop()
	if judged == nil {
		return err
	}
	err = errors.Join(err, reports.Run{Dir: dir, Result: judged}.SavePage())
	command.PrintErrln("The run is saved in", dir)
	if asJSON {
		err = errors.Join(err, printJSON(command.OutOrStdout(), judged))
	} else {
		err = errors.Join(err, reports.Text(command.OutOrStdout(), judged))
	}
	return exitFor(judged, err)
}

func printJSON(out io.Writer, v any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}

// exitFor lets a proven violation stand even if the run then broke off.
func exitFor(judged *result.Result, err error) error {
	switch {
	case judged.Verdict == result.Fail:
		return &exit.Error{Code: exit.Fail, Err: err}
	case err != nil:
		return &exit.Error{Code: exit.CouldNotRun, Err: err}
	case judged.Verdict == result.Pass:
		return nil
	}
	return exit.Silently(exit.Inconclusive)
}
