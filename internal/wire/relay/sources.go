package relay

import (
	"context"
	"math/rand/v2"
	"net"

	"brine/internal/wire/netconn"
)

type sourceKey struct{}

// WithSource names the loopback address from which FromSources is to dial.
func WithSource(ctx context.Context, source net.IP) context.Context {
	return context.WithValue(ctx, sourceKey{}, source)
}

// FromSources dials from the context's source, or else one of that many loopback addresses, or with 0 as the system chooses.
func FromSources(count int) netconn.Dial {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		dialer := net.Dialer{KeepAliveConfig: netconn.KeepAlive()}
		if source, chosen := ctx.Value(sourceKey{}).(net.IP); chosen && HasLoopbackSources {
			dialer.LocalAddr, dialer.Control = &net.TCPAddr{IP: source}, deferPortChoice
		} else if count > 0 {
			// A minion dials its ports in a fixed order, so taking turns could give each port one source.
			dialer.LocalAddr = &net.TCPAddr{IP: net.IPv4(127, 255, 0, byte(1+rand.IntN(count)))}
			dialer.Control = deferPortChoice
		}
		return dialer.DialContext(ctx, network, address)
	}
}
