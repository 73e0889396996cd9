package multiplex

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
)

// rig is a gateway with one listener, and a client of it.
type rig struct {
	gateway  *Gateway
	listener net.Listener
	client   *Client
}

func newRig(t *testing.T) *rig {
	t.Helper()
	dir, err := os.MkdirTemp("", "session") // Short enough for a socket.
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{client: &Client{Path: filepath.Join(dir, "socket")}}
	t.Cleanup(func() { r.client.Close(); _ = os.RemoveAll(dir) })
	r.serve(t)
	return r
}

func (r *rig) serve(t *testing.T) {
	t.Helper()
	gateway, err := OpenGateway(r.client.Path, nil)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := gateway.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r.gateway, r.listener = gateway, listener
	t.Cleanup(func() { gateway.Close(); _ = listener.Close() })
}

func (r *rig) connect(t *testing.T) (near, far net.Conn) {
	t.Helper()
	accepted := make(chan net.Conn, 1)
	go func() { conn, _ := r.listener.Accept(); accepted <- conn }()
	near, err := r.client.Dial(t.Context(), "tcp", r.listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	return near, <-accepted
}

func TestConnectionsKeepTheirBytesApartAndInOrder(t *testing.T) {
	r := newRig(t)
	var all sync.WaitGroup
	for i := range 40 {
		near, far := r.connect(t)
		sent := make([]byte, i*i*300)
		_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(sent)
		all.Go(func() { _, _ = near.Write(sent) })
		all.Go(func() { _, _ = io.CopyN(far, far, int64(len(sent))); _ = far.Close() })
		all.Go(func() {
			if echoed, err := io.ReadAll(near); err != nil || !bytes.Equal(echoed, sent) {
				t.Errorf("connection %d: %d of %d bytes came back, and %v", i, len(echoed), len(sent), err)
			}
			_ = near.Close()
		})
	}
	all.Wait()
	if open := r.client.session.Len(); open != 0 {
		t.Errorf("%d connections are remembered", open)
	}
}

func TestABroadcastReachesEachReaderWhole(t *testing.T) {
	r := newRig(t)
	message := bytes.Repeat([]byte("job "), longFrame)
	var readers, writers []net.Conn
	for range 4 {
		near, far := r.connect(t)
		readers, writers = append(readers, near), append(writers, far)
	}
	for _, far := range writers {
		if !far.(*stream).TryWrite(message) || far.(*stream).TryWrite(make([]byte, window)) {
			t.Fatal("a write must be quick if it fits, and only then")
		}
	}
	// What follows for one reader must not land in the bytes that they share.
	for i, far := range writers {
		_, _ = far.Write([]byte{byte(i)})
		_ = far.Close()
	}
	for i, near := range readers {
		if heard, err := io.ReadAll(near); err != nil || !bytes.Equal(heard, append(bytes.Clone(message), byte(i))) {
			t.Errorf("reader %d heard %q, with %v", i, heard, err)
		}
	}
}

func TestAConnectionThatIsNotReadHoldsUpOnlyItsWriter(t *testing.T) {
	r := newRig(t)
	stuck, _ := r.connect(t)
	_ = stuck.SetDeadline(time.Now().Add(20 * time.Millisecond))
	if n, err := stuck.Write(make([]byte, 2*window)); n != window || !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("wrote %d, with %v", n, err)
	}
	if _, err := stuck.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a read past its deadline: %v", err)
	}
	near, far := r.connect(t)
	_, _ = near.Write([]byte("last words"))
	_ = near.Close()
	if heard, err := io.ReadAll(far); string(heard) != "last words" || err != nil {
		t.Errorf("heard %q, with %v", heard, err)
	}
	if _, err := far.Write([]byte("late")); !errors.Is(err, syscall.EPIPE) {
		t.Errorf("a write to a closed peer: %v", err)
	}
}

func TestAServerThatDiesResetsAndRefusesUntilItIsBack(t *testing.T) {
	r := newRig(t)
	if _, err := r.client.Dial(t.Context(), "tcp", "127.0.0.1:1"); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("an address that nobody listens on: %v", err)
	}
	near, _ := r.connect(t)
	r.gateway.Close()
	if _, err := near.Read(make([]byte, 1)); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("a read as the server dies: %v", err)
	}
	if _, err := r.client.Dial(t.Context(), "tcp", r.listener.Addr().String()); err == nil {
		t.Error("a dead server took a connection")
	}
	r.serve(t)
	r.connect(t)
}

func TestGarbageEndsOnlyItsOwnSession(t *testing.T) {
	r := newRig(t)
	near, far := r.connect(t)
	stranger, err := net.Dial("unix", r.client.Path)
	if err != nil {
		t.Fatal(err)
	}
	defer stranger.Close()
	_, _ = stranger.Write(bytes.Repeat([]byte{0xff}, headerSize))
	if _, err := stranger.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the stranger got %v", err)
	}
	_, _ = near.Write([]byte{1})
	if _, err := far.Read(make([]byte, 1)); err != nil {
		t.Error(err)
	}
}
