package wiring

import (
	"errors"
	"io"
	"net"
	"strings"
	"syscall"
	"testing"

	"brine/internal/host/proc"
	"brine/internal/wire/relay"
	"brine/sim/internal/proxy"
)

func TestConnectionsMoveOnlyWhenTheyMust(t *testing.T) {
	machine := room{files: 20_000, ports: 28_232, sources: true}
	builtin, salt := Config{Gateways: map[string]string{"127.0.0.1": "socket"}}, Config{}
	for name, c := range map[string]struct {
		minions int
		host    string
		proxied bool
		config  Config
		want    choice
		refusal string
	}{
		"a fleet that fits":          {minions: 9000, config: builtin},
		"the built-in master":        {minions: 50_000, config: builtin, want: choice{inMemory: true}},
		"asked for":                  {minions: 1, config: Config{InMemory: true}, want: choice{inMemory: true}},
		"Salt on loopback":           {minions: 40_000, config: salt, want: choice{relays: 7, sources: 5}},
		"a master elsewhere":         {minions: 20_000, host: "master.example", config: salt, want: choice{relays: 4}},
		"too few ports":              {minions: 30_000, host: "192.0.2.1", config: salt, refusal: "there are 28232: widen the range"},
		"a proxy that needs sockets": {minions: 15_000, proxied: true, config: builtin, refusal: "ulimit -n 90256"},
		"one that does not":          {minions: 9000, proxied: true, config: Config{Proxies: []*proxy.Proxy{{}}}, want: choice{proxiesInMemory: true}},
		"a proxy, and in memory":     {minions: 1, proxied: true, config: Config{InMemory: true}, refusal: "--in-memory cannot go with"},
		"too many child processes":   {minions: 1_000_000, config: salt, refusal: "ulimit -n 2000256"},
	} {
		need := Need{Minions: c.minions, Descriptors: 2 * c.minions, Hosts: []string{"127.0.0.1"}}
		if c.proxied {
			need.OfProxies = 2 * need.Descriptors
		}
		if c.host != "" {
			need.Hosts = append(need.Hosts, c.host)
		}
		got, err := choose(need, c.config, machine)
		if c.refusal == "" && (err != nil || got != c.want) || c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestRelaysShareTheSocketsAndTellOfTheirEnd(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	var relays []*proc.Tree
	lost := make(chan error, 2)
	w := New(Config{OnRelay: func(_ string, tree *proc.Tree) { relays = append(relays, tree) }, OnLoss: func(err error) { lost <- err }})
	defer w.Close()
	chosen := choice{relays: 2}
	if relay.HasLoopbackSources {
		chosen.sources = 3
	}
	if w.dial, err = w.throughRelays(chosen); err != nil {
		t.Fatal(err)
	}
	var conns []net.Conn
	sources := map[string]bool{}
	for range 60 {
		near, err := w.Dial(t.Context(), "tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		far, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		defer far.Close()
		go func() { _, _ = io.Copy(far, far) }()
		conns, sources[far.RemoteAddr().(*net.TCPAddr).IP.String()] = append(conns, near), true
	}
	if len(sources) != max(chosen.sources, 1) {
		t.Errorf("connections came from %v", sources)
	}
	relays[0].Kill()
	if err := <-lost; !errors.Is(err, ErrRelayLost) {
		t.Errorf("the loss was told as %v", err)
	}
	alive := 0
	for _, conn := range conns {
		_, _ = conn.Write([]byte{1})
		if _, err := conn.Read(make([]byte, 1)); err == nil {
			alive++
		}
	}
	if alive != len(conns)/2 {
		t.Errorf("%d of %d connections outlived one of two relays", alive, len(conns))
	}
	_ = listener.Close()
	if _, err := w.Dial(t.Context(), "tcp", listener.Addr().String()); !errors.Is(err, syscall.ECONNREFUSED) && !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("a closed port: %v", err)
	}
}
