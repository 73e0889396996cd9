package minion

import (
	"context"
	"net"
	"time"

	"brine/internal/salt/saltconf"
	"brine/internal/wire/transport"
)

// saltKeepAlive reads Salt's options for TCP keepalive. Their -1 stands for the system's
// value, which Go's dialer has replaced already, so Linux's defaults take its place.
func saltKeepAlive(config *saltconf.Config) net.KeepAliveConfig {
	read := func(name string, salt, linux int) int {
		if given := config.Int(name, salt); given > 0 {
			return given
		}
		return linux
	}
	return net.KeepAliveConfig{
		Enable:   config.Bool("tcp_keepalive", true),
		Idle:     time.Duration(read("tcp_keepalive_idle", 300, 7200)) * time.Second,
		Interval: time.Duration(read("tcp_keepalive_intvl", -1, 75)) * time.Second,
		Count:    read("tcp_keepalive_cnt", -1, 9),
	}
}

// withKeepAlive makes simulated minions as slow to notice a dead link as the Salt that they play.
func withKeepAlive(dial transport.Dial, keepAlive net.KeepAliveConfig) transport.Dial {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial.Open(ctx, network, address)
		if socket, ok := conn.(*net.TCPConn); ok {
			_ = socket.SetKeepAliveConfig(keepAlive) // As libzmq does, it carries on with what the system allows.
		}
		return conn, err
	}
}
