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

var listSections = []string{"scenarios", "workloads", "faults", "checks", "quirks"}

func newListCommand() *cobra.Command {
	var query scenarioQuery
	command := &cobra.Command{
		Use:   "list [SECTION | NAME | WORDS...]",
		Short: "List, search or explain the scenarios, workloads, faults, checks and quirks",
		Long: "With a section (" + strings.Join(listSections, ", ") + "), list it with the keys of its kinds.\n" +
			"With the name of one of those things, explain it. With any other words, find the scenarios whose symptoms are nearest.\n" +
			"A scenario's class says what a failure on real Salt comes from: a defect, a default setting or a limit of the machine.",
		Example:           "  brine list master leaks memory\n  brine list --check no-lost-return --salt 3006\n  brine list master-down",
		ValidArgsFunction: words(slices.Concat(listSections, explainable())),
		RunE: func(command *cobra.Command, args []string) (err error) {
			out := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
			filtered, name := query != scenarioQuery{}, strings.ToLower(strings.Join(args, " "))
			switch {
			case !filtered && name == "":
				err = listAll(out, listSections, false)
			case !filtered && slices.Contains(listSections, name):
				err = listAll(out, []string{name}, true)
			case !filtered && slices.Contains(explainable(), name):
				err = explainName(out, name)
			default:
				if name != "scenarios" {
					query.symptom = strings.TrimSpace(query.symptom + " " + name)
				}
				err = query.print(out)
			}
			if err != nil {
				return err
			}
			return out.Flush()
		},
	}
	command.Flags().StringVar(&query.symptom, "symptom", "", "find the scenarios nearest to these `words`, even if they are a name")
	command.Flags().StringVar(&query.check, "check", "", "find the scenarios that list this `check`")
	command.Flags().StringVar(&query.release, "salt", "", "find the scenarios that are known to fail on this `release`, or on one of this series")
	return command
}

func kindsBySection() map[string][]scenarios.Kind {
	kinds := sim.Kinds()
	return map[string][]scenarios.Kind{"workloads": kinds.Workloads, "faults": kinds.Faults, "checks": kinds.Checks}
}

func listAll(out io.Writer, sections []string, withKeys bool) error {
	for _, section := range sections {
		fmt.Fprintf(out, "%s%s:\n", strings.ToUpper(section[:1]), section[1:])
		if err := listSection(out, section, withKeys); err != nil {
			return err
		}
	}
	return nil
}

func listSection(out io.Writer, section string, withKeys bool) error {
	switch section {
	case "scenarios":
		entries, err := readCatalogue()
		for _, e := range entries {
			fmt.Fprintf(out, "  %s\t%s\t%s\n", e.Name, e.Class, oneLine(e.Summary))
		}
		return err
	case "quirks":
		for _, quirk := range sim.Quirks() {
			fmt.Fprintf(out, "  %s\t%s\t%s\n", quirk.Name, quirk.Side, quirk.Summary)
		}
	default:
		for _, kind := range kindsBySection()[section] {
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

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
