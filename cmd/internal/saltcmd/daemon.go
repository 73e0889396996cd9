package saltcmd

import (
	"cmp"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/internal/salt/saltconf"
	"brine/internal/salt/saltlog"
)

// defaultConfigDir is where Salt's own commands look.
func defaultConfigDir() string { return cmp.Or(os.Getenv("SALT_CONFIG_DIR"), "/etc/salt") }

// daemonFlags are those that the master and the minion share.
type daemonFlags struct {
	dir, level string
	quirks     []string
}

func (f *daemonFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&f.dir, "config-dir", "c", defaultConfigDir(), "folder of the "+command.Name()+" file")
	flags.StringVarP(&f.level, "log-level", "l", "", "least level to print, in place of log_level")
	flags.StringArrayVar(&f.quirks, "quirk", nil, "use the mechanism of a known bug; may be repeated (see brine list)")
}

// run gives a daemon its configuration and its log.
func (f *daemonFlags) run(command *cobra.Command, role saltconf.Role, daemon func(*saltconf.Config, *slog.Logger) error) error {
	config, err := saltconf.Load(f.dir, role)
	if err != nil {
		return exit.Badf("%w", err)
	}
	if f.level != "" {
		config.Set("log_level", f.level, "--log-level")
	}
	log, closeLog, err := saltlog.Open(config, "brine."+command.Name(), command.ErrOrStderr())
	if err != nil {
		return err
	}
	defer func() { _ = closeLog() }()
	return daemon(config, log)
}
