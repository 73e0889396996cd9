package main

import (
	"errors"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/internal/host/atomicfile"
	"brine/internal/safetext"
	"brine/sim/record"
)

func newRecordCommand() *cobra.Command {
	var options record.Options
	var file string
	command := &cobra.Command{
		Use:   "record --out FILE",
		Short: "Write a scenario with the load that a master's events show",
		Long: `Listen to a master, and write a scenario with the same fleet size, job mix, arrivals, run times
and return sizes. It holds no ids, arguments, pillar or returns.

Exit status: 0 written, 2 bad input, 3 no job was heard or the events broke off, 4 could not listen.`,
		Example: "  brine record --master-config /etc/salt --for 10m --out ours.yaml\n  brine record --events saved.txt --out ours.yaml",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			switch {
			case options.MasterConfig+options.API+options.Events == "":
				return exit.Badf("give the source of the events: --master-config, --api or --events")
			case options.For < 0:
				return exit.Badf("--for must be above zero, such as 10m")
			}
			if err := checkNewFile(file); err != nil {
				return err
			}
			options.Notices = command.ErrOrStderr()
			scenario, cutShort := record.Scenario(command.Context(), options)
			if scenario == nil {
				return cutShort
			}
			if err := atomicfile.Write(file, scenario, 0o644); err != nil {
				// A recording may have taken hours.
				_, printErr := command.OutOrStdout().Write(scenario)
				return errors.Join(err, printErr)
			}
			command.PrintErrln("The scenario is in", safetext.Line(file))
			return cutShort
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.MasterConfig, "master-config", "", "listen to the master on this host, with its configuration in `folder`")
	flags.StringVar(&options.API, "api", "", "listen to the salt-api at this `URL`; credentials come from SALTAPI_USER, SALTAPI_PASS and SALTAPI_EAUTH")
	flags.StringVar(&options.Events, "events", "", "read a `file` with the output of salt-run state.event")
	flags.DurationVar(&options.For, "for", 0, "listen for this `time` (default: until Ctrl-C)")
	flags.StringVar(&file, "out", "", "the scenario `file` to write")
	command.MarkFlagsMutuallyExclusive("master-config", "api", "events")
	command.MarkFlagsMutuallyExclusive("events", "for")
	return command
}
