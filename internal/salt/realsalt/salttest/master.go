package salttest

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt"
	"brine/internal/wire/transport"
)

// MasterOptions describe a master. The zero value is one with three workers that accepts every key.
type MasterOptions struct {
	// Config overrides whole options of realsalt.MasterConfig.
	Config *value.Map
	// Files and Pillar fill the base environment's roots, by relative path.
	Files, Pillar map[string]string
	// API is "cherrypy" or "tornado" for a master with salt-api.
	API string
}

// Master is a master's folder and ports, and once started its daemons.
type Master struct {
	realsalt.Root
	// Daemon is nil until Start or StartBrine.
	*Daemon
	// Install is the release of the daemons and of the commands that Run and Salt use.
	Install              *realsalt.Install
	Config               *value.Map
	PublishPort, RetPort int
	FileRoot, PillarRoot string
	// API is nil unless the options ask for one.
	API *API
}

// API is where salt-api listens, and the credentials that may do everything there.
type API struct {
	// Daemon is nil unless the master is real Salt's and has started.
	*Daemon
	Port                           int
	URL, Username, Password, Eauth string
}

// StartMaster starts a real master, with its API if it has one, and waits until it answers.
func StartMaster(t testing.TB, release string, options MasterOptions) *Master {
	t.Helper()
	master := NewMaster(t, release, options)
	master.Start(t)
	return master
}

// NewMaster writes a master's configuration and trees, and starts nothing.
func NewMaster(t testing.TB, release string, options MasterOptions) *Master {
	t.Helper()
	m := &Master{Root: realsalt.Root{Dir: TempDir(t)}, Install: Install(t, release), PublishPort: Port(t), RetPort: Port(t)}
	m.FileRoot, m.PillarRoot = filepath.Join(m.Dir, "files"), filepath.Join(m.Dir, "pillar")
	WriteTree(t, m.FileRoot, options.Files)
	WriteTree(t, m.PillarRoot, options.Pillar)
	m.Config = realsalt.MasterConfig(m.Root, m.PublishPort, m.RetPort).Set("worker_threads", 3)
	if options.API != "" {
		m.API = &API{Port: Port(t), Username: "brine", Password: rand.Text(), Eauth: realsalt.Eauth}
		m.API.URL = "http://" + address(m.API.Port)
		m.Config.Update(realsalt.APIConfig(options.API, m.API.Port, m.API.Username, m.API.Password))
	}
	m.Configure(t, options.Config)
	return m
}

// Configure overrides options in the master's file. A running daemon sees them after Restart.
func (m *Master) Configure(t testing.TB, overrides *value.Map) {
	t.Helper()
	if err := realsalt.WriteConfig(m.ConfigDir(), "master", m.Config.Update(overrides)); err != nil {
		t.Fatal(err)
	}
}

// Start starts real Salt's master, and salt-api if there is an API, and waits until they answer.
func (m *Master) Start(t testing.TB) {
	t.Helper()
	m.Daemon = Start(t, m.Install.Env, m.Install.Command("salt-master", "-c", m.ConfigDir())...)
	if m.API != nil {
		m.API.Daemon = Start(t, m.Install.Env, m.Install.Command("salt-api", "-c", m.ConfigDir())...)
	}
	m.awaitReady(t)
}

// StartBrine starts `brine master` on the same configuration instead, with any further flags.
func (m *Master) StartBrine(t testing.TB, flags ...string) {
	t.Helper()
	m.Daemon = Start(t, nil, append([]string{Brine(t), "master", "-c", m.ConfigDir()}, flags...)...)
	m.awaitReady(t)
}

// Restart kills the master, if it still runs, starts it again and waits until it answers.
func (m *Master) Restart(t testing.TB) {
	t.Helper()
	m.Daemon.Restart(t)
	m.awaitReady(t)
}

func (m *Master) awaitReady(t testing.TB) {
	t.Helper()
	m.Await(t, "the master to listen", func() bool {
		_, err := os.Stat(filepath.Join(m.SockDir(), "master_event_pub.ipc"))
		return err == nil && listening(m.RetPort) && listening(m.PublishPort)
	})
	kind, _ := transport.ParseKind(cmp.Or(m.Config.Text("transport"), "zeromq"))
	if kind == transport.TCP {
		// A request that comes before its workers listen can leave 3008 deaf for good.
		m.AwaitQuiet(context.Background())
	}
	m.Await(t, "a worker to answer", func() bool {
		ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
		defer cancel()
		return realsalt.Answers(ctx, transport.Endpoint{Kind: kind, Address: m.RetAddress()}) == nil
	})
	if m.API != nil {
		server := m.API.Daemon
		if server == nil {
			server = m.Daemon
		}
		server.Await(t, "the API to listen", func() bool { return listening(m.API.Port) })
	}
}

// RetAddress is the request port as "127.0.0.1:N".
func (m *Master) RetAddress() string { return address(m.RetPort) }

// PublishAddress is the publish port as "127.0.0.1:N".
func (m *Master) PublishAddress() string { return address(m.PublishPort) }

// Run runs one of Salt's programs, such as "salt", "salt-key" or "salt-run", on the master's configuration.
func (m *Master) Run(t testing.TB, program string, args ...string) Result {
	t.Helper()
	return Run(t, m.Install.Env, m.Install.Command(program, append([]string{"-c", m.ConfigDir()}, args...)...)...)
}

// Salt runs Salt's own `salt` with a long timeout, and returns the answers by minion id.
func (m *Master) Salt(t testing.TB, args ...string) *value.Map {
	t.Helper()
	return m.Run(t, "salt", append([]string{"--out=json", "--static", "--timeout=90"}, args...)...).JSON(t)
}

func address(port int) string { return fmt.Sprintf("%s:%d", realsalt.Loopback, port) }

func listening(port int) bool {
	conn, err := net.DialTimeout("tcp", address(port), time.Second)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}
