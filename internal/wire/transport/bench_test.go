package transport

import (
	"runtime"
	"strings"
	"testing"
)

func BenchmarkRequest(b *testing.B) {
	for _, kind := range []Kind{ZeroMQ, TCP} {
		b.Run(string(kind), func(b *testing.B) {
			_, endpoint := startServer(b, Binding{Kind: kind}, echo)
			body := packed(strings.Repeat("x", 300))
			b.ReportAllocs()
			b.SetParallelism(50)
			b.RunParallel(func(calls *testing.PB) {
				requester := newRequester(b, endpoint)
				for calls.Next() {
					if _, err := requester.Request(b.Context(), body); err != nil {
						b.Error(err)
					}
				}
			})
		})
	}
}

// BenchmarkIdleConnection reports the heap and stack that both ends of a request connection hold.
func BenchmarkIdleConnection(b *testing.B) {
	const connections = 1000
	held := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc + stats.StackInuse)
	}
	_, endpoint := startServer(b, Binding{}, echo)
	before := held()
	for range connections {
		wantEcho(b, newRequester(b, endpoint), "hello")
	}
	b.ReportMetric((held()-before)/connections, "B/connection")
}
