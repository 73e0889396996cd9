package search

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"brine/internal/exit"
	"brine/internal/safetext"
	"brine/internal/salt/realsalt"
	"brine/scenarios"
	"brine/sim/result"
)

// builtin stands for the built-in master and minion in a list of releases.
const builtin = "builtin"

// Matrix runs a scenario on each target: a release, a folder, or "builtin", which alone takes the quirks.
func Matrix(ctx context.Context, options Options, scenario *scenarios.Scenario, targets []string) error {
	for i, name := range targets {
		_, err := realsalt.ParseRelease(name)
		if info, statErr := os.Stat(name); err != nil && name != builtin && (statErr != nil || !info.IsDir()) {
			return exit.Badf("--salt: %w", err)
		}
		if slices.Contains(targets[:i], name) {
			return exit.Badf("--salt names %s twice; for more runs of each, give --repeat", name)
		}
	}
	if len(options.Run.Quirks) > 0 && !slices.Contains(targets, builtin) {
		return exit.Badf("--quirk is for the built-in master and minion; add %s to --salt", builtin)
	}
	return newSearch(options).matrix(ctx, scenario.YAML(), targets)
}

func (s *search) trialOn(target string, scenario []byte) experiment {
	t := experiment{label: target, scenario: scenario, options: s.Run}
	if target != builtin {
		t.options.Target.Salt, t.options.Quirks = target, nil
	}
	return t
}

func (s *search) matrix(ctx context.Context, scenario []byte, targets []string) error {
	table := tabwriter.NewWriter(s.Answer, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Salt\tVerdict\tRuns\tWhy")
	var all series
	for _, target := range targets {
		runs := s.repeat(ctx, s.trialOn(target, scenario), never)
		worst := runs.worst()
		alike := runs.count(func(o outcome) bool { return o.verdict() == worst.verdict() })
		row := fmt.Sprintf("%s\t%s\t%d of %d\t%s", safetext.Line(target), worst.verdict(), alike, len(runs), safetext.Line(worst.reason()))
		fmt.Fprintln(table, strings.TrimSpace(row))
		all = append(all, worst)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	switch verdict := all.worst().verdict(); {
	case verdict == result.Pass:
		return nil
	case verdict == result.Fail:
		return exit.Silently(exit.Fail)
	case ctx.Err() == nil && all.count(func(o outcome) bool { return o.err == nil }) == 0:
		return exit.Silently(exit.CouldNotRun)
	}
	return exit.Silently(exit.Inconclusive)
}
