package proxy

import (
	"net"
	"runtime"
	"strings"
	"testing"

	"brine/internal/wire/transport"
)

type route struct {
	name    string
	address net.Addr
}

func (r *rig) routes() []route {
	return []route{{"direct", r.server.Addr()}, {"proxied", r.servers[0].Addr()}}
}

// BenchmarkRoundTrip shows what the proxy adds to a request of 300 bytes.
func BenchmarkRoundTrip(b *testing.B) {
	r := newRig(b, transport.ZeroMQ)
	body := clearRequest("ping", "fill", strings.Repeat("x", 260))
	for _, route := range r.routes() {
		b.Run(route.name, func(b *testing.B) {
			requester := transport.NewRequester(r.endpoint(route.address))
			defer requester.Close()
			for b.ReportAllocs(); b.Loop(); {
				_, err := requester.Request(b.Context(), body)
				must(b, err)
			}
		})
	}
}

// BenchmarkConnections shows the memory of 2,000 idle connections, both of whose ends are in this process too.
func BenchmarkConnections(b *testing.B) {
	const connections = 2000
	inUse := func() float64 {
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc + stats.StackInuse)
	}
	for i := range 2 {
		r := newRig(b, transport.ZeroMQ)
		route := r.routes()[i]
		b.Run(route.name, func(b *testing.B) {
			before := inUse()
			for range connections {
				requester := transport.NewRequester(r.endpoint(route.address))
				b.Cleanup(requester.Close)
				_, err := requester.Request(b.Context(), clearRequest("ping"))
				must(b, err)
			}
			b.ReportMetric((inUse()-before)/connections, "B/connection")
		})
	}
}
