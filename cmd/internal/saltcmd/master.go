package saltcmd

import (
	"context"
	"log/slog"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"brine/internal/salt/saltconf"
	"brine/internal/wire/multiplex"
	"brine/master"
)

func newMasterCommand() *cobra.Command {
	var f daemonFlags
	var memorySocket string
	command := &cobra.Command{
		Use:   "master",
		Short: "Run a Salt master in the foreground",
		Long:  "Run a Salt master in the foreground, from Salt's own master file and master.d folder.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			// A daemon outlives whoever reads its stderr.
			signal.Ignore(syscall.SIGPIPE)
			return f.run(command, saltconf.Master, func(config *saltconf.Config, log *slog.Logger) error {
				return serveMaster(command.Context(), master.Options{Config: config, Quirks: f.quirks, Log: log}, memorySocket)
			})
		},
	}
	f.addTo(command)
	// Only a run, which starts this same binary, has a use for it.
	command.Flags().StringVar(&memorySocket, "memory-socket", "", "also take simulated minions' connections through this Unix socket")
	_ = command.Flags().MarkHidden("memory-socket")
	return command
}

func serveMaster(ctx context.Context, options master.Options, memorySocket string) error {
	if memorySocket != "" {
		gateway, err := multiplex.OpenGateway(memorySocket, options.Log)
		if err != nil {
			return err
		}
		defer gateway.Close()
		options.Listen = gateway.Listen
	}
	running, err := master.Start(options)
	if err != nil {
		return err
	}
	<-ctx.Done()
	running.Close()
	return nil
}
