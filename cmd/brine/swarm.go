package main

import (
	"errors"
	"fmt"
	"log/slog"
	"strconv"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/internal/py/saltyaml"
	"brine/internal/py/shlex"
	"brine/internal/py/value"
	"brine/internal/salt/saltlog"
	"brine/internal/wire/channel"
	"brine/internal/wire/transport"
	"brine/sim"
)

type swarmFlags struct {
	options                       sim.SwarmOptions
	masters                       []string
	retPort, publishPort          uint16
	ramp, transport, logLevel     string
	grains, variedGrains, configs []string
	allowLoad                     bool
}

func newSwarmCommand() *cobra.Command {
	var f swarmFlags
	command := &cobra.Command{
		Use:   "swarm --master HOST --minions N",
		Short: "Run simulated minions against a master, until stopped",
		Long: `Run simulated minions against a master, until stopped.

Prints a line starting "ready" once all have signed in, subscribed and sent
their start event. They run nothing. They answer test.ping and
saltutil.find_job, and any other job with an error unless --answer-all is given.`,
		Example: "  brine swarm --master 127.0.0.1 --minions 500 --ramp 20/s --grain role=web",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	flags := command.Flags()
	flags.StringArrayVar(&f.masters, "master", nil, "the master's `HOST` or HOST:PORT; repeat for several")
	flags.IntVar(&f.options.Group.Count, "minions", 10, "how many minions")
	flags.Uint16Var(&f.retPort, "ret-port", 4506, "the master's request `port`")
	flags.Uint16Var(&f.publishPort, "publish-port", 0, "the master's publish `port`, if not the one that it names")
	flags.StringVar(&f.options.IDPrefix, "id-prefix", "sim-", "ids are this and a number from 0")
	flags.StringVar(&f.ramp, "ramp", "", "start minions at this `rate`, such as 20/s (default: as fast as the master lets them in)")
	flags.IntVar(&f.options.Starting, "starting", 16, "how many minions may be signing in at one time")
	flags.BoolVar(&f.options.AnswerAll, "answer-all", false, "answer every job as a real minion might, with invented results")
	flags.StringVar(&f.transport, "transport", "", "zeromq (the default), tcp or ws")
	flags.StringVar(&f.options.Release, "release", "", "the Salt `version` to play (default: by the master's protocol)")
	flags.BoolVar(&f.options.Group.SkipFirstPillar, "skip-first-pillar", false, "start without fetching a pillar")
	flags.StringArrayVar(&f.grains, "grain", nil, "a grain of every minion, as `NAME=VALUE`")
	flags.StringArrayVar(&f.variedGrains, "varied-grain", nil, "values dealt to the minions in turn, as `NAME=[A,B]`")
	flags.StringArrayVar(&f.configs, "option", nil, "a Salt minion option, as `NAME=VALUE`")
	flags.StringArrayVar(&f.options.Quirks, "quirk", nil, "swap in the mechanism of a known bug, by `NAME`")
	flags.BoolVar(&f.allowLoad, "allow-load", false, allowLoadUsage)
	flags.StringVarP(&f.logLevel, "log-level", "l", "error", "the least `level` of the minions' logs to show")
	_ = command.MarkFlagRequired("master")
	return command
}

func (f *swarmFlags) run(command *cobra.Command) error {
	level, err := saltlog.ParseLevel(f.logLevel)
	if err != nil {
		return exit.Badf("--log-level: %w", err)
	}
	for _, read := range []func() error{f.readMasters, f.readFleet, f.readData} {
		if err := read(); err != nil {
			return exit.Badf("%w", err)
		}
	}
	for _, master := range f.options.Masters {
		if err := confirmLoad(command, f.allowLoad, master.Host, f.options.Group.Count, 0); err != nil {
			return err
		}
	}
	f.options.Ready, f.options.Progress = command.OutOrStdout(), command.ErrOrStderr()
	f.options.Logger = slog.New(saltlog.NewHandler(command.ErrOrStderr(), "brine.swarm", level))
	// A fleet that never came up whole may have left keys as well.
	if err = sim.RunSwarm(command.Context(), f.options); exit.CodeOf(err) != exit.BadInput {
		command.PrintErrf("The master keeps the keys that it has seen. To remove them without making its other minions sign in:\n"+
			"  salt-key --rotate-aes-key=False -d %s\n", shlex.Quote(f.options.IDPrefix+"[0-9]*"))
	}
	return err
}

func (f *swarmFlags) readMasters() (err error) {
	for _, master := range f.masters {
		address, err := channel.Address{RetPort: int(f.retPort), PublishPort: int(f.publishPort)}.At(master)
		if err != nil {
			return fmt.Errorf("--master: %w", err)
		}
		f.options.Masters = append(f.options.Masters, address)
	}
	if f.transport != "" {
		f.options.Transport, err = transport.ParseKind(f.transport)
	}
	return err
}

func (f *swarmFlags) readFleet() error {
	const mostMinions = 1_000_000
	switch count := f.options.Group.Count; {
	case count < 1 || count > mostMinions:
		return fmt.Errorf("--minions must be from 1 to %d", mostMinions)
	case f.options.Starting < 1:
		return errors.New("--starting must be at least 1")
	case f.options.IDPrefix == "":
		return errors.New("--id-prefix must not be empty")
	case f.ramp == "":
		return nil
	}
	if _, err := strconv.ParseFloat(f.ramp, 64); err == nil {
		f.ramp += "/s"
	}
	if err := f.options.Group.Ramp.UnmarshalText([]byte(f.ramp)); err != nil {
		return fmt.Errorf("--ramp: %w", err)
	}
	return nil
}

func (f *swarmFlags) readData() error {
	group := &f.options.Group
	var problems [3]error
	group.Grains, problems[0] = namedValues("--grain", f.grains)
	group.VariedGrains, problems[1] = namedValues("--varied-grain", f.variedGrains)
	group.Config, problems[2] = namedValues("--option", f.configs)
	for _, name := range group.VariedGrains.Names() {
		if len(group.VariedGrains.List(name)) == 0 {
			return fmt.Errorf("--varied-grain %s: give a list of values, such as %s=[a,b]", name, name)
		}
	}
	return errors.Join(problems[:]...)
}

func namedValues(flag string, pairs []string) (*value.Map, error) {
	values := value.NewMap()
	for _, pair := range pairs {
		name, text, ok := saltyaml.CutKeyword(pair)
		if !ok {
			return nil, fmt.Errorf("%s %q: write NAME=VALUE", flag, pair)
		}
		values.Set(name, saltyaml.Yamlify(text))
	}
	return values, nil
}
