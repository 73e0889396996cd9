package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"brine/internal/exit"
)

const caught = "caught"

func listCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list [GLOB...]", Short: "List the mistakes, by name, promise or scenario",
		RunE: func(command *cobra.Command, globs []string) error {
			mistakes, err := chooseMistakes(globs)
			for _, m := range mistakes {
				fmt.Fprintf(command.OutOrStdout(), "%-35s %-14s %-11s %s\n", m.Name, m.Promise, m.Scenario, m.Symptom)
			}
			return err
		},
	}
}

func plantCommand(r *runner) *cobra.Command {
	return &cobra.Command{
		Use: "plant [GLOB...]", Short: "Plant each mistake in a copy of Salt, and see whether its scenario fails",
		RunE: func(command *cobra.Command, globs []string) error {
			mistakes, err := chooseMistakes(globs)
			if err != nil {
				return err
			}
			if err := r.prepare(command.Context(), command.OutOrStdout()); err != nil {
				return err
			}
			return r.plant(command.Context(), mistakes)
		},
	}
}

func (r *runner) plant(ctx context.Context, mistakes []mistake) error {
	trials := make([]trial, len(mistakes))
	for i, m := range mistakes {
		trials[i] = trial{
			name: m.Name, scenario: m.Scenario, changes: m.changes(),
			settled: func(o outcome) bool { return m.verdict(o) == caught },
			describe: func(o outcome) string {
				return fmt.Sprintf("%-35s %-23s %6d marks  %s", m.Name, m.verdict(o), o.Marks, o.findings())
			},
		}
	}
	outcomes, err := r.runAll(ctx, trials)
	if err != nil {
		return err
	}
	names := map[string][]string{}
	for i, m := range mistakes {
		verdict := m.verdict(outcomes[i])
		names[verdict] = append(names[verdict], m.Name)
	}
	fmt.Fprintf(r.out, "\n%d of %d caught\n", len(names[caught]), len(mistakes))
	delete(names, caught)
	for _, verdict := range slices.Sorted(maps.Keys(names)) {
		fmt.Fprintf(r.out, "%d %s: %s\n", len(names[verdict]), verdict, strings.Join(names[verdict], " "))
	}
	if len(names) > 0 {
		return &exit.Error{Code: exit.Fail, Err: fmt.Errorf("not every mistake was caught; the runs are in %s", r.dir)}
	}
	return nil
}

// verdict credits brine only with a failure that the mistake can have caused.
func (m mistake) verdict(o outcome) string {
	expected := len(m.Checks) == 0 || slices.ContainsFunc(m.Checks, func(check string) bool {
		_, failed := o.Failed[check]
		return failed
	})
	switch {
	case o.Code == exit.Pass && o.Marks == 0:
		return "not triggered"
	case o.Code == exit.Pass:
		return "missed"
	case o.Code == exit.Inconclusive:
		return "inconclusive"
	case o.Code != exit.Fail:
		return "could not run"
	case o.Marks == 0:
		return "failed untriggered"
	case !expected:
		return "failed on other checks"
	}
	return caught
}
