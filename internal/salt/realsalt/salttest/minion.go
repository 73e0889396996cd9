package salttest

import (
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt"
)

// Minion is a minion's folder, and once started its daemon.
type Minion struct {
	realsalt.Root
	// Daemon is nil until Start or StartBrine.
	*Daemon
	// Install is the release of the daemon and of the salt-call that Call uses.
	Install *realsalt.Install
	ID      string
	Config  *value.Map
}

// NewMinion writes the configuration of a minion whose master, of any make, listens on
// retPort, and starts nothing. Overrides, which may be nil, replace whole options.
func NewMinion(t testing.TB, release, id string, retPort int, overrides *value.Map) *Minion {
	t.Helper()
	m := &Minion{Root: realsalt.Root{Dir: TempDir(t)}, Install: Install(t, release), ID: id}
	// Salt's own pauses of 10 s and more would only make tests wait.
	m.Config = realsalt.MinionConfig(m.Root, id, retPort).Update(value.NewMap(
		"acceptance_wait_time", 1, "random_reauth_delay", 1, "recon_default", 200, "recon_max", 500,
	))
	m.Configure(t, overrides)
	return m
}

// Configure overrides options in the minion's file. A running daemon sees them after Restart.
func (m *Minion) Configure(t testing.TB, overrides *value.Map) {
	t.Helper()
	if err := realsalt.WriteConfig(m.ConfigDir(), "minion", m.Config.Update(overrides)); err != nil {
		t.Fatal(err)
	}
}

// Start starts real Salt's minion, and does not wait for it.
func (m *Minion) Start(t testing.TB) {
	t.Helper()
	m.Daemon = Start(t, m.Install.Env, m.Install.Command("salt-minion", "-c", m.ConfigDir())...)
}

// StartBrine starts `brine minion` on the same configuration instead, and does not wait for it.
func (m *Minion) StartBrine(t testing.TB, flags ...string) {
	t.Helper()
	m.Daemon = Start(t, nil, append([]string{Brine(t), "minion", "-c", m.ConfigDir()}, flags...)...)
}

// Call runs Salt's own salt-call on the minion's configuration. The daemon need not run.
func (m *Minion) Call(t testing.TB, args ...string) Result {
	t.Helper()
	return Run(t, m.Install.Env, m.Install.Command("salt-call", append([]string{"-c", m.ConfigDir()}, args...)...)...)
}

// NewMinion is the function of that name for a minion of this master, on its transport.
func (m *Master) NewMinion(t testing.TB, release, id string, overrides *value.Map) *Minion {
	t.Helper()
	config := value.NewMap()
	if transport := m.Config.Text("transport"); transport != "" {
		config.Set("transport", transport)
	}
	return NewMinion(t, release, id, m.RetPort, config.Update(overrides))
}

// StartMinion starts a real minion and waits until it answers a ping. One older than
// the master may need minimum_auth_version lowered in the master's options.
func (m *Master) StartMinion(t testing.TB, release, id string, overrides *value.Map) *Minion {
	t.Helper()
	minion := m.NewMinion(t, release, id, overrides)
	minion.Start(t)
	m.AwaitMinion(t, minion)
	return minion
}

// AwaitMinion waits until a started minion answers a ping from Salt's own `salt`.
func (m *Master) AwaitMinion(t testing.TB, minion *Minion) {
	t.Helper()
	minion.Await(t, minion.ID+" to answer a ping", func() bool {
		result := m.Run(t, "salt", "--out=json", "--static", "--timeout=3", "--list", minion.ID, "test.ping")
		parsed, _ := value.ParseJSON([]byte(result.Stdout))
		answers, _ := parsed.(*value.Map)
		answer, _ := answers.Lookup(minion.ID)
		return answer == true
	})
}
