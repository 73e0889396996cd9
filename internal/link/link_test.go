package link

import (
	"context"
	"errors"
	"io"
	"net"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestOutboxNamesWhyItCutsOff(t *testing.T) {
	for name, test := range map[string]struct {
		limits Limits
		want   error
	}{
		"messages": {Limits{Messages: 2}, ErrBacklog},
		"bytes":    {Limits{Bytes: 8}, ErrBacklog},
		"stall":    {Limits{}, ErrStalled},
	} {
		synctest.Test(t, func(t *testing.T) {
			ours, _ := net.Pipe()
			outbox := NewOutbox(ours, test.limits)
			for range 3 {
				_ = outbox.Send([]byte("four"))
			}
			time.Sleep(2 * time.Minute)
			if err := outbox.Close(io.EOF); !errors.Is(err, test.want) {
				t.Errorf("%s: got %v", name, err)
			}
		})
	}
}

func TestOutboxKeepsAReaderThatMakesProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		outbox := NewOutbox(ours, Limits{Stall: time.Minute})
		_ = outbox.Send([]byte("abc"), []byte("de"))
		for _, want := range []byte("abcde") {
			time.Sleep(50 * time.Second)
			var got [1]byte
			if _, err := theirs.Read(got[:]); err != nil || got[0] != want {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
		}
	})
}

func TestWaitingOutboxHoldsItsSender(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		outbox, start := NewOutbox(ours, Limits{Messages: 1, Wait: true}), time.Now()
		time.AfterFunc(time.Hour, func() { _, _ = io.ReadFull(theirs, make([]byte, 2)) })
		if err := errors.Join(outbox.Send([]byte("a")), outbox.Send([]byte("b"))); err != nil || time.Since(start) != time.Hour {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}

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
