package netconn

import (
	"context"
	"io"
	"net"
	"syscall"
	"testing"
)

// exhausted fails its first accepts as a process out of descriptors does.
type exhausted struct {
	net.Listener
	failures int
}

func (e *exhausted) Accept() (net.Conn, error) {
	if e.failures--; e.failures >= 0 {
		return nil, syscall.EMFILE
	}
	return e.Listener.Accept()
}

func TestServerOutlastsFailedAcceptsAndClosesItsConnections(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	served := make(chan struct{})
	server := Serve(&exhausted{listener, 3}, Logger(nil), func(_ context.Context, conn net.Conn) {
		close(served)
		_, _ = io.Copy(io.Discard, conn)
	})
	conn, err := net.Dial("tcp", server.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	<-served
	server.Close()
	if _, err := conn.Read(make([]byte, 1)); !Departed(err) {
		t.Errorf("got %v", err)
	}
}
