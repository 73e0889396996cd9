package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"brine/internal/wire/pack"
	"brine/internal/wire/sendqueue"
)

func eachKind(t *testing.T, test func(*testing.T, Kind)) {
	for _, kind := range []Kind{ZeroMQ, TCP, WebSocket} {
		t.Run(string(kind), func(t *testing.T) { test(t, kind) })
	}
}

func patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for ctx := patient(t); !holds(); time.Sleep(2 * time.Millisecond) {
		if ctx.Err() != nil {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func packed(text string) []byte {
	data, _ := pack.Encode(text)
	return data
}

func echo(request *Request) { request.Reply(request.Body) }

func startServer(t testing.TB, binding Binding, handle func(*Request)) (*RequestServer, Endpoint) {
	t.Helper()
	if binding.Address == "" {
		binding.Address = "127.0.0.1:0"
	}
	server, err := ServeRequests(binding, handle)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server, Endpoint{Kind: binding.Kind, Address: server.Addr().String()}
}

func newRequester(t testing.TB, endpoint Endpoint) *Requester {
	requester := NewRequester(endpoint)
	t.Cleanup(requester.Close)
	return requester
}

func wantEcho(t testing.TB, requester *Requester, text string) {
	t.Helper()
	if reply, err := requester.Request(patient(t), packed(text)); err != nil || !bytes.Equal(reply, packed(text)) {
		t.Errorf("echo of %d bytes: got %d bytes, %v", len(text), len(reply), err)
	}
}

func TestEveryCallGetsItsOwnReply(t *testing.T) {
	eachKind(t, func(t *testing.T, kind Kind) {
		_, endpoint := startServer(t, Binding{Kind: kind}, func(r *Request) { go echo(r) })
		requester := newRequester(t, endpoint)
		var calls sync.WaitGroup
		for _, size := range []int{0, 1, 252, 253, 254, 255, 256, 1023, 1024, 65536, 70000, 3 << 20} {
			calls.Go(func() { wantEcho(t, requester, strings.Repeat("\xff", size)) })
		}
		calls.Wait()
	})
}

func TestRequesterTellsUnsentFromUnansweredAndReconnects(t *testing.T) {
	eachKind(t, func(t *testing.T, kind Kind) {
		arrived := make(chan *Request, 1)
		server, endpoint := startServer(t, Binding{Kind: kind}, func(r *Request) { arrived <- r })
		requester := newRequester(t, endpoint)
		go func() { <-arrived; server.Close() }()
		if _, err := requester.Request(patient(t), packed("a")); err == nil || errors.Is(err, ErrNotSent) {
			t.Fatalf("a request that arrived gave %v", err)
		}
		server.Close()
		if _, err := requester.Request(patient(t), packed("b")); !errors.Is(err, ErrNotSent) {
			t.Fatalf("a refused connection gave %v", err)
		}
		startServer(t, Binding{Kind: kind, Address: endpoint.Address}, echo)
		wantEcho(t, requester, "c")
	})
}

func TestLateReplyIsNotTakenForTheNext(t *testing.T) {
	eachKind(t, func(t *testing.T, kind Kind) {
		ctx, giveUp := context.WithCancel(patient(t))
		held := make(chan *Request, 1)
		_, endpoint := startServer(t, Binding{Kind: kind}, func(r *Request) {
			if bytes.Equal(r.Body, packed("slow")) {
				held <- r
				giveUp()
				return
			}
			echo(r)
		})
		requester := newRequester(t, endpoint)
		if _, err := requester.Request(ctx, packed("slow")); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
		slow := <-held
		if kind != TCP {
			eventually(t, "the caller is seen to have gone", slow.Gone)
		} else if slow.Gone() {
			t.Error("a shared TCP connection was closed")
		}
		echo(slow)
		wantEcho(t, requester, "next")
	})
}

func TestGoneIsKnownWhileTheConnectionIsNotRead(t *testing.T) {
	eachKind(t, func(t *testing.T, kind Kind) {
		held, release := make(chan *Request), make(chan struct{})
		defer close(release)
		_, endpoint := startServer(t, Binding{Kind: kind}, func(r *Request) { held <- r; <-release })
		requester := NewRequester(endpoint)
		go func() { _, _ = requester.Request(t.Context(), packed("a")) }()
		request := <-held
		if request.Gone() {
			t.Fatal("gone while waiting")
		}
		requester.Close()
		eventually(t, "Gone", request.Gone)
	})
}

func dialRaw(t *testing.T, address string, send []byte) net.Conn {
	t.Helper()
	socket, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	_, _ = socket.Write(send)
	return socket
}

func TestBadPeersLeaveOthersServed(t *testing.T) {
	eachKind(t, func(t *testing.T, kind Kind) {
		large, asked := packed(strings.Repeat("x", 12<<20)), make(chan *Request, 1)
		binding := Binding{Kind: kind, Limits: sendqueue.Limits{Stall: 2 * time.Second}}
		_, endpoint := startServer(t, binding, func(r *Request) {
			if bytes.Equal(r.Body, packed("large")) {
				r.Reply(large)
				asked <- r
				return
			}
			echo(r)
		})
		for _, garbage := range []string{"", "\xff", "GET / HTTP/1.0\r\n\r\n", "\xdd\xff\xff\xff\xff", "\x82\xa4head\x80\xa4body\xdb\x07\x00\x00\x00"} {
			dialRaw(t, endpoint.Address, []byte(garbage))
		}
		deaf, err := endpoint.connect(patient(t), "REQ", "")
		if err != nil {
			t.Fatal(err)
		}
		defer deaf.socket.Close()
		if err := deaf.outbox.Send(message{route: [][]byte{[]byte(emptyMap)}, body: packed("large")}.encode(kind)); err != nil {
			t.Fatal(err)
		}
		unread := <-asked
		wantEcho(t, newRequester(t, endpoint), "healthy")
		eventually(t, "the deaf peer is cut off", unread.Gone)
	})
}

func startPublisher(t *testing.T, binding Binding, filtering bool) *Publisher {
	t.Helper()
	binding.Address = "127.0.0.1:0"
	publisher, err := ServePublishes(binding, PublisherOptions{Filtering: filtering, Identify: func(body []byte) (string, bool) {
		id, _ := pack.RawString(body)
		return string(id), string(id) != "impostor"
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(publisher.Close)
	return publisher
}

func subscribe(t *testing.T, publisher *Publisher, options SubscribeOptions) *Subscription {
	t.Helper()
	options.Registration = packed(options.ID)
	before := len(publisher.Subscribers())
	subscription, err := Subscribe(patient(t), Endpoint{Kind: publisher.kind, Address: publisher.Addr().String()}, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(subscription.Close)
	if publisher.kind == ZeroMQ && len(publisher.Subscribers()) != before+1 {
		t.Fatal("Subscribe returned before the publisher knew of it")
	}
	eventually(t, "registration", func() bool {
		all := publisher.Subscribers()
		for _, known := range all {
			if known.ID == options.ID {
				return true
			}
		}
		return (options.ID == "impostor" || publisher.kind == WebSocket) && len(all) > before
	})
	return subscription
}

func TestPublishReachesTheChosen(t *testing.T) {
	for _, test := range []struct {
		name           string
		kind           Kind
		master, minion bool // zmq_filtering
		other          string
		otherGets      string
	}{
		{"unfiltered", ZeroMQ, false, false, "b", "chosen"},
		{"filtered", ZeroMQ, true, true, "b", "all"},
		{"only the master filters", ZeroMQ, true, false, "b", "all"},
		{"tcp", TCP, false, false, "b", "all"},
		{"tcp with a bad registration", TCP, false, false, "impostor", "all"},
	} {
		t.Run(test.name, func(t *testing.T) {
			publisher := startPublisher(t, Binding{Kind: test.kind}, test.master)
			chosen := subscribe(t, publisher, SubscribeOptions{ID: "a", Filtering: test.minion})
			other := subscribe(t, publisher, SubscribeOptions{ID: test.other, Filtering: test.minion})
			publisher.PublishTo([]string{"a", "a", "impostor"}, []byte("chosen"))
			if reached := publisher.Broadcast([]byte("all")); reached != 2 {
				t.Errorf("a broadcast reached %d", reached)
			}
			wantPublishes(t, chosen, "chosen", "all")
			wantPublishes(t, other, test.otherGets)
		})
	}
}

func wantPublishes(t *testing.T, subscription *Subscription, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if got, err := subscription.Receive(); err != nil || string(got) != want {
			t.Fatalf("got %.40q, %v; want %.40q", got, err, want)
		}
	}
}

func TestBurstReachesAHealthySubscriber(t *testing.T) {
	eachKind(t, func(t *testing.T, kind Kind) {
		publisher := startPublisher(t, Binding{Kind: kind}, false)
		subscription := subscribe(t, publisher, SubscribeOptions{ID: "a"})
		burst := make([]string, 20_000)
		for i := range burst {
			burst[i] = fmt.Sprintf("%1000d", i)
			publisher.Broadcast([]byte(burst[i]))
		}
		wantPublishes(t, subscription, burst...)
	})
}

func TestSlowSubscriberIsCutOffAlone(t *testing.T) {
	eachKind(t, func(t *testing.T, kind Kind) {
		publisher := startPublisher(t, Binding{Kind: kind, Limits: sendqueue.Limits{Bytes: 4 << 20}}, false)
		subscribe(t, publisher, SubscribeOptions{ID: "deaf"})
		healthy := subscribe(t, publisher, SubscribeOptions{ID: "healthy"})
		job := strings.Repeat("x", 256<<10)
		for publisher.Broadcast([]byte(job)) == 2 {
			wantPublishes(t, healthy, job)
		}
		wantPublishes(t, healthy, job)
		eventually(t, "one to be cut off", func() bool { return len(publisher.Subscribers()) < 2 })
		if left := publisher.Subscribers(); len(left) != 1 || (kind != WebSocket && left[0].ID != "healthy") {
			t.Errorf("left: %v", left)
		}
	})
}
