package main

import (
	"cmp"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/internal/saltconf"
	"brine/internal/saltlog"
	"brine/master"
)

func newMasterCommand() *cobra.Command {
	var dir, level string
	var quirks []string
	command := &cobra.Command{
		Use:   "master",
		Short: "Run a Salt master in the foreground",
		Long:  "Run a Salt master in the foreground, from Salt's own master file and master.d folder.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := saltconf.Load(dir, saltconf.Master)
			if err != nil {
				return exit.Badf("%w", err)
			}
			if level != "" {
				config.Set("log_level", level, "--log-level")
			}
			log, closeLog, err := saltlog.Open(config, "brine.master", command.ErrOrStderr())
			if err != nil {
				return err
			}
			defer func() { _ = closeLog() }()
			// A daemon outlives whoever reads its stderr.
			signal.Ignore(syscall.SIGPIPE)
			running, err := master.Start(master.Options{Config: config, Quirks: quirks, Log: log})
			if err != nil {
				return err
			}
			<-command.Context().Done()
			running.Close()
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVarP(&dir, "config-dir", "c", cmp.Or(os.Getenv("SALT_CONFIG_DIR"), "/etc/salt"), "folder of the master file")
	flags.StringVarP(&level, "log-level", "l", "", "least level to print, in place of log_level")
	flags.StringArrayVar(&quirks, "quirk", nil, "use the mechanism of a known bug; may be repeated (see brine list)")
	return command
}
