package main

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"
)

func TestMetricsCloseTheQuietestClientToServeANewOne(t *testing.T) {
	var notice strings.Builder
	_, stop, err := serveMetrics("0", &notice)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	address, err := url.Parse(strings.TrimSpace(strings.TrimPrefix(notice.String(), "Metrics are at ")))
	if err != nil {
		t.Fatal(err)
	}
	scrape := func(conn net.Conn) error {
		_, _ = io.WriteString(conn, "GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n")
		answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			return err
		}
		defer answer.Body.Close()
		if answer.StatusCode != http.StatusOK {
			return errors.New(answer.Status)
		}
		_, err = io.Copy(io.Discard, answer.Body)
		return err
	}
	var clients []net.Conn
	for i := range 2 * maxScrapers {
		conn, err := net.Dial("tcp", address.Host)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		clients = append(clients, conn)
		if err := errors.Join(scrape(conn), scrape(clients[0])); err != nil {
			t.Fatalf("with %d clients, the newest or the steady one was not served: %v", i+1, err)
		}
	}
	served := 0
	for _, conn := range clients {
		if err := scrape(conn); err == nil {
			served++
		} else if errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal("a client was neither served nor closed")
		}
	}
	if served != maxScrapers {
		t.Errorf("%d connections stayed open, want %d", served, maxScrapers)
	}
}
