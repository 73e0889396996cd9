package main

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"brine/internal/exit"
	"brine/reports"
)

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
	server := &http.Server{Handler: routes, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute}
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
