package main

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"brine/internal/exit"
	"brine/reports"
)

// maxScrapers keeps clients of the metrics from taking the descriptors and memory that the run needs.
const maxScrapers = 64

// scrapers are the open connections, with the one that has gone longest without a request first.
type scrapers struct {
	mu   sync.Mutex
	open []net.Conn
}

// track makes room for a newcomer, since refusing it would let clients that never read lock the others out.
func (s *scrapers) track(conn net.Conn, state http.ConnState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.Index(s.open, conn); at >= 0 {
		s.open = slices.Delete(s.open, at, at+1)
	} else if state != http.StateNew {
		return // It has been closed to make room.
	}
	if state != http.StateClosed {
		s.open = append(s.open, conn)
	}
	if len(s.open) > maxScrapers {
		_ = s.open[0].Close()
		s.open = slices.Delete(s.open, 0, 1)
	}
}

// serveMetrics listens at "PORT", which means loopback, or at "HOST:PORT".
func serveMetrics(address string, notices io.Writer) (metrics *reports.Metrics, stop func(), err error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = "", address
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return nil, nil, exit.Badf("--metrics %q: give a port, such as 9464, or HOST:PORT", address)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, nil, fmt.Errorf("--metrics: %w", err)
	}
	metrics = reports.NewMetrics()
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", metrics)
	server := &http.Server{
		Handler:      routes,
		ConnState:    new(scrapers).track,
		ReadTimeout:  10 * time.Second,
		WriteTimeout: 30 * time.Second,
		IdleTimeout:  2 * time.Minute,
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = server.Serve(listener) // It returns when stopped.
	}()
	fmt.Fprintf(notices, "Metrics are at http://%s/metrics\n", listener.Addr())
	return metrics, func() {
		server.Close()
		<-done
	}, nil
}
