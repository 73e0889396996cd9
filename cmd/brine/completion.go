package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"brine/ci"
	"brine/internal/salt/realsalt"
	"brine/reports"
	"brine/scenarios"
	"brine/sim"
)

// addCompletions goes by the names of flags and arguments, so that a new command that uses the same ones completes too.
func addCompletions(command *cobra.Command) {
	for _, child := range command.Commands() {
		addCompletions(child)
	}
	if usage := strings.Fields(command.Use); len(usage) > 1 && command.ValidArgsFunction == nil && command.ValidArgs == nil {
		command.ValidArgsFunction = argumentCompletion(usage[1])
	}
	for name, complete := range flagCompletions(command) {
		if command.Flag(name) != nil {
			_ = command.RegisterFlagCompletionFunc(name, complete) // It fails only if the command has its own.
		}
	}
}

func argumentCompletion(placeholder string) cobra.CompletionFunc {
	switch strings.Trim(placeholder, "[].") {
	case "SCENARIO", "FILE":
		return wordsOrPaths(scenarios.Catalogue)
	case "SUITE":
		return wordsOrPaths(ci.Suites)
	case "RELEASE":
		return wordsOrPaths(realsalt.Releases)
	case "DIR", "BASELINE":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	}
	return nil
}

func flagCompletions(command *cobra.Command) map[string]cobra.CompletionFunc {
	releases := wordsOrPaths(realsalt.Releases)
	completions := map[string]cobra.CompletionFunc{"salt": releases, "salt-master": releases, "salt-minion": releases, "good": releases, "bad": releases, "quirk": completeQuirks}
	switch command.Name() {
	case "report":
		var checks []string
		for _, kind := range sim.Kinds().Checks {
			checks = append(checks, cobra.CompletionWithDesc(kind.Name, kind.Summary))
		}
		completions["format"], completions["check"] = words(reports.Formats()), words(checks)
	case "compare":
		completions["format"] = words(reports.ComparisonFormats())
	case "suite":
		tags := fromCases(func(c scenarios.Case) []string { return c.Tags })
		completions["tag"], completions["skip-tag"] = tags, tags
		completions["case"] = fromCases(func(c scenarios.Case) []string { return []string{c.Name} })
	}
	return completions
}

func words(all []string) cobra.CompletionFunc {
	return cobra.FixedCompletions(all, cobra.ShellCompDirectiveNoFileComp)
}

// wordsOrPaths leaves it to the shell to offer paths once no word fits.
func wordsOrPaths(all func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return slices.DeleteFunc(all(), func(word string) bool { return !strings.HasPrefix(word, typed) }), cobra.ShellCompDirectiveDefault
	}
}

func completeQuirks(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	var quirks []string
	for _, quirk := range sim.Quirks() {
		if daemon := command.Name(); (daemon != "master" && daemon != "minion") || daemon == quirk.Side {
			quirks = append(quirks, cobra.CompletionWithDesc(quirk.Name, quirk.Summary))
		}
	}
	return quirks, cobra.ShellCompDirectiveNoFileComp
}

func fromCases(of func(scenarios.Case) []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		var found []string
		if len(args) == 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		if suite, err := ci.Load(args[0], ci.Filter{}); err == nil {
			for _, c := range suite.Cases {
				found = append(found, of(c)...)
			}
		}
		slices.Sort(found)
		return slices.Compact(found), cobra.ShellCompDirectiveNoFileComp
	}
}
