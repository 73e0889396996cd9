package core_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/salt/client"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/salt/saltconf"
	"brine/internal/wire/channel"
	"brine/internal/wire/crypt"
	"brine/internal/wire/pack"
	"brine/internal/wire/transport"
	"brine/minion"
)

// garbler stands before a master's request port, and cuts the next few exchanges in half.
type garbler struct {
	address string
	// owed is how many exchanges it has yet to spoil.
	owed atomic.Int32
}

type damage struct{ requests, replies bool }

func newGarbler(t *testing.T, kind transport.Kind, spoils damage, options salttest.MasterOptions) (*master, *garbler) {
	options.Config = value.NewMap("transport", string(kind)).Update(options.Config)
	m, g := newMasters(t, 1, salttest.Latest, options)[0], &garbler{}
	m.StartBrine(t)
	m.attach(t)
	upstream := transport.NewRequester(transport.Endpoint{Kind: kind, Address: m.RetAddress()})
	server := must(transport.ServeRequests(transport.Binding{Kind: kind, Address: "127.0.0.1:0"}, func(request *transport.Request) {
		body, spoil := request.Body, g.owed.Add(-1) >= 0
		if spoil && spoils.requests {
			body = cut(kind, body)
		}
		reply, err := upstream.Request(t.Context(), body)
		if err != nil {
			request.Drop()
			return
		}
		if spoil && spoils.replies {
			reply = cut(kind, reply)
		}
		request.Reply(reply)
	}))
	t.Cleanup(func() {
		server.Close()
		upstream.Close()
	})
	g.address = server.Addr().String()
	return m, g
}

// cut keeps the framing sound. On TCP that is msgpack itself, so the half goes in a string.
func cut(kind transport.Kind, body []byte) []byte {
	half := body[:len(body)/2]
	if kind == transport.TCP {
		return must(pack.Encode(string(half)))
	}
	return half
}

func TestEveryRequestOutlastsGarbling(t *testing.T) {
	t.Parallel()
	for _, kind := range []transport.Kind{transport.ZeroMQ, transport.TCP} {
		for _, spoils := range []damage{{requests: true}, {replies: true}, {true, true}} {
			t.Run(fmt.Sprintf("%s %+v", kind, spoils), func(t *testing.T) {
				t.Parallel()
				m, g := newGarbler(t, kind, spoils, salttest.MasterOptions{
					Files:  map[string]string{"motd": "hello"},
					Pillar: map[string]string{"top.sls": "base: {'*': [site]}", "site.sls": "users: []"},
				})
				g.owed.Store(2)
				// A damaged sign-in must not be taken for a key that awaits acceptance.
				newMinion(t, []*master{m}, value.NewMap("master", g.address, "acceptance_wait_time", 3600, "mine_enabled", false)).StartBrine(t)
				m.awaitPing(t)
				for _, c := range []struct {
					function string
					args     []any
					want     string
				}{
					{"test.echo", []any{"back"}, "'back'"},
					{"pillar.items", nil, "{'users': []}"},
					{"cp.get_file_str", []any{"salt://motd"}, "'hello'"},
					{"mine.send", []any{"test.ping"}, "True"},
					{"mine.get", []any{id, "test.ping"}, "{'web': True}"},
					{"event.send", []any{"garbled/event"}, "True"},
				} {
					g.owed.Store(3)
					jid := m.publish(t, client.Job{Function: c.function, Args: c.args})
					if got := value.Repr(m.awaitReturn(t, jid).Get("return")); got != c.want {
						t.Errorf("%s returned %s, not %s", c.function, got, c.want)
					}
					salttest.Eventually(t, "a sound exchange", func() bool { return g.owed.Load() < 0 })
				}
				if len(m.heard(func(event bus.Event) bool { return event.Tag == "garbled/event" })) == 0 {
					t.Error("the event was lost")
				}
			})
		}
	}
}

func TestAGarbledPeerPublishIsNotRepeated(t *testing.T) {
	t.Parallel()
	m, g := newGarbler(t, transport.ZeroMQ, damage{replies: true}, salttest.MasterOptions{Config: value.NewMap("peer", value.NewMap(".*", []any{"test.echo"}))})
	newMinion(t, []*master{m}, value.NewMap("master", g.address, "mine_enabled", false)).StartBrine(t)
	m.awaitPing(t)
	g.owed.Store(1)
	returned := m.awaitReturn(t, m.publish(t, client.Job{Function: "publish.publish", Args: []any{id, "test.echo", "once"}}))
	jobs := m.heard(func(event bus.Event) bool {
		return strings.HasSuffix(event.Tag, "/new") && event.Data.Text("fun") == "test.echo"
	})
	if len(jobs) != 1 || returned.Bool("success") {
		t.Errorf("there were %d jobs, and the return %v", len(jobs), returned)
	}
}

func TestASimulatedMinionRepeatsAGarbledReturnAsItsReleaseDoes(t *testing.T) {
	t.Parallel()
	for release, want := range map[string]int32{"3003": 1, "3006.9": 3} {
		m, g := newGarbler(t, transport.ZeroMQ, damage{replies: true}, salttest.MasterOptions{})
		simulator := must(minion.NewSimulator(minion.SimulatorConfig{
			Options: saltconf.FromMap(saltconf.Minion, "test", value.NewMap()), Masters: []channel.Address{must(channel.Address{}.At(g.address))},
			Release: release, Shared: &channel.Shared{}, Logger: slog.New(slog.DiscardHandler),
		}))
		const plenty = 100
		ctx, cancel := context.WithTimeout(t.Context(), salttest.Patience)
		var gaveUp error
		simulated := simulator.New(id, must(crypt.GenerateKey()), value.NewMap(), func(event minion.Event) {
			switch event.Stage {
			case minion.Executed:
				g.owed.Store(plenty)
			case minion.Acknowledged:
				gaveUp = event.Err
				cancel()
			}
		})
		var running sync.WaitGroup
		running.Go(func() { _ = simulated.Run(ctx) })
		salttest.Eventually(t, "the start event", func() bool {
			return len(m.heard(func(event bus.Event) bool { return event.Tag == "salt/minion/"+id+"/start" })) > 0
		})
		m.publish(t, client.Job{Function: "test.ping"})
		running.Wait()
		cancel()
		if sent := plenty - g.owed.Load(); sent != want || !channel.Garbled(gaveUp) {
			t.Errorf("%s sent its return %d times, not %d, and ended with %v", release, sent, want, gaveUp)
		}
	}
}
