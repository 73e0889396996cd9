package core_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/salt/client"
	"brine/internal/salt/client/clienttest"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/crypt"
)

const id = "web"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// master is a master's daemon with a client and a log of its bus.
type master struct {
	*salttest.Master
	local *client.Client

	mu     sync.Mutex
	events []bus.Event
}

// newMasters writes masters that share a key, as those of one minion must.
func newMasters(t *testing.T, count int, release string, options salttest.MasterOptions) []*master {
	key := must(crypt.GenerateKey())
	masters := make([]*master, count)
	for i := range masters {
		masters[i] = &master{Master: salttest.NewMaster(t, release, options)}
		salttest.WriteTree(t, masters[i].PKIDir(), map[string]string{"master.pem": string(key.PEM()), "master.pub": key.Public().PEM() + "\n"})
	}
	return masters
}

func builtInMasters(t *testing.T, count int) []*master {
	masters := newMasters(t, count, salttest.Latest, salttest.MasterOptions{})
	for _, m := range masters {
		m.StartBrine(t)
		m.attach(t)
	}
	return masters
}

// attach is needed after each start, which changes the root key and the bus.
func (m *master) attach(t *testing.T) {
	m.local = clienttest.Of(t, m.Master)
	listener := must(bus.Listen(t.Context(), bus.InDir(m.SockDir())))
	t.Cleanup(listener.Close)
	go func() {
		for event, err := listener.Next(); err == nil; event, err = listener.Next() {
			m.mu.Lock()
			m.events = append(m.events, event)
			m.mu.Unlock()
		}
	}()
}

func (m *master) restart(t *testing.T) {
	m.Restart(t)
	m.attach(t)
}

func (m *master) heard(wanted func(bus.Event) bool) (found []*value.Map) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, event := range m.events {
		if wanted(event) {
			found = append(found, event.Data)
		}
	}
	return found
}

func (m *master) returns(jid string) []*value.Map {
	return m.heard(func(event bus.Event) bool { return event.Tag == "salt/job/"+jid+"/ret/"+id })
}

func (m *master) awaitReturn(t *testing.T, jid string) *value.Map {
	t.Helper()
	salttest.Eventually(t, "the return of "+jid, func() bool { return len(m.returns(jid)) > 0 })
	return m.returns(jid)[0]
}

func (m *master) publish(t *testing.T, job client.Job) string {
	t.Helper()
	job.Target = id
	published, err := m.local.Publish(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return published.JID
}

func (m *master) call(t *testing.T, function string, args ...any) any {
	t.Helper()
	return clienttest.Run(t, m.local, client.Job{Target: id, Function: function, Args: args})[id].Value
}

func (m *master) awaitPing(t *testing.T) {
	t.Helper()
	clienttest.AwaitPing(t, m.local, id)
}

// newMinion writes a minion of all the masters, quick to reconnect.
func newMinion(t *testing.T, masters []*master, options *value.Map) *salttest.Minion {
	var addresses []string
	for _, m := range masters {
		addresses = append(addresses, m.RetAddress())
	}
	usual := value.NewMap("master", addresses, "recon_default", 100, "recon_max", 400, "log_level", "info")
	return masters[0].NewMinion(t, salttest.Latest, id, usual.Update(options))
}

func awaitLog(t *testing.T, minion *salttest.Minion, text string) {
	t.Helper()
	minion.Await(t, fmt.Sprintf("the minion to log %q", text), func() bool { return strings.Contains(minion.Log(), text) })
}

// cpuInOneSecond is what a daemon uses in a second. A busy machine only lowers it.
func cpuInOneSecond(daemon *salttest.Daemon) time.Duration {
	before := must(daemon.CPU())
	time.Sleep(time.Second)
	return must(daemon.CPU()) - before
}

// gate holds jobs until it is opened, and keeps a ledger of their starts and ends.
type gate struct{ dir string }

func newGate(t *testing.T) gate { return gate{salttest.TempDir(t)} }

func (g gate) job() client.Job {
	command := fmt.Sprintf("cd %s; printf + >>ledger; until [ -e open ]; do sleep 0.2; done; printf '%%s' - >>ledger", g.dir)
	return client.Job{Function: "cmd.run", Args: []any{command}}
}

func (g gate) open(t *testing.T) { salttest.WriteTree(t, g.dir, map[string]string{"open": ""}) }

func (g gate) ledger() string {
	text, _ := os.ReadFile(filepath.Join(g.dir, "ledger"))
	return string(text)
}

func (g gate) await(t *testing.T, mark string, count int) {
	t.Helper()
	salttest.Eventually(t, fmt.Sprint(count, " of ", mark, " in the ledger"), func() bool { return strings.Count(g.ledger(), mark) >= count })
}

func (g gate) mostAtOnce() (most int) {
	running := 0
	for _, mark := range g.ledger() {
		if mark == '+' {
			running++
		} else {
			running--
		}
		most = max(most, running)
	}
	return most
}
