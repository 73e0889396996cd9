package saltconf

import (
	"path/filepath"
	"strings"
)

// RootDir returns root_dir as an absolute path.
func (c *Config) RootDir() string {
	root, err := filepath.Abs(expandHome(c.String("root_dir", "/")))
	if err != nil {
		c.Failf("root_dir", "%w", err)
	}
	return root
}

// Path returns an option that Salt places under root_dir. Even an absolute
// path goes there, unless it is there already. An empty path stays empty.
func (c *Config) Path(name, fallback string) string {
	path, root := c.String(name, fallback), c.RootDir()
	if path == "" {
		return ""
	}
	if path == root || strings.HasPrefix(path, root+"/") {
		return filepath.Clean(path)
	}
	return filepath.Join(root, path)
}

// PKIDir returns the folder of the daemon's keys.
func (c *Config) PKIDir() string { return c.Path("pki_dir", "/etc/salt/pki/"+string(c.role)) }

// CacheDir returns the folder of the daemon's caches.
func (c *Config) CacheDir() string { return c.Path("cachedir", "/var/cache/salt/"+string(c.role)) }

// SockDir returns the folder of the daemon's Unix sockets.
func (c *Config) SockDir() string { return c.Path("sock_dir", "/var/run/salt/"+string(c.role)) }

// PIDFile returns the file that holds the daemon's process id.
func (c *Config) PIDFile() string { return c.Path("pidfile", "/var/run/salt-"+string(c.role)+".pid") }

// LogFile returns the daemon's log file, or "" for none. Logging to syslog is recorded as a mistake.
func (c *Config) LogFile() string {
	if strings.Contains(c.String("log_file", ""), "://") {
		c.Failf("log_file", "logging to syslog is not supported; give the path of a file")
		return ""
	}
	path := c.Path("log_file", "/var/log/salt/"+string(c.role))
	if strings.HasSuffix(c.String("log_file", ""), "/") {
		path = filepath.Join(path, string(c.role))
	}
	return path
}
