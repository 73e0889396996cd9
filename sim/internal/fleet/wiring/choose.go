package wiring

import (
	"fmt"
	"net/netip"
	"slices"

	"brine/internal/exit"
	"brine/sim/internal/proxy"
)

const (
	maxRelays  = 64
	maxSources = 250
)

// room is what the machine gives: open files to each process, local ports to each address, and whether all of 127/8 can be a source.
type room struct {
	files, ports int
	sources      bool
}

// choice is a way to connect a fleet. The zero choice is plain sockets in this process.
type choice struct {
	inMemory, proxiesInMemory bool
	relays, sources           int
}

func choose(need Need, config Config, has room) (choice, error) {
	fits, proxied := need.Descriptors+need.OfProxies+spare <= has.files, need.OfProxies > 0
	switch {
	case proxied && (config.InMemory || !fits) && len(config.Proxies) > 0 && !slices.ContainsFunc(config.Proxies, needsSockets):
		need.OfProxies = 0
		chosen, err := choose(need, config, has)
		chosen.proxiesInMemory = true
		return chosen, err
	case config.InMemory && proxied:
		return choice{}, exit.Badf("--in-memory cannot go with both presence and a fault on the minions' links, since the master must see their addresses")
	case config.InMemory, !fits && !proxied && len(config.Gateways) > 0:
		// Child processes would be no help, since the built-in master is one process under the same limit.
		return choice{inMemory: true}, nil
	}
	var chosen choice
	if !fits {
		// Each minion may open one more connection for a job.
		chosen.relays = divideUp(need.Descriptors+need.Minions, max(has.files-spare, 1))
	}
	if !fits && (proxied || chosen.relays > maxRelays) {
		return chosen, fmt.Errorf("%d simulated minions need %d open files, and the limit is %d: raise it (ulimit -n %[2]d) or run fewer",
			need.Minions, need.Descriptors+need.OfProxies+spare, has.files)
	}
	// Linux is slow to find a port once half are taken, and closed connections keep theirs for a minute.
	if has.sources && !proxied && need.Minions > has.ports/3 && !slices.ContainsFunc(need.Hosts, isElsewhere) {
		chosen.sources = min(divideUp(need.Minions, max(has.ports/3, 1)), maxSources)
	}
	if need.Minions > has.ports*max(chosen.sources, 1) {
		return chosen, fmt.Errorf("%d simulated minions need a local port each, and there are %d: widen the range (net.ipv4.ip_local_port_range) or run fewer",
			need.Minions, has.ports)
	}
	return chosen, nil
}

func needsSockets(p *proxy.Proxy) bool { return !p.CanGoWithoutSockets() }

func divideUp(total, each int) int { return (total + each - 1) / each }

func isElsewhere(host string) bool {
	address, err := netip.ParseAddr(host)
	return err != nil || !address.Is4() || !address.IsLoopback()
}
