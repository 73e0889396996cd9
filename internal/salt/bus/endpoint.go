package bus

import (
	"net"
	"path/filepath"
	"strconv"

	"brine/internal/salt/saltconf"
	"brine/internal/wire/netconn"
)

// Endpoint says where a bus is.
type Endpoint struct {
	Network string // "unix" or "tcp"
	Pub     string // where listeners connect
	Pull    string // where events are fired
	Dial    netconn.Dial
}

// InDir returns the bus of a master whose sock_dir is dir.
func InDir(dir string) Endpoint {
	return Endpoint{
		Network: "unix",
		Pub:     filepath.Join(dir, "master_event_pub.ipc"),
		Pull:    filepath.Join(dir, "master_event_pull.ipc"),
	}
}

// FromConfig returns the bus of a master, following its ipc_mode. Mistakes are
// left for config.Err.
func FromConfig(config *saltconf.Config) Endpoint {
	pub, pull := config.Port("tcp_master_pub_port", 4512), config.Port("tcp_master_pull_port", 4513)
	if config.Choice("ipc_mode", "ipc", "tcp") == "ipc" {
		return InDir(config.SockDir())
	}
	return Endpoint{
		Network: "tcp",
		Pub:     net.JoinHostPort("127.0.0.1", strconv.Itoa(pub)),
		Pull:    net.JoinHostPort("127.0.0.1", strconv.Itoa(pull)),
	}
}
