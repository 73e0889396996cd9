package proxy

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/pack"
	"brine/internal/wire/transport"
)

// diary is a list that several goroutines add to.
type diary[T any] struct {
	mu      sync.Mutex
	entries []T
}

func (d *diary[T]) add(entry T) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.entries = append(d.entries, entry)
}

func (d *diary[T]) all() []T {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.entries)
}

func (d *diary[T]) await(t testing.TB, count int) []T {
	t.Helper()
	salttest.Eventually(t, fmt.Sprintf("%d entries", count), func() bool { return len(d.all()) >= count })
	return d.all()
}

// rig is a proxy in front of a publisher and of a server that echoes each request.
type rig struct {
	*Proxy
	kind      transport.Kind
	server    *transport.RequestServer
	publisher *transport.Publisher
	served    diary[string]
}

func eachTransport(t *testing.T, test func(*testing.T, *rig)) {
	for _, kind := range []transport.Kind{transport.ZeroMQ, transport.TCP} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, newRig(t, kind))
		})
	}
}

func newRig(t testing.TB, kind transport.Kind) *rig {
	t.Helper()
	r := &rig{kind: kind}
	binding := transport.Binding{Kind: kind, Address: "127.0.0.1:0"}
	var err error
	r.server, err = transport.ServeRequests(binding, func(request *transport.Request) {
		if _, measuring := t.(*testing.B); !measuring {
			r.served.add(string(request.Body))
		}
		request.Reply(request.Body)
	})
	must(t, err)
	t.Cleanup(r.server.Close)
	r.publisher, err = transport.ServePublishes(binding, transport.PublisherOptions{})
	must(t, err)
	t.Cleanup(r.publisher.Close)
	r.Proxy, err = Start(Options{
		Transport: kind,
		Request:   Port{"127.0.0.1:0", r.server.Addr().String()},
		Publish:   Port{"127.0.0.1:0", r.publisher.Addr().String()},
	})
	must(t, err)
	t.Cleanup(r.Close)
	return r
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func (r *rig) endpoint(address net.Addr) transport.Endpoint {
	return transport.Endpoint{Kind: r.kind, Address: address.String()}
}

func (r *rig) requester(t testing.TB) *transport.Requester {
	requester := transport.NewRequester(r.endpoint(r.servers[0].Addr()))
	t.Cleanup(requester.Close)
	return requester
}

// subscribe returns what a new subscriber receives. The last entry is its error, once it has one.
func (r *rig) subscribe(t testing.TB) (*diary[string], *transport.Subscription) {
	t.Helper()
	before := len(r.publisher.Subscribers())
	options := transport.SubscribeOptions{ID: "web-0"}
	subscription, err := transport.Subscribe(patient(t), r.endpoint(r.servers[1].Addr()), options)
	must(t, err)
	t.Cleanup(subscription.Close)
	salttest.Eventually(t, "the subscription", func() bool { return len(r.publisher.Subscribers()) > before })
	received := &diary[string]{}
	go func() {
		for {
			body, err := subscription.Receive()
			if err != nil {
				received.add(err.Error())
				return
			}
			received.add(string(body))
		}
	}()
	return received, subscription
}

func clearRequest(command string, more ...any) []byte {
	packed, _ := pack.Encode(value.NewMap("enc", "clear", "load", value.NewMap(append([]any{"cmd", command}, more...)...)))
	return packed
}

func wantEcho(t testing.TB, requester *transport.Requester, body []byte) {
	t.Helper()
	if reply, err := requester.Request(patient(t), body); err != nil || string(reply) != string(body) {
		t.Errorf("sent %.60q, got %.60q, %v", body, reply, err)
	}
}

// only acts on one kind of message in one direction, and notes each.
func only(kind Kind, direction Direction, action Action, seen *diary[Subject]) Rule {
	return Rule{Decide: func(m *Message) Action {
		if m.Direction != direction || m.Subject().Kind != kind {
			return Action{}
		}
		seen.add(m.Subject())
		return action
	}}
}

// first acts on the first message in a direction.
func first(direction Direction, action Action) Rule {
	var once sync.Once
	return Rule{Decide: func(m *Message) (chosen Action) {
		if m.Direction == direction {
			once.Do(func() { chosen = action })
		}
		return chosen
	}}
}
