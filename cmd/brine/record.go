package main

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/internal/host/atomicfile"
	"brine/internal/py/shlex"
	"brine/internal/safetext"
	"brine/internal/suggest"
	"brine/sim"
	"brine/sim/record"
)

type recordFlags struct {
	// runFlags are those with which it learns.
	runFlags
	source record.Options
	keep   []string
	file   string
}

func newRecordCommand() *cobra.Command {
	var f recordFlags
	command := &cobra.Command{
		Use:   "record --out FILE",
		Short: "Write a scenario with the load that a master's events show",
		Long: `Listen to a master, and write a scenario with the same fleet size, job mix, schedules, arrivals, run times
and return sizes. It holds no pillar or returns, and unless you ask no ids or arguments.

Exit status: 0 written, 2 bad input, 3 no job was heard or the events broke off, 4 could not listen.`,
		Example: "  brine record --master-config /etc/salt --for 10m --out ours.yaml\n  brine record --events saved.txt --keep groups --out ours.yaml\n" +
			"  brine record --master-config /etc/salt --for 1h --out ours.yaml --learn --allow-code --salt 3008.3",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	flags := command.Flags()
	flags.StringVar(&f.source.MasterConfig, "master-config", "", "listen to the master on this host, with its configuration in `folder`")
	flags.StringVar(&f.source.API, "api", "", "listen to the salt-api at this `URL`; credentials come from SALTAPI_USER, SALTAPI_PASS and SALTAPI_EAUTH")
	flags.StringVar(&f.source.Events, "events", "", "read a `file` with the output of salt-run state.event")
	flags.DurationVar(&f.source.For, "for", 0, "listen for this `time` (default: until Ctrl-C)")
	flags.StringSliceVar(&f.keep, "keep", nil, "copy these `names` into the scenario: ids, groups, functions")
	flags.StringVar(&f.file, "out", "", "the scenario `file` to write")
	f.borrow(command, "learn", "traces", "allow-code", "inventory", "salt", "python", "python-package", "file-root", "pillar-root", "master-overlay")
	command.MarkFlagsMutuallyExclusive("master-config", "api", "events")
	command.MarkFlagsMutuallyExclusive("events", "for")
	return command
}

func (f *recordFlags) run(command *cobra.Command) error {
	if err := f.check(); err != nil {
		return err
	}
	f.source.Notices = command.ErrOrStderr()
	scenario, cutShort := record.Scenario(command.Context(), f.source)
	if scenario == nil {
		return cutShort
	}
	if err := atomicfile.Write(f.file, scenario, 0o644); err != nil {
		// A recording may have taken hours.
		_, printErr := command.OutOrStdout().Write(scenario)
		return errors.Join(err, printErr)
	}
	command.PrintErrln("The scenario is in", safetext.Line(f.file))
	if !f.options.Learn {
		return cutShort
	}
	replay := safetext.Line(shlex.Join(f.repeatCommand(command, f.file)))
	if cutShort != nil || command.Context().Err() != nil {
		command.PrintErrln("Nothing has been learnt yet. This learns, and replays it:", replay)
		return cutShort
	}
	loaded, _, err := f.read(command, f.file)
	if f.options.Notices = command.ErrOrStderr(); err == nil {
		err = sim.Learn(command.Context(), loaded, f.options)
	}
	command.PrintErrln("Replay it with:", replay)
	return err
}

// check refuses, before hours of listening, whatever would fail after them.
func (f *recordFlags) check() error {
	keepable := []string{"ids", "groups", "functions"}
	for _, name := range f.keep {
		if !slices.Contains(keepable, name) {
			return exit.Badf("--keep: %s", suggest.Among("name", name, keepable))
		}
	}
	source, target, learns := &f.source, &f.options.Target, f.options.Learn
	source.KeepIDs, source.KeepGroups, source.KeepFunctions = slices.Contains(f.keep, "ids"), slices.Contains(f.keep, "groups"), learns || slices.Contains(f.keep, "functions")
	switch {
	case source.MasterConfig+source.API+source.Events == "":
		return exit.Badf("give the source of the events: --master-config, --api or --events")
	case source.For < 0:
		return exit.Badf("--for must be above zero, such as 10m")
	case !learns && (len(target.Args()) > 0 || f.inventoryPath+f.options.Traces != ""):
		return exit.Badf("--salt, --inventory, --traces and the trees go with --learn")
	case !learns:
		return checkNewFile(f.file)
	case target.Salt == "" || !f.allowCode:
		return exit.Badf("--learn runs your states on a real minion, in a sandbox; give --allow-code, and the release as --salt")
	case source.MasterConfig == "" && (f.inventoryPath == "" || target.FileRoot+target.MasterOverlay == ""):
		return exit.Badf("without --master-config, --learn needs --inventory, and the trees as --master-overlay or --file-root")
	}
	stem := strings.TrimSuffix(f.file, filepath.Ext(f.file))
	target.MasterOverlay, f.options.Traces = cmp.Or(target.MasterOverlay, source.MasterConfig), cmp.Or(f.options.Traces, stem+"-traces")
	err := cmp.Or(checkNewFile(f.file), target.Validate())
	if f.inventoryPath == "" && err == nil {
		f.inventoryPath, source.Inventory = stem+"-grains.json", stem+"-grains.json"
		err = checkNewFile(source.Inventory)
	}
	return err
}
