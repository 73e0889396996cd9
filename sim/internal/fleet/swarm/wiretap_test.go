package swarm

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"brine/internal/py/value"
	"brine/internal/wire/crypt"
	"brine/internal/wire/pack"
	"brine/internal/wire/transport"
)

// wiretap relays one minion's requests to a master, and decrypts them with the keys in its sign-in replies.
type wiretap struct {
	port       int
	privateKey func() *crypt.PrivateKey

	mu          sync.Mutex
	keys        []*crypt.Key
	connections int
	requests    []string
}

func startWiretap(t testing.TB, master string, privateKey func() *crypt.PrivateKey) *wiretap {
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
			back, err := net.Dial("tcp", master)
			if err != nil {
				front.Close()
				continue
			}
			number := 0
			go forward(front, back, func(envelope *value.Map) { tap.noteRequest(&number, envelope) })
			go forward(back, front, tap.learnKeys)
		}
	}()
	return tap
}

func forward(from, to net.Conn, see func(envelope *value.Map)) {
	defer to.Close()
	splitter := transport.NewSplitter(transport.ZeroMQ, from, false)
	for {
		piece, err := splitter.Next()
		if err != nil {
			return
		}
		if envelope, err := pack.DecodeMap(piece.Body); err == nil {
			see(envelope)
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
