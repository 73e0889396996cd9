package target

import (
	"cmp"
	"context"
	"fmt"
	"net"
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
	"brine/internal/wire/transport"
)

// The environment variables that hold the credentials for --api. The first three are also pepper's.
const (
	userVariable     = "SALTAPI_USER"
	passwordVariable = "SALTAPI_PASS"
	eauthVariable    = "SALTAPI_EAUTH"
	caVariable       = "SALTAPI_CA_FILE"
)

// attachTimeout bounds the first contact with a master that should be running already.
const attachTimeout = 30 * time.Second

// newAPIClient makes no request.
func newAPIClient(url string) (*apiclient.Client, error) {
	options := apiclient.Options{
		URL: url, CAFile: os.Getenv(caVariable),
		Username: os.Getenv(userVariable), Password: os.Getenv(passwordVariable), Eauth: cmp.Or(os.Getenv(eauthVariable), "pam"),
	}
	if options.Username == "" || options.Password == "" {
		return nil, exit.Badf("--api needs credentials: set %s and %s, and %s unless it is pam", userVariable, passwordVariable, eauthVariable)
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

// runningPID returns the process of a running master, or 0 if its pidfile is missing or stale.
func runningPID(config *saltconf.Config) int {
	text, _ := os.ReadFile(config.PIDFile())
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	if process, err := proc.Find(pid); err != nil || !strings.Contains(process.Title, "master") {
		return 0
	}
	return pid
}

func (r *Running) attach(ctx context.Context) error {
	setup, flags := r.setup, r.target.flags
	if len(setup.Files)+len(setup.Pillars)+setup.MasterConfig.Len()+len(setup.EachMaster)+len(setup.Modules)+len(setup.Prepare) > 0 || setup.Route != nil {
		return r.target.Require("a workload or fault that changes the master's files, options or links")
	}
	if names := setup.Scenario.Master.Config.Names(); len(names) > 0 {
		r.target.noticef("the running master keeps its own options; the scenario's are not applied: %s", strings.Join(names, ", "))
	}
	ctx, cancel := context.WithTimeout(ctx, attachTimeout)
	defer cancel()
	m := &Master{target: r.target, API: r.target.api}
	r.Masters = []*Master{m}
	if m.API != nil {
		if err := m.API.Login(ctx); err != nil {
			return fmt.Errorf("logging in to %s as %s: %w", flags.API, os.Getenv(userVariable), err)
		}
	}
	if r.target.running != nil {
		return r.attachLocal(ctx, m, r.target.running)
	}
	m.Transport, _ = transport.ParseKind(cmp.Or(flags.Transport, string(transport.ZeroMQ)))
	m.Address = Address{Host: flags.Master, RetPort: cmp.Or(flags.RetPort, 4506)}
	if err := m.answers(ctx); err != nil {
		return fmt.Errorf("no master answers at %s over %s (see --ret-port and --transport): %w", m.Address.Ret(), m.Transport, err)
	}
	r.keys = &apiKeys{api: m.API, noticef: r.target.noticef, added: map[string]string{}}
	return nil
}

func (r *Running) attachLocal(ctx context.Context, m *Master, config *saltconf.Config) error {
	local := client.FromConfig(config)
	host, _, err := net.SplitHostPort(local.Master.Address)
	if err != nil {
		return err
	}
	m.Transport, m.Bus, m.cliConfig = local.Master.Kind, local.Bus, config.Dir()
	m.Address = Address{Host: host, RetPort: config.Port("ret_port", 4506), PublishPort: config.Port("publish_port", 4505)}
	m.Client = client.New(local)
	r.onStop(m.Client.Close)
	if err := m.serves(ctx); err != nil {
		return fmt.Errorf("the master of %s does not answer at %s: %w", config.Dir(), m.Address.Ret(), err)
	}
	if _, err := os.ReadFile(local.Credentials.KeyFile); err != nil {
		return fmt.Errorf("cannot read the master's key for local clients; run brine as the master's user: %w", err)
	}
	r.keys = newFolderKeys(config)
	return nil
}
