package deploy

import (
	"slices"

	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/daemon"
	"brine/sim/internal/proxy"
)

// MasterScope chooses masters by index. The empty one chooses all.
type MasterScope []int

// Includes reports whether it chooses a master.
func (s MasterScope) Includes(master int) bool { return len(s) == 0 || slices.Contains(s, master) }

// DaemonScope chooses masters, their APIs, or the real minions of a group, which is any if it is "".
type DaemonScope struct {
	Role    history.Role
	Masters MasterScope
	Group   string
}

// Includes takes a master for its API where that has no process of its own.
func (s DaemonScope) Includes(d *daemon.Daemon) bool {
	return (d.Role == s.Role || (s.Role == history.RoleAPI && d.ServesAPI)) && s.Masters.Includes(d.Master) && scenarios.GroupName(s.Group).Includes(d.Group)
}

// In lists the daemons that it chooses.
func (s DaemonScope) In(deployment Deployment) []*daemon.Daemon {
	return slices.DeleteFunc(deployment.Daemons(), func(d *daemon.Daemon) bool { return !s.Includes(d) })
}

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
	// PeerCluster is a master that sends to another of its cluster.
	PeerCluster Peer = "cluster"
)

// Link is the path from one peer to one master, and the proxy on it.
type Link struct {
	Peer Peer
	// Group names the minions, simulated or real, if they are the peer, and Members lists them.
	Group   string
	Members []string
	// Master is at the far end, unless the link goes from it To another.
	Master, To int
	*proxy.Proxy
}

// LinkScope chooses the links of a peer. For minions, the group is any if it is "".
type LinkScope struct {
	Peer    Peer
	Masters MasterScope
	Group   string
}

// Includes reports whether it chooses a link.
func (s LinkScope) Includes(link *Link) bool {
	return link.Peer == s.Peer && s.Masters.Includes(link.Master) && scenarios.GroupName(s.Group).Includes(link.Group)
}
