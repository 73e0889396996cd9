package saltcmd

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"brine/internal/salt/saltconf"
	"brine/minion"
)

func newMinionCommand() *cobra.Command {
	var f daemonFlags
	command := &cobra.Command{
		Use:   "minion",
		Short: "Run a Salt minion in the foreground",
		Long:  "Run a Salt minion in the foreground, from Salt's own minion file and minion.d folder.\nIt runs its master's jobs on this host.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			// A daemon outlives whoever reads its stderr. The signal is caught,
			// because the commands of jobs would inherit its being ignored.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			return f.run(command, saltconf.Minion, func(config *saltconf.Config, log *slog.Logger) error {
				return minion.Run(command.Context(), minion.Options{Config: config, Quirks: f.quirks, Log: log, Stderr: command.ErrOrStderr()})
			})
		},
	}
	f.addTo(command)
	return command
}
