package main

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/reports"
	"brine/sim/result"
)

func newCompareCommand() *cobra.Command {
	var format, share string
	var tolerance reports.Tolerance
	command := &cobra.Command{
		Use:   "compare BASELINE CANDIDATE",
		Short: "Set two saved runs side by side, and fail on a regression",
		Long: "Set two run folders side by side. Either may instead be a suite's case, whose repeats show the noise between runs.\n\n" +
			"Exit status: 0 no regression, 1 a regression, 2 bad input, 3 the runs are not comparable.",
		Example: "  brine compare runs/main runs/branch --tolerance 10%",
		Args:    cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, dirs []string) error {
			var err error
			if tolerance.Share, err = parseShare("tolerance", share); err != nil {
				return err
			}
			if tolerance.Latency < 0 {
				return exit.Badf("--latency-floor cannot be negative")
			}
			return compareRuns(command, dirs, tolerance, format)
		},
	}
	flags := command.Flags()
	flags.StringVarP(&format, "format", "f", "text", "one of: "+strings.Join(reports.ComparisonFormats(), ", "))
	flags.StringVar(&share, "tolerance", "20%", "how much worse a figure may get, as a `percentage`")
	flags.DurationVar(&tolerance.Latency, "latency-floor", 5*time.Millisecond, "a smaller difference in latency is noise")
	return command
}

// parseShare reads a flag's percentage.
func parseShare(flag, text string) (float64, error) {
	number, hasSign := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if inRange := percent >= 0 && percent <= 1e6; err != nil || !inRange || (!hasSign && percent != 0) {
		return 0, exit.Badf("--%s %q is not a percentage; write it with the sign, such as 10%%", flag, text)
	}
	return percent / 100, nil
}

func compareRuns(command *cobra.Command, dirs []string, tolerance reports.Tolerance, format string) error {
	var sides [2][]reports.Run
	for i, dir := range dirs {
		for _, each := range repeatsIn(dir) {
			run, err := judgeAgain(context.Background(), each, nil, nil, false)
			if err != nil {
				return err
			}
			sides[i] = append(sides[i], run)
		}
	}
	comparison, err := reports.Compare(sides[0], sides[1], tolerance)
	if err != nil {
		return err
	}
	if err := comparison.Write(command.OutOrStdout(), format); err != nil {
		return err
	}
	return exitFor(&result.Result{Verdict: comparison.Verdict}, nil)
}

// repeatsIn returns the numbered runs of a suite's case, or else the folder itself.
func repeatsIn(dir string) []string {
	var repeats []string
	entries, _ := os.ReadDir(dir) // Judging the folder reports what is wrong with it.
	for _, entry := range entries {
		if _, err := strconv.Atoi(entry.Name()); err == nil && entry.IsDir() {
			repeats = append(repeats, filepath.Join(dir, entry.Name()))
		}
	}
	if len(repeats) == 0 || holdsRun(dir) == nil {
		return []string{dir}
	}
	return repeats
}
