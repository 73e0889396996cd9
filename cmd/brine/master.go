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
	"brine/internal/trunk"
	"brine/master"
)

func newMasterCommand() *cobra.Command {
	var dir, level, memorySocket string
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
			options := master.Options{Config: config, Quirks: quirks, Log: log}
			if memorySocket != "" {
				gateway, err := trunk.OpenGateway(memorySocket, log)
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
			<-command.Context().Done()
			running.Close()
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVarP(&dir, "config-dir", "c", cmp.Or(os.Getenv("SALT_CONFIG_DIR"), "/etc/salt"), "folder of the master file")
	flags.StringVarP(&level, "log-level", "l", "", "least level to print, in place of log_level")
	flags.StringArrayVar(&quirks, "quirk", nil, "use the mechanism of a known bug; may be repeated (see brine list)")
	// Only a run, which starts this same binary, has a use for it.
	flags.StringVar(&memorySocket, "memory-socket", "", "also take simulated minions' connections through this Unix socket")
	_ = flags.MarkHidden("memory-socket")
	return command
}
