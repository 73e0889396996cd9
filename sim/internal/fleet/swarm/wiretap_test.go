package swarm

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/wait"
	"brine/internal/wire/crypt"
	"brine/internal/wire/pack"
	"brine/internal/wire/transport"
)

// wiretap relays one minion's requests to a master, and decrypts them with the keys in its sign-in replies.
type wiretap struct {
	port       int
	privateKey func() *crypt.PrivateKey
	// muted loses every reply.
	muted atomic.Bool

	mu          sync.Mutex
	keys        []*crypt.Key
	connections int
	requests    []string
}

func startWiretap(t testing.TB, master string, kind transport.Kind, privateKey func() *crypt.PrivateKey) *wiretap {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	tap := &wiretap{port: listener.Addr().(*net.TCPAddr).Port, privateKey: privateKey}
	go func() {
		for {
			front, err := listener.Accept()
			if err != nil {
				return
			}
			go tap.join(t.Context(), kind, front, master)
		}
	}()
	return tap
}

// join waits for a master that is down, since a minion would take a connection that is opened and closed for more than a refusal.
func (w *wiretap) join(ctx context.Context, kind transport.Kind, front net.Conn, master string) {
	back, err := net.Dial("tcp", master)
	for err != nil && wait.For(ctx, time.Second/2) == nil {
		back, err = net.Dial("tcp", master)
	}
	if err != nil {
		front.Close()
		return
	}
	number := 0
	go w.forward(kind, back, front, true, w.learnKeys)
	w.forward(kind, front, back, false, func(envelope *value.Map) { w.noteRequest(&number, envelope) })
}

func (w *wiretap) forward(kind transport.Kind, from, to net.Conn, replies bool, see func(envelope *value.Map)) {
	defer to.Close()
	splitter := transport.NewSplitter(kind, from, false)
	for {
		piece, err := splitter.Next()
		if err != nil {
			return
		}
		if envelope, err := pack.DecodeMap(piece.Body); err == nil {
			see(envelope)
		}
		if replies && piece.Body != nil && w.muted.Load() {
			continue
		}
		if _, err := to.Write(piece.Raw); err != nil {
			return
		}
	}
}

func (w *wiretap) learnKeys(reply *value.Map) {
	if signed, err := pack.DecodeMap([]byte(reply.Text("load"))); err == nil {
		reply = signed
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, name := range []string{"aes", "session"} {
		if reply.Has(name) {
			secret, _ := w.privateKey().Decrypt("", []byte(reply.Text(name)))
			key, _ := crypt.ParseKey(string(secret))
			w.keys = append(w.keys, key)
		}
	}
}

// noteRequest writes down which connection carried what, with the names of its fields.
// Connections are numbered by their first request.
func (w *wiretap) noteRequest(connection *int, envelope *value.Map) {
	w.mu.Lock()
	defer w.mu.Unlock()
	load := envelope.Map("load")
	for _, key := range w.keys {
		if opened, err := key.Open([]byte(envelope.Text("load")), ""); err == nil {
			load, _ = opened.(*value.Map)
		}
	}
	if *connection == 0 {
		w.connections++
		*connection = w.connections
	}
	about := strings.TrimPrefix(load.Text("path"), "|") + load.Text("prefix") + strings.ReplaceAll(load.Text("tag"), "/"+load.Text("id")+"/", "/ID/")
	fields := slices.Sorted(slices.Values(load.Names()))
	if load.Text("cmd") == "_auth" {
		// A simulated minion always offers the newest dialect.
		fields = nil
	}
	w.requests = append(w.requests, fmt.Sprint("#", *connection, " ", load.Text("cmd"), " ", about, " ", fields))
}

func (w *wiretap) since(start int) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.requests[start:])
}
