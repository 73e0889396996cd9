package transport

import (
	"bytes"
	"context"
	"net"
	"testing"

	"brine/internal/wire/netconn"
)

// relay returns a dialer whose connections pass through a splitter each way, and
// have the body "old" replaced.
func relay(t *testing.T, kind Kind, publishes bool, old, replacement []byte) Dial {
	pump := func(from, to net.Conn, publishes bool) {
		defer to.Close()
		for splitter := NewSplitter(kind, from, publishes); ; {
			piece, err := splitter.Next()
			if err != nil {
				return
			}
			if bytes.Equal(piece.Body, old) {
				piece.Raw = piece.WithBody(replacement)
			}
			_, _ = to.Write(piece.Raw)
		}
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		upstream, err := netconn.Dial(nil).Open(ctx, network, address)
		if err != nil {
			t.Error(err)
			return nil, err
		}
		near, far := net.Pipe()
		go pump(far, upstream, false)
		go pump(upstream, far, publishes)
		return near, nil
	}
}

func TestRelayCanReplaceABody(t *testing.T) {
	eachKind(t, func(t *testing.T, kind Kind) {
		_, endpoint := startServer(t, Binding{Kind: kind}, echo)
		endpoint.Dial = relay(t, kind, false, packed("old"), packed("replaced"))
		requester := newRequester(t, endpoint)
		wantEcho(t, requester, "untouched")
		if reply, err := requester.Request(patient(t), packed("old")); err != nil || !bytes.Equal(reply, packed("replaced")) {
			t.Errorf("got %q, %v", reply, err)
		}

		publisher := startPublisher(t, Binding{Kind: kind}, true)
		endpoint = Endpoint{Kind: kind, Address: publisher.Addr().String(), Dial: relay(t, kind, true, []byte("old"), []byte("\xc1"))}
		subscription, err := Subscribe(patient(t), endpoint, SubscribeOptions{ID: "a", Filtering: true})
		if err != nil {
			t.Fatal(err)
		}
		defer subscription.Close()
		eventually(t, "the subscription", func() bool { return publisher.Broadcast([]byte("old")) == 1 })
		wantPublishes(t, subscription, "\xc1")
	})
}

// FuzzTCPFrames checks that a frame's body survives being taken out and put back.
func FuzzTCPFrames(f *testing.F) {
	f.Add(message{body: packed("publish")}.encode(TCP))
	f.Add([]byte("\x83\x01\x02\xc4\x04body\x91\xc0\xa4head\x81\xa3mid\x07"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = decodeTCP(data)
		piece, err := NewSplitter(TCP, bytes.NewReader(data), true).Next()
		if err != nil {
			return
		}
		again, err := NewSplitter(TCP, bytes.NewReader(piece.WithBody(piece.Body)), true).Next()
		if err != nil || !bytes.Equal(again.Body, piece.Body) || again.Head != piece.Head {
			t.Errorf("%q became %q, %v", piece.Raw, again.Raw, err)
		}
	})
}
