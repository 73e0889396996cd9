package main

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/internal/safetext"
	"brine/internal/suggest"
	"brine/scenarios"
	"brine/sim"
	"brine/sim/search"
)

// searchFlags are those of the commands that make many runs, on masters that brine starts.
type searchFlags struct {
	runFlags
	repeat int
}

func (f *searchFlags) addOutTo(command *cobra.Command) {
	command.Flags().StringVar(&f.options.Dir, "out", "", "the `folder` for the runs; give an earlier search's to resume it (default: a new one under brine-runs)")
}

// search checks the flags, and makes a search with them.
func (f *searchFlags) search(command *cobra.Command, find func(search.Options) error) error {
	if command.Flags().Changed("repeat") && (f.repeat < 1 || f.repeat > maxRepeats) {
		return exit.Badf("--repeat must be from 1 to %d", maxRepeats)
	}
	var quirks []string
	for _, quirk := range sim.Quirks() {
		quirks = append(quirks, quirk.Name)
	}
	for _, name := range f.options.Quirks {
		if !slices.Contains(quirks, name) {
			return exit.Badf("--quirk: %s", suggest.Unknown("quirk", name, quirks))
		}
	}
	if err := f.options.Target.Validate(); err != nil {
		return err
	}
	if f.options.Dir == "" {
		f.options.Dir = filepath.Join("brine-runs", command.Name()+time.Now().Format("-20060102-150405"))
	}
	brine, err := os.Executable()
	if err != nil {
		return err
	}
	err = find(search.Options{
		Brine: brine, Run: f.options, AllowCode: f.allowCode, Repeat: f.repeat, Answer: command.OutOrStdout(), Progress: command.ErrOrStderr(),
	})
	if _, statErr := os.Stat(f.options.Dir); statErr == nil {
		command.PrintErrln("The runs are in", safetext.Line(f.options.Dir))
	}
	return err
}

// loadAndSearch is search for a command that takes a scenario.
func (f *searchFlags) loadAndSearch(command *cobra.Command, source string, find func(search.Options, *scenarios.Scenario) error) error {
	scenario, err := f.load(command, source)
	if err != nil {
		return err
	}
	// The runs get the scenario as a file, which would not be trusted as the catalogue is.
	f.allowCode = f.allowCode || slices.Contains(scenarios.Catalogue(), source)
	return f.search(command, func(options search.Options) error { return find(options, scenario) })
}
