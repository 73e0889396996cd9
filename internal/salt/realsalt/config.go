package realsalt

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"

	"brine/internal/host/atomicfile"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/internal/wire/crypt"
)

// Loopback is the only address that daemons started by brine bind or dial.
const Loopback = "127.0.0.1"

// Eauth is the external authentication that APIConfig sets up.
const Eauth = "sharedsecret"

// A Root is a daemon's root_dir. Its configuration, keys, caches and sockets all lie below it.
type Root struct {
	// Dir is the root's path: the folder itself, or a short link to it.
	Dir string

	linkDir string
}

// longestRoot leaves room for "/sock/minion_event_0123456789_pull.ipc" and its like
// in a Unix socket's path, which macOS limits to 103 bytes and Linux to 107.
const longestRoot = 58

// NewRoot creates dir. If its path is too long for sockets, or Salt would read it as a glob,
// the root is a link to it from the temporary folder, which Close removes.
func NewRoot(dir string) (Root, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Root{}, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil || len(dir) <= longestRoot && !match.IsGlob(dir) {
		return Root{Dir: dir}, err
	}
	return linkTo(dir)
}

// NewTree names a folder for file_roots or pillar_roots, through a link if Salt would read its
// path as a glob. Escaping would not do: 2016.3 expands file_roots, and not pillar_roots.
func NewTree(dir string) (Root, error) {
	dir, err := filepath.Abs(dir)
	if err != nil || !match.IsGlob(dir) {
		return Root{Dir: dir}, err
	}
	return linkTo(dir)
}

func linkTo(dir string) (Root, error) {
	// Not $TMPDIR, which can itself be too long.
	linkDir, err := os.MkdirTemp("/tmp", "brine-")
	if err != nil {
		return Root{}, fmt.Errorf("the path %s is too long for Unix sockets or reads as a glob, and no link to it can be made: %w", dir, err)
	}
	root := Root{Dir: filepath.Join(linkDir, "root"), linkDir: linkDir}
	return root, os.Symlink(dir, root.Dir)
}

// Close removes the short link, if there is one, and nothing else.
func (r Root) Close() {
	if r.linkDir != "" {
		_ = os.RemoveAll(r.linkDir)
	}
}

// ConfigDir is what to give a daemon or command as -c.
func (r Root) ConfigDir() string { return filepath.Join(r.Dir, "etc") }

// PKIDir is the daemon's pki_dir.
func (r Root) PKIDir() string { return filepath.Join(r.Dir, "pki") }

// CacheDir is the daemon's cachedir.
func (r Root) CacheDir() string { return filepath.Join(r.Dir, "cache") }

// SockDir is the daemon's sock_dir.
func (r Root) SockDir() string { return filepath.Join(r.Dir, "sock") }

// baseConfig sends the log to stderr alone, where a traceback or a failure to start also goes.
func baseConfig(root Root, id string) *value.Map {
	config := value.NewMap(
		"id", id,
		"root_dir", root.Dir,
		"pki_dir", root.PKIDir(),
		"cachedir", root.CacheDir(),
		"sock_dir", root.SockDir(),
		"pidfile", filepath.Join(root.Dir, "pid"),
		"log_file", filepath.Join(root.Dir, "log"),
		"log_level", "warning",
		"log_level_logfile", "quiet",
		"log_fmt_console", "%(asctime)s,%(msecs)03d [%(name)s][%(levelname)-8s][%(process)d] %(message)s",
		"log_datefmt", "%Y-%m-%d %H:%M:%S",
		"enable_fqdns_grains", false,
		"enable_gpu_grains", false,
	)
	if current, err := user.Current(); err == nil {
		config.Set("user", current.Username)
	}
	return config
}

// MasterConfig returns options with which a master of any release runs on loopback,
// as this user, within root. It accepts every key, and serves no files or pillar.
func MasterConfig(root Root, publishPort, retPort int) *value.Map {
	return baseConfig(root, "master").Update(value.NewMap(
		"interface", Loopback,
		"publish_port", publishPort,
		"ret_port", retPort,
		"key_logfile", filepath.Join(root.Dir, "key.log"),
		"auto_accept", true,
		"file_roots", Trees(filepath.Join(root.Dir, "files")),
		"pillar_roots", Trees(filepath.Join(root.Dir, "pillar")),
	))
}

// MinionConfig is MasterConfig for a minion whose master listens on retPort.
// The master tells it the publish port.
func MinionConfig(root Root, id string, retPort int) *value.Map {
	return baseConfig(root, id).Update(value.NewMap(
		"master", Loopback,
		"master_port", retPort,
		// Unset, Salt first tries the master's name as IPv6.
		"ipv6", false,
	))
}

// APIConfig returns the master options for a salt-api ("cherrypy" or "tornado") that speaks
// plain HTTP on loopback, and lets one user do everything.
func APIConfig(server string, port int, username, password string) *value.Map {
	settings := value.NewMap("port", port, "disable_ssl", true)
	if server == "tornado" {
		settings.Set("address", Loopback)
	} else {
		settings.Set("host", Loopback)
	}
	return value.NewMap(
		"rest_"+server, settings,
		"external_auth", value.NewMap(Eauth, value.NewMap(username, []string{".*", "@wheel", "@runner", "@jobs"})),
		"sharedsecret", password,
		"netapi_enable_clients", []string{"local", "local_async", "local_batch", "local_subset", "runner", "runner_async", "wheel", "wheel_async"},
	)
}

// Trees returns a value for file_roots or pillar_roots with dirs as the base environment.
func Trees(dirs ...string) *value.Map { return value.NewMap("base", dirs) }

// WriteTree writes files, given by relative path, below dir.
func WriteTree[T string | []byte](dir string, files map[string]T) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range files {
		if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := root.WriteFile(name, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// WriteConfig writes options as the file name, "master" or "minion", in dir.
// Only its owner can read it, since it may hold the API's password.
func WriteConfig(dir, name string, options *value.Map) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, name), []byte(saltyaml.Dump(options)), 0o600)
}

// WriteKey puts a daemon's key pair in its pki_dir, under the name "master" or "minion".
func WriteKey(root Root, name string, key *crypt.PrivateKey) error {
	if err := os.MkdirAll(root.PKIDir(), 0o700); err != nil {
		return err
	}
	path := filepath.Join(root.PKIDir(), name)
	if err := os.WriteFile(path+".pem", key.PEM(), 0o400); err != nil {
		return err
	}
	return os.WriteFile(path+".pub", []byte(key.Public().PEM()), 0o644)
}
