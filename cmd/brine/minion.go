package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/internal/saltconf"
	"brine/internal/saltlog"
	"brine/minion"
)

func newMinionCommand() *cobra.Command {
	var dir, level string
	var quirks []string
	command := &cobra.Command{
		Use:   "minion",
		Short: "Run a Salt minion in the foreground",
		Long:  "Run a Salt minion in the foreground, from Salt's own minion file and minion.d folder.\nIt runs its master's jobs on this host.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := saltconf.Load(dir, saltconf.Minion)
			if err != nil {
				return exit.Badf("%w", err)
			}
			if level != "" {
				config.Set("log_level", level, "--log-level")
			}
			log, closeLog, err := saltlog.Open(config, "brine.minion", command.ErrOrStderr())
			if err != nil {
				return err
			}
			defer func() { _ = closeLog() }()
			// A daemon outlives whoever reads its stderr. The signal is caught,
			// because the commands of jobs would inherit its being ignored.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			return minion.Run(command.Context(), minion.Options{Config: config, Quirks: quirks, Log: log, Stderr: command.ErrOrStderr()})
		},
	}
	flags := command.Flags()
	flags.StringVarP(&dir, "config-dir", "c", "/etc/salt", "folder of the minion file")
	flags.StringVarP(&level, "log-level", "l", "", "least level to print, in place of log_level")
	flags.StringArrayVar(&quirks, "quirk", nil, "use the mechanism of a known bug; may be repeated (see brine list)")
	return command
}
