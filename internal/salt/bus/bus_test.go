package bus

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/wire/pack"
	"brine/internal/wire/sendqueue"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func serve(t *testing.T, endpoint Endpoint, options ServerOptions) *Server {
	server, err := Serve(endpoint, options)
	must(t, err)
	t.Cleanup(server.Close)
	return server
}

func onLoopback() Endpoint { return Endpoint{Network: "tcp", Pub: "127.0.0.1:0", Pull: "127.0.0.1:0"} }

func listen(t *testing.T, server *Server) *Listener {
	listener, err := Listen(t.Context(), server.Endpoint())
	must(t, err)
	t.Cleanup(listener.Close)
	return listener
}

func next(t *testing.T, listener *Listener, tag string) Event {
	t.Helper()
	event, err := listener.Next()
	if err != nil || event.Tag != tag {
		t.Fatalf("got %q, %v; want %q", event.Tag, err, tag)
	}
	return event
}

func TestAListenerGetsWhatIsFiredAsSoonAsItHasConnected(t *testing.T) {
	for _, endpoint := range []Endpoint{InDir(t.TempDir()), onLoopback()} {
		server := serve(t, endpoint, ServerOptions{})
		for range 200 {
			listener := listen(t, server)
			must(t, server.Fire("at once", value.NewMap()))
			eventually(t, "the listener is known", func() bool { return server.Listeners() > 0 })
			must(t, server.Fire("later", value.NewMap()))
			next(t, listener, "at once")
			listener.Close()
			eventually(t, "the listener has gone", func() bool { return server.Listeners() == 0 })
		}
	}
}

func TestEveryWayOfFiringReachesEveryListener(t *testing.T) {
	for _, endpoint := range []Endpoint{InDir(t.TempDir()), onLoopback()} {
		server := serve(t, endpoint, ServerOptions{})
		listeners := []*Listener{listen(t, server), listen(t, server)}
		data := value.NewMap("binary", "\xff\n\n")
		for _, way := range []Framing{Bare, Prefixed, "in-process"} {
			if way == "in-process" {
				must(t, server.Fire(string(way), data))
			} else {
				must(t, FireOnce(t.Context(), server.Endpoint(), way, string(way), data))
			}
			for _, listener := range listeners {
				event := next(t, listener, string(way))
				if _, err := time.Parse(time.RFC3339, event.Data.Text("_stamp")); err != nil || event.Data.Text("binary") != "\xff\n\n" {
					t.Errorf("%s: %v", way, event.Data)
				}
			}
		}
		if data.Len() != 1 || server.Fire("a\n\nb", data) == nil {
			t.Errorf("the data became %v, or a tag that cannot be framed was fired", data)
		}
		server.Close()
		for _, listener := range listeners {
			if _, err := listener.Next(); !errors.Is(err, ErrLost) {
				t.Errorf("after Close: %v", err)
			}
		}
	}
}

func TestLiveSocketIsKeptAndDeadOneReplaced(t *testing.T) {
	endpoint := InDir(t.TempDir())
	live, err := net.ListenUnix("unix", &net.UnixAddr{Name: endpoint.Pub})
	must(t, err)
	if _, err := Serve(endpoint, ServerOptions{}); err == nil {
		t.Fatal("took another's socket")
	}
	live.SetUnlinkOnClose(false)
	must(t, live.Close())
	listen(t, serve(t, endpoint, ServerOptions{}))
}

func TestListenerTellsABadEventFromALostStream(t *testing.T) {
	good := Packed{Tag: "good", Data: []byte("\x80")}.frame()
	stream := slices.Concat(Packed{Tag: "cut", Data: []byte("\x81\xa1")}.frame(), []byte("\x80"), good, []byte("\xc1"), good)
	listener, err := Listen(t.Context(), Endpoint{Dial: func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		go func() { _, _ = theirs.Write(stream) }()
		return ours, nil
	}})
	must(t, err)
	for _, want := range []struct {
		tag string
		err error
	}{{"cut", ErrUndecodable}, {"", ErrUndecodable}, {"good", nil}, {"", pack.ErrMalformed}, {"", ErrLost}} {
		if event, err := listener.Next(); event.Tag != want.tag || !errors.Is(err, want.err) {
			t.Errorf("got %q, %v; want %v", event.Tag, err, want)
		}
	}
}

func TestAListenerReadsEventsWithAndWithoutALength(t *testing.T) {
	frame := Packed{Tag: "a", Data: []byte{0x80}}.frame()
	stream := slices.Concat([]byte{0, 0, 0, byte(len(frame))}, frame, frame)
	listener := &Listener{stream: bufio.NewReader(bytes.NewReader(stream))}
	next(t, listener, "a")
	next(t, listener, "a")
}

func TestLargestValuesAreTrimmedFirst(t *testing.T) {
	server := serve(t, onLoopback(), ServerOptions{MaxEventSize: 10_000})
	listener := listen(t, server)
	text := func(size int) string { return strings.Repeat("x", size) }
	must(t, server.Fire("large", value.NewMap("a", text(2500), "in", value.NewMap("b", text(4500), "c", text(3500)))))
	want := value.NewMap("b", TrimMark, "c", text(3500))
	if event := next(t, listener, "large"); !event.Trimmed || !value.Equal(event.Data.Map("in"), want) || event.Data.Text("a") != text(2500) {
		t.Errorf("got %.100v", event)
	}
	must(t, server.Fire("in a list", value.NewMap("a", []any{text(20_000)})))
	if event := next(t, listener, "in a list"); event.Trimmed {
		t.Error("Salt does not look into lists")
	}
}

func TestBadPeersLeaveOthersServed(t *testing.T) {
	server := serve(t, InDir(t.TempDir()), ServerOptions{Limits: sendqueue.Limits{Bytes: 1 << 20}})
	deaf, healthy := listen(t, server), listen(t, server)
	garbage, err := net.Dial("unix", server.Endpoint().Pull)
	must(t, err)
	defer garbage.Close()
	_, err = garbage.Write(Packed{Tag: "cut", Data: []byte("\x81")}.frame())
	must(t, err)
	if _, err := garbage.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("a sender of garbage got %v", err)
	}
	for server.Listeners() == 2 {
		must(t, server.Fire("filler", value.NewMap("a", strings.Repeat("x", 100_000))))
		next(t, healthy, "filler")
	}
	for err == nil {
		_, err = deaf.Next()
	}
	if !errors.Is(err, ErrLost) || server.Listeners() != 1 {
		t.Errorf("the deaf listener got %v, and %d are left", err, server.Listeners())
	}
}

// FuzzFired checks that whatever the server takes from a sender, listeners can decode.
func FuzzFired(f *testing.F) {
	frame := Packed{Tag: "tag", Data: []byte("\x81\xa1a\xa5large")}.frame()
	f.Add(frame)
	f.Add(append([]byte{0, 0, 0, byte(len(frame))}, frame...))
	f.Fuzz(func(t *testing.T, data []byte) {
		event, err := readFired(bufio.NewReader(bytes.NewReader(data)))
		if err != nil {
			return
		}
		event, err = event.trim(8)
		must(t, err)
		event, err = unframe(event.frame())
		must(t, err)
		_, err = event.Decode()
		must(t, err)
	})
}
