package fault

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"brine/internal/py/value"
	"brine/internal/wire/crypt"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/proxy"
	"brine/sim/internal/swarm"
	"brine/sim/internal/target"
)

// network puts a proxy on each link that some fault of the run acts on, and on no other.
type network struct {
	wanted []linkScope
	paths  []*path
	fleet  atomic.Pointer[swarm.Swarm]
	// keyFiles has the path of each real minion's private key, by id.
	keyFiles sync.Map
}

// path is a link with its proxy.
type path struct {
	target.Link
	*proxy.Proxy
	// members are the minions at its near end, if any.
	members []string
}

func newNetwork(setup *Setup) (*network, error) {
	n := &network{}
	setup.Start.Prepare = append(setup.Start.Prepare, func(daemon *target.Daemon) {
		if daemon.Group != "" {
			// A syndic signs in under its own name.
			n.keyFiles.Store(cmp.Or(daemon.Minion, daemon.Name), filepath.Join(daemon.Root.PKIDir(), "minion.pem"))
		}
	})
	setup.Start.Route = func(link target.Link) (bool, error) {
		if !slices.ContainsFunc(n.wanted, func(scope linkScope) bool { return scope.includes(link) }) {
			return false, nil
		}
		return true, n.intercept(link, setup.Start.Scenario)
	}
	setup.OnClose(func() {
		for _, p := range n.paths {
			p.Close()
		}
	})
	return n, nil
}

// Meet introduces the simulated minions, before they start: a proxy needs their keys to read their sign-ins.
func (s *Setup) Meet(fleet *swarm.Swarm) {
	if n, ok := s.shared[(*network)(nil)].(*network); ok {
		n.fleet.Store(fleet)
	}
}

func (n *network) intercept(link target.Link, scenario *scenarios.Scenario) (err error) {
	p := &path{Link: link}
	options := proxy.Options{Transport: link.Transport, Request: proxy.Port{Front: link.Front.Ret(), Back: link.Back.Ret()}}
	if link.Peer == target.PeerMinions {
		p.members = scenario.Group(scenarios.GroupName(link.Group)).IDs()
		options.Publish, options.PrivateKey = proxy.Port{Front: link.Front.Publish(), Back: link.Back.Publish()}, n.privateKey
	}
	if p.Proxy, err = proxy.Start(options); err != nil {
		return fmt.Errorf("a link fault needs the loopback address %s, which on macOS must be added to lo0 first: %w", link.Front.Host, err)
	}
	n.paths = append(n.paths, p)
	return nil
}

func (n *network) privateKey(id string) *crypt.PrivateKey {
	if file, isReal := n.keyFiles.Load(id); isReal {
		pem, _ := os.ReadFile(file.(string))
		// Without the key its requests are unreadable, which a fault that needs them reports.
		key, _ := crypt.ParsePrivateKey(pem)
		return key
	}
	if fleet := n.fleet.Load(); fleet != nil && fleet.Member(id) != nil {
		key, _ := fleet.KeyOf(id)
		return key
	}
	return nil
}

// record starts a record about the path's requests, or about the jobs on it.
func (p *path) record(jobs bool) history.Record {
	record := history.Record{Master: p.Master}
	if jobs {
		record.Link = history.LinkJobs
	} else if p.Peer != target.PeerMinions {
		record.Link = history.Link(p.Peer)
	}
	return record
}

// outageStarted records that the path, or only its jobs, is cut for all its members.
func (p *path) outageStarted(env *Env, jobs bool) {
	outage := p.record(jobs)
	outage.Minions = p.members
	env.OutageStarted(outage)
}

// name returns the minion that a connection belongs to, if it said or can be only one.
func (p *path) name(said string) string {
	if said == "" && len(p.members) == 1 {
		return p.members[0]
	}
	return said
}

// describe makes a record about one message.
func (p *path) describe(env *Env, m *proxy.Message) history.Record {
	subject := m.Subject()
	record := p.record(m.Direction == proxy.Job)
	record.Minion, record.Text = p.name(subject.Minion), string(subject.Kind)
	record.Submission = env.Run.Submission(value.NewMap("metadata", subject.Metadata))
	return record
}

// hit records that a message was affected.
func (p *path) hit(env *Env, m *proxy.Message, outcome history.Outcome) {
	record := p.describe(env, m)
	record.Outcome, record.Text = outcome, record.Text+" "+string(m.Direction)
	env.Hit(record)
}

// hindered records what the checks should allow for: details has the Outcome, and the Took of a delay.
func (p *path) hindered(env *Env, m *proxy.Message, details history.Record) {
	record := p.describe(env, m)
	record.Outcome, record.Took, record.Count = details.Outcome, details.Took, m.Connection
	// A jid in the history says that the master took the job, which only the job itself shows.
	if m.Direction == proxy.Job {
		record.JID = m.Subject().JID
	}
	env.record(history.Hindered, record)
}

func (p *path) lost(env *Env, m *proxy.Message) {
	p.hindered(env, m, history.Record{Outcome: history.Lost})
}

// hitConnection records that a whole connection was affected.
func (p *path) hitConnection(env *Env, c proxy.Connection) {
	record := p.record(c.Subscription())
	record.Minion, record.Text = p.name(c.Minion()), "connection"
	env.Hit(record)
}
