package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"brine/scenarios"
	"brine/sim"
)

func newListCommand() *cobra.Command {
	sections := []string{"scenarios", "workloads", "faults", "checks", "quirks"}
	return &cobra.Command{
		Use:   "list [" + strings.Join(sections, "|") + "]",
		Short: "List the catalogue, workloads, faults, checks and quirks",
		Long: "List the catalogue, workloads, faults, checks and quirks. Name one section to see the keys of its kinds too.\n" +
			"A scenario's class says what a failure on real Salt comes from: a defect, a default setting or a limit of the machine.",
		ValidArgs: sections,
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(command *cobra.Command, args []string) error {
			out := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, section := range sections {
				if len(args) > 0 && !slices.Contains(args, section) {
					continue
				}
				fmt.Fprintf(out, "%s%s:\n", strings.ToUpper(section[:1]), section[1:])
				if err := listSection(out, section, len(args) > 0); err != nil {
					return err
				}
			}
			return out.Flush()
		},
	}
}

func listSection(out io.Writer, section string, withKeys bool) error {
	kinds := sim.Kinds()
	switch section {
	case "scenarios":
		for _, name := range scenarios.Catalogue() {
			scenario, err := scenarios.Load(name, kinds)
			if err != nil {
				return err
			}
			fmt.Fprintf(out, "  %s\t%s\t%s\n", name, scenario.Class, strings.Join(strings.Fields(scenario.Summary), " "))
		}
	case "quirks":
		for _, quirk := range sim.Quirks() {
			fmt.Fprintf(out, "  %s\t%s\t%s\n", quirk.Name, quirk.Side, quirk.Summary)
		}
	default:
		for _, kind := range map[string][]scenarios.Kind{"workloads": kinds.Workloads, "faults": kinds.Faults, "checks": kinds.Checks}[section] {
			fmt.Fprintf(out, "  %s\t%s\n", kind.Name, kind.Summary)
			if withKeys {
				for name, about := range kind.Keys() {
					fmt.Fprintf(out, "    %s\t  %s\n", name, about)
				}
			}
		}
	}
	return nil
}
