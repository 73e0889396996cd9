package transport

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"brine/internal/wire/multiplex"
)

func inMemory(t *testing.T) (Listen, Dial) {
	gateway := &multiplex.Gateway{}
	session := gateway.Connect()
	t.Cleanup(session.Close)
	return gateway.Listen, session.Dial
}

func TestARequesterInMemoryHearsRepliesAndHangUps(t *testing.T) {
	eachKind(t, func(t *testing.T, kind Kind) {
		listen, dial := inMemory(t)
		server, endpoint := startServer(t, Binding{Kind: kind, Listen: listen}, func(request *Request) {
			if string(request.Body) == string(packed("hang up")) {
				_ = request.caller.conn.close(errors.New("asked to"))
			}
			echo(request)
		})
		endpoint.Dial = dial
		requester := newRequester(t, endpoint)
		// The long one comes in several pieces.
		for _, text := range []string{"short", strings.Repeat("long", 100_000), "short again"} {
			wantEcho(t, requester, text)
		}
		ctx := patient(t)
		if _, err := requester.Request(ctx, packed("hang up")); err == nil || ctx.Err() != nil {
			t.Errorf("a hang-up gave %v", err)
		}
		wantEcho(t, requester, "on a new connection")
		server.Close()
		eventually(t, "an idle connection's end", func() bool { return !requester.current.alive() })
	})
}

func TestPassingOverKeepsTheWantedPublishesInOrder(t *testing.T) {
	listen, dial := inMemory(t)
	publisher := startPublisher(t, Binding{Kind: ZeroMQ, Listen: listen}, false)
	subscription, err := Subscribe(patient(t), Endpoint{Address: publisher.Addr().String(), Dial: dial}, SubscribeOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer subscription.Close()
	var passed atomic.Int64
	unwanted := func(envelope []byte) bool { return envelope[0] == 'u' && passed.Add(1) > 0 }
	received := make(chan string)
	go func() {
		defer close(received)
		for {
			subscription.PassOver(unwanted)
			message, err := subscription.Receive()
			if err != nil {
				return
			}
			if message[0] != 'u' {
				received <- string(message)
			}
		}
	}()
	// Over a connection's window is passed over, so the writer must be told that it has been read.
	for round := 0; passed.Load() < 100; round++ {
		if round == 1000 {
			t.Fatalf("only %d publishes were passed over", passed.Load())
		}
		wanted := []string{fmt.Sprint("first ", round), "long " + strings.Repeat("u", 200_000)}
		for _, message := range wanted {
			publisher.Broadcast([]byte(strings.Repeat("u", 10_000)))
			publisher.Broadcast([]byte(message))
		}
		for _, want := range wanted {
			select {
			case got := <-received:
				if got != want {
					t.Fatalf("got %.20q, want %.20q", got, want)
				}
			case <-patient(t).Done():
				t.Fatalf("%.20q never came", want)
			}
		}
	}
}
