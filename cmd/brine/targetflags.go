package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/internal/safetext"
	"brine/scenarios"
	"brine/sim"
)

// runFlags are those of every command that runs a scenario: the target, and changes to the scenario.
type runFlags struct {
	options sim.Options
	minions int
	sets    []string
	// inventoryPath is read once, into inventory.
	inventoryPath string
	inventory     *scenarios.Inventory
	allowCode     bool
	allowLoad     bool
	// sizesWholeFleet is set by a command to which --minions is no change to the scenario.
	sizesWholeFleet bool
}

func (f *runFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	f.options.Target.AddTo(flags)
	f.addOverridesTo(command)
	flags.Int64Var(&f.options.Seed, "seed", 1, "the seed of the plan")
	flags.StringSliceVar(&f.options.Quirks, "quirk", nil, "give the built-in master or minion the mechanism of a known bug, by `NAME`")
	flags.BoolVar(&f.options.AnswerAll, "answer-all", false, "on a running master, let simulated minions play along with others' jobs")
	flags.BoolVar(&f.options.Learn, "learn", false, "run your states on real minions in a sandbox, for simulated ones to replay (needs --allow-code)")
	flags.StringVar(&f.options.Traces, "traces", "", "the `folder` that keeps what --learn learnt, for later runs")
	flags.BoolVar(&f.allowCode, "allow-code", false, "run a scenario file that gives real daemons templates or commands")
	flags.BoolVar(&f.allowLoad, "allow-load", false, allowLoadUsage)
}

// borrow declares some of the flags of brine run.
func (f *runFlags) borrow(command *cobra.Command, names ...string) {
	all := &cobra.Command{}
	f.addTo(all)
	for _, name := range names {
		command.Flags().AddFlag(all.Flags().Lookup(name))
	}
}

func (f *runFlags) addOverridesTo(command *cobra.Command) {
	command.Flags().IntVar(&f.minions, "minions", 0, "the size of the scenario's first group, or with --inventory of the whole fleet")
	command.Flags().StringVar(&f.inventoryPath, "inventory", "", "take ids and grains from a `file` with the output of: salt '*' grains.items --out=json")
	command.Flags().StringArrayVar(&f.sets, "set", nil, "change the scenario, as `PATH=VALUE`; list items go by name or index")
}

func (f *runFlags) overrides(command *cobra.Command) []string {
	if command.Flags().Changed("minions") && f.inventoryPath == "" && !f.sizesWholeFleet {
		return append([]string{"minions.0.count=" + strconv.Itoa(f.minions)}, f.sets...)
	}
	return f.sets
}

// read loads a scenario with the overrides, and lists the ways in which it is code.
func (f *runFlags) read(command *cobra.Command, source string) (*scenarios.Scenario, []string, error) {
	scenario, err := f.parse(command, source)
	if err != nil {
		return nil, nil, err
	}
	code, err := sim.Vet(scenario)
	return scenario, code, err
}

func (f *runFlags) parse(command *cobra.Command, source string) (_ *scenarios.Scenario, err error) {
	if f.inventoryPath == "" {
		return scenarios.Load(source, sim.Kinds(), f.overrides(command)...)
	}
	if command.Flags().Changed("minions") && f.minions < 1 {
		return nil, exit.Badf("--minions must be 1 or more")
	}
	if f.inventory == nil {
		if f.inventory, err = scenarios.ReadInventory(f.inventoryPath); err != nil {
			return nil, err
		}
		if silent := f.inventory.Silent; len(silent) > 0 {
			command.PrintErrf("note: %d minions in the inventory have no grains and are left out, such as %s\n", len(silent), safetext.Line(silent[0]))
		}
	}
	return f.inventory.Load(source, sim.Kinds(), f.minions, f.sets...)
}

// load is read for a scenario that is about to run: code, and a large load on another host, need the user's consent.
func (f *runFlags) load(command *cobra.Command, source string) (*scenarios.Scenario, error) {
	scenario, code, err := f.read(command, source)
	if err != nil {
		return nil, err
	}
	minions, pace := loadOf(scenario)
	if err := confirmLoad(command, f.allowLoad, f.options.Target.Master, minions, pace); err != nil {
		return nil, err
	}
	if f.options.Learn && !f.allowCode {
		const warning = "--learn runs your states and modules on a real minion, in a sandbox"
		if !consents(command, warning) {
			return nil, exit.Badf("%s\nGive --allow-code to go on", warning)
		}
		defer func() { f.allowCode = true }()
	}
	if len(code) == 0 || f.allowCode || slices.Contains(scenarios.Catalogue(), source) {
		return scenario, nil
	}
	warning := fmt.Sprintf("%s is code, which would run with your rights:\n  %s", source, strings.Join(code, "\n  "))
	if !consents(command, warning) {
		return nil, exit.Badf("%s\nRead it, and give --allow-code to run it", warning)
	}
	f.allowCode = true
	return scenario, nil
}

// repeatCommand is the command line that runs the same again.
func (f *runFlags) repeatCommand(command *cobra.Command, source string) []string {
	words := append([]string{"brine", "run", source}, f.options.Args()...)
	for _, assignment := range f.overrides(command) {
		words = append(words, "--set", assignment)
	}
	if f.inventoryPath != "" {
		words = append(words, "--inventory", f.inventoryPath)
		if f.minions > 0 {
			words = append(words, "--minions", strconv.Itoa(f.minions))
		}
	}
	if f.allowCode {
		words = append(words, "--allow-code")
	}
	return words
}
