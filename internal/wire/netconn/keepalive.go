package netconn

import (
	"net"
	"time"
)

// KeepAlive is what brine's sockets use. It notices in 35 s that an idle connection has
// died without a word, where Go's own setting takes 150 s.
func KeepAlive() net.KeepAliveConfig {
	return net.KeepAliveConfig{Enable: true, Idle: 15 * time.Second, Interval: 5 * time.Second, Count: 4}
}
