package target

import (
	"net"
	"strconv"
	"time"

	"brine/internal/py/value"
	"brine/internal/wire/transport"
	"brine/scenarios"
	"brine/sim/history"
)

// Setup is what Start brings up: a scenario, and what its workloads and faults add.
// Make it with NewSetup. Every addition needs Can.Manage.
type Setup struct {
	Scenario *scenarios.Scenario
	// Dir is the run's folder. Logs go to Dir/logs. The daemons live in Dir/daemons,
	// which holds private keys and is removed by Stop.
	Dir      string
	Recorder *history.Recorder
	// Patience bounds the wait for a daemon to come up.
	Patience time.Duration
	// ExactSamples has every sample count cache files and shared pages afresh, whatever that costs.
	ExactSamples bool

	// Files go into the file root, by relative path, ahead of the scenario's and the user's.
	Files map[string]string
	// Pillars are given to minions besides whatever the scenario's or the user's top file gives.
	Pillars []Pillar
	// MasterConfig is merged into each master's options. Lists, such as ext_pillar, are added to.
	MasterConfig *value.Map
	// EachMaster hooks give more of the same, for the master with that index.
	EachMaster []func(master int) *value.Map
	// MinionConfig is the same for real minions, by group name.
	MinionConfig map[string]*value.Map
	// Modules are Python modules for real Salt's daemons, by paths such as "pillar/brine_gate.py".
	Modules map[string]string
	// Prepare hooks see each daemon just before its first start, to set its Env or PipeStderr.
	Prepare []func(*Daemon)
	// Route, if set, is offered each link before anything starts. To stand in the way, it listens
	// on the link's Front, forwards to its Back, and returns true.
	Route func(Link) (bool, error)
}

// NewSetup returns a Setup with no additions, whose maps are ready for them.
func NewSetup(scenario *scenarios.Scenario, dir string, recorder *history.Recorder) *Setup {
	return &Setup{
		Scenario: scenario, Dir: dir, Recorder: recorder, Patience: 2 * time.Minute,
		Files: map[string]string{}, MasterConfig: value.NewMap(), MinionConfig: map[string]*value.Map{}, Modules: map[string]string{},
	}
}

// Pillar is one pillar file and the minions that get it.
type Pillar struct {
	// Glob matches the minions' ids. If it is "", IDs lists them, which costs each render more.
	Glob string
	IDs  []string
	// Text is the SLS file.
	Text string
}

// Address is where a master, or a proxy in front of it, listens.
type Address struct {
	Host    string
	RetPort int
	// PublishPort is 0 for a --master, which tells it to a minion that signs in.
	PublishPort int
}

// Ret is the request port as "host:port".
func (a Address) Ret() string { return net.JoinHostPort(a.Host, strconv.Itoa(a.RetPort)) }

// Publish is the publish port as "host:port".
func (a Address) Publish() string { return net.JoinHostPort(a.Host, strconv.Itoa(a.PublishPort)) }

// Peer says who is at the near end of a Link.
type Peer string

// The peers. Only minions use the publish port.
const (
	PeerMinions Peer = "minions"
	PeerAPI     Peer = "api"
	// PeerCLI is every command that Master.Command gives.
	PeerCLI Peer = "cli"
	// PeerClient is Master.Client.
	PeerClient Peer = "client"
)

// Link is the path from one peer to one master.
type Link struct {
	Peer Peer
	// Group names the minions, simulated or real, if they are the peer.
	Group     string
	Master    int
	Transport transport.Kind
	// Front has Back's ports on another loopback address, because a minion takes the
	// publish port from the master's signed reply. Linux has those addresses; macOS needs aliases.
	Front, Back Address
}
