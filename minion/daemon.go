package minion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"brine/internal/exit"
	"brine/internal/host/atomicfile"
	"brine/internal/py/value"
	"brine/internal/salt/saltconf"
	"brine/internal/wire/crypt"
	"brine/minion/internal/core"
	"brine/minion/internal/grains"
	"brine/minion/internal/modules"
)

// Config holds Salt's minion options. Make one with LoadConfig.
type Config = saltconf.Config

// LoadConfig reads the minion file and the minion.d folder in dir, unless dir is "", and then
// sets the options, which have Salt's names and any values that encoding/json can write.
func LoadConfig(dir string, options map[string]any) (*Config, error) {
	return saltconf.LoadWith(dir, saltconf.Minion, options)
}

// CheckConfig returns the mistakes in the options that govern the minion's work, and starts nothing.
func CheckConfig(config *Config) error {
	core.ReadSettings(config)
	refuseUnsupported(config)
	config.IntBetween("keysize", crypt.KeyBits, crypt.KeyBits, mostKeyBits)
	// Jobs and states look these up as they run.
	config.Ignore(strings.Fields(`allow_undefined autoload_dynamic_modules env_order failhard grains hash_type jinja_env jinja_sls_env
		jinja_lstrip_blocks jinja_trim_blocks lock_saltenv pillar_mask_output pillar_merge_lists pillar_raise_on_missing renderer
		state_auto_order state_events state_queue state_top state_top_saltenv test top_file_merging_strategy`)...)
	// These tune what this minion does not have.
	config.Ignore("multiprocessing", "retry_dns")
	return config.Err()
}

// Options describe a real minion.
type Options struct {
	Config *Config
	// Quirks are names from Quirks.
	Quirks []string
	// Log and Stderr may be nil.
	Log    *slog.Logger
	Stderr io.Writer
}

// Run is the minion's daemon. It returns nil once ctx has ended and its jobs
// with it, or an error if it cannot start or its masters reject its key.
func Run(ctx context.Context, o Options) error {
	if o.Config == nil {
		return exit.Badf("the minion has no Config; make one with LoadConfig")
	}
	quirks, err := parseQuirks(o.Quirks, cmp.Or(o.Stderr, io.Discard))
	if err != nil {
		return exit.Badf("%w", err)
	}
	pidFile := o.Config.PIDFile()
	options, err := readOptions(o.Config)
	if err != nil {
		return err
	}
	collected, err := grains.Collect(options)
	if err != nil {
		return exit.Badf("%w", err)
	}
	refuseUnsupported(o.Config)
	config, err := assemble(o.Config, options, collected, o.Log)
	if err != nil {
		return err
	}
	config.Executor, config.Quirks = modules.New(), quirks
	release, err := claim(o.Config.CacheDir(), pidFile)
	if err != nil {
		return err
	}
	defer release()
	if err := config.Store.ClearStaleProcs(); err != nil {
		return err
	}
	warnOfIgnored(o.Config, config.Logger)
	config.Logger.Info("Starting the minion", "id", config.Identity.ID)
	return core.New(config).Run(ctx)
}

// claim keeps a second daemon away from this one's jobs, and writes the pid file.
func claim(cacheDir, pidFile string) (release func(), err error) {
	lock := flock.New(filepath.Join(cacheDir, ".daemon.lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another minion is running with the cachedir %s", cacheDir)
	}
	if err = os.MkdirAll(filepath.Dir(pidFile), 0o750); err == nil {
		err = atomicfile.Write(pidFile, []byte(strconv.Itoa(os.Getpid())), 0o644)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return func() {
		_ = os.Remove(pidFile)
		_ = lock.Close()
	}, nil
}

// refuseUnsupported fails on the options that it would be unsafe to pass over,
// because they limit what a master may do on this host.
func refuseUnsupported(config *saltconf.Config) {
	for _, name := range []string{"disable_modules", "whitelist_modules", "sudo_user"} {
		if value.Truthy(config.Raw(name)) {
			config.Failf(name, "it is not supported, and without it jobs could do more than it allows")
		}
	}
	wanted := config.String("user", "")
	if current, err := user.Current(); wanted != "" && err == nil && current.Username != wanted {
		config.Failf("user", "the minion does not change user: start it as %s, not as %s", wanted, current.Username)
	}
}

// warnOfIgnored names the features that are asked for and missing. Any other
// unknown option may be the user's own data, for config.get.
func warnOfIgnored(config *saltconf.Config, log *slog.Logger) {
	for _, name := range []string{"beacons", "engines", "reactor", "return", "schedule_returner", "cache_jobs", "grains_refresh_every",
		"module_dirs", "grains_dirs", "states_dirs", "source_address", "source_interface_name", "discovery", "open_mode", "resources"} {
		if value.Truthy(config.Raw(name)) {
			log.Warn("This option is not supported, and has no effect", "option", name, "file", config.Source(name))
		}
	}
}
