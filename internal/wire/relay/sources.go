package relay

import (
	"context"
	"math/rand/v2"
	"net"

	"brine/internal/wire/netconn"
)

// FromSources dials from one of that many loopback addresses, or with 0 as the system chooses.
func FromSources(count int) netconn.Dial {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		dialer := net.Dialer{KeepAliveConfig: netconn.KeepAlive()}
		if count > 0 {
			// A minion dials its ports in a fixed order, so taking turns could give each port one source.
			dialer.LocalAddr = &net.TCPAddr{IP: net.IPv4(127, 255, 0, byte(1+rand.IntN(count)))}
			dialer.Control = deferPortChoice
		}
		return dialer.DialContext(ctx, network, address)
	}
}
