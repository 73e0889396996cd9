package attached

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"brine/internal/exit"
	"brine/internal/host/proc"
	"brine/internal/salt/apiclient"
	"brine/internal/salt/client"
	"brine/internal/salt/saltconf"
	"brine/sim/internal/deploy"
)

// attachTimeout bounds the first contact with a master that should be running already.
const attachTimeout = 30 * time.Second

// newAPIClient makes no request.
func newAPIClient(url string) (*apiclient.Client, error) {
	options := apiclient.Options{
		URL: url, CAFile: os.Getenv(deploy.CAVariable),
		Username: os.Getenv(deploy.UserVariable), Password: os.Getenv(deploy.PasswordVariable), Eauth: cmp.Or(os.Getenv(deploy.EauthVariable), "pam"),
	}
	if options.Username == "" || options.Password == "" {
		return nil, exit.Badf("--api needs credentials: set %s and %s, and %s unless it is pam", deploy.UserVariable, deploy.PasswordVariable, deploy.EauthVariable)
	}
	api, err := apiclient.New(options)
	if err != nil {
		return nil, exit.Badf("--api: %w", err)
	}
	return api, nil
}

func loadRunningConfig(dir string) (*saltconf.Config, error) {
	config, err := saltconf.Load(dir, saltconf.Master)
	if err != nil {
		return nil, exit.Badf("--master-config: %w", err)
	}
	// Salt's defaults would lead to whichever master this host runs, which may not be the one meant.
	if _, err := os.Stat(filepath.Join(dir, "master")); err != nil && config.All().Len() == 0 {
		return nil, exit.Badf("--master-config: %s has no file named master, and nothing in master.d", dir)
	}
	client.FromConfig(config)
	config.Port("publish_port", 4505)
	if driver := config.String("keys.cache_driver", "localfs_key"); driver != "localfs_key" {
		config.Failf("keys.cache_driver", "brine can add keys only to a folder, not to %s; use --master with --api", driver)
	}
	if err := config.Err(); err != nil {
		return nil, exit.Badf("--master-config: %w", err)
	}
	return config, nil
}

// releaseToPlay tells 3008 by the sockets of its pools of workers, since its sign-in is that of 3007. It is "" for any other master.
func releaseToPlay(config *saltconf.Config) string {
	if pools, _ := fs.Glob(os.DirFS(config.SockDir()), "workers-*.ipc"); len(pools) > 0 {
		return "3008.3"
	}
	return ""
}

// runningPID returns the process of a running master, or 0 if its pidfile is missing or stale.
func runningPID(config *saltconf.Config) int {
	text, _ := os.ReadFile(config.PIDFile())
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	if process, err := proc.Find(pid); err != nil || !strings.Contains(process.Title, "master") {
		return 0
	}
	return pid
}
