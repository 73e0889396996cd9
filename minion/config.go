package minion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"brine/internal/control"
	"brine/internal/exit"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/saltconf"
	"brine/internal/wire/channel"
	"brine/internal/wire/crypt"
	"brine/minion/internal/core"
	"brine/minion/internal/release"
)

// The ports that Salt uses unless told otherwise.
const (
	defaultPublishPort = 4505
	defaultRetPort     = 4506
)

const mostKeyBits = 8 * crypt.KeyBits

// readOptions returns what an executor sees: the user's options, with the id,
// the folders and the common defaults filled in.
func readOptions(config *saltconf.Config) (*value.Map, error) {
	id, err := readID(config)
	options := value.NewMap("master", "salt", "master_port", defaultRetPort, "publish_port", defaultPublishPort, "transport", "zeromq",
		"file_client", "remote", "hash_type", "sha256", "saltenv", nil, "pillarenv", nil, "test", false, "process_count_max", -1)
	options.Update(config.All()).Update(value.NewMap("id", id, "root_dir", config.RootDir(), "cachedir", config.CacheDir(),
		"pki_dir", config.PKIDir(), "conf_file", filepath.Join(config.Dir(), "minion")))
	if err = errors.Join(err, config.Err()); err != nil {
		return nil, exit.Badf("%w", err)
	}
	return options, nil
}

// readID takes the id option, or else the file minion_id, or else the host's name.
func readID(config *saltconf.Config) (string, error) {
	id := config.String("id", "")
	if id == "" {
		cached, err := saltyaml.ReadText(filepath.Join(config.Dir(), "minion_id"))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		if id = strings.TrimSpace(cached); id == "" {
			if id, err = os.Hostname(); err != nil {
				return "", fmt.Errorf("set id, as the host's name is unknown: %w", err)
			}
		}
		if config.Bool("minion_id_lowercase", false) {
			id = strings.ToLower(id)
		}
	}
	if domain := config.String("append_domain", ""); domain != "" && !strings.HasSuffix(id, domain) {
		id += "." + strings.TrimPrefix(domain, ".")
	}
	if strings.ContainsAny(id, "/\\\x00\n") {
		return "", fmt.Errorf("no master takes the id %q, because it could not name a file", id)
	}
	return id, nil
}

func readMasters(config *saltconf.Config) []channel.Address {
	usual := channel.Address{RetPort: config.Port("master_port", defaultRetPort)}
	// As in Salt, the default port gives way to the one that the master names.
	if port := config.Port("publish_port", defaultPublishPort); port != defaultPublishPort {
		usual.PublishPort = port
	}
	var masters []channel.Address
	for _, text := range config.Strings("master", "salt") {
		master, err := usual.At(text)
		if err != nil {
			config.Failf("master", "%v", err)
		}
		masters = append(masters, master)
	}
	if len(masters) == 0 {
		config.Failf("master", "name at least one")
	}
	return masters
}

// readTrust reads how the minion knows its masters.
func readTrust(config *saltconf.Config) (*channel.Trust, error) {
	trust := &channel.Trust{Path: filepath.Join(config.PKIDir(), "minion_master.pub"), Finger: config.String("master_finger", "")}
	var err error
	if trust.FingerHash, err = crypt.HashType(config.String("hash_type", "sha256")); err != nil {
		config.Failf("hash_type", "%v", err)
	}
	if config.Bool("verify_master_pubkey_sign", false) {
		path := filepath.Join(config.PKIDir(), config.String("master_sign_key_name", "master_sign")+".pub")
		text, err := os.ReadFile(path)
		if err == nil {
			trust.Signer, err = crypt.ParsePublicKey(string(text))
		}
		if err != nil {
			config.Failf("verify_master_pubkey_sign", "it needs the master's signing key in %s: %v", path, err)
		}
	}
	return trust, trust.Load()
}

// assemble reads all that a real minion needs but its executor, and makes its key if it has none.
func assemble(config *saltconf.Config, options, grains *value.Map, log *slog.Logger) (core.Config, error) {
	settings, masters := core.ReadSettings(config), readMasters(config)
	settings.Line.Shared, settings.Line.FinishOldKey = &channel.Shared{}, true
	keySize := config.IntBetween("keysize", crypt.KeyBits, crypt.KeyBits, mostKeyBits)
	trust, err := readTrust(config)
	if mistakes := config.Err(); mistakes != nil {
		return core.Config{}, exit.Badf("%w", mistakes)
	}
	key, keyErr := crypt.LoadOrCreateKey(config.PKIDir(), "minion", keySize)
	store, storeErr := core.OpenStore(config.CacheDir())
	store.Gate = control.JobGate(config.String(control.JobGateOption, ""))
	// Whatever the master, the minion has the habits of the newest release that asks nothing special of it.
	habits := release.ByDialect()[channel.V3]
	return core.Config{
		Identity: &channel.Identity{ID: options.Text("id"), Key: key, Trust: trust},
		Masters:  masters, Settings: settings, Options: options, Store: store, Resilient: true,
		Release: func(channel.Dialect) *release.Release { return habits },
		Grains:  func(*release.Release) *value.Map { return grains },
		Logger:  cmp.Or(log, slog.New(slog.DiscardHandler)), Random: sharedRandom(rand.Uint64(), rand.Uint64()),
	}, errors.Join(err, keyErr, storeErr)
}

// dial signs in for one call. Options are those from readOptions.
func dial(ctx context.Context, config *saltconf.Config, options, grains *value.Map, log *slog.Logger) (*core.Caller, error) {
	assembled, err := assemble(config, options, grains, log)
	if err != nil {
		return nil, err
	}
	return core.Dial(ctx, assembled)
}
