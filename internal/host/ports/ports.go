// Package ports finds free ports for daemons.
package ports

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

// Ports are drawn from below the ranges that Linux (from 32768) and macOS (from 49152)
// give to outgoing connections, so that no client takes one while its daemon is down.
const (
	lowestPort = 12000
	portCount  = 20000
	portTries  = 500
)

// Port is a free TCP port on 127.0.0.1, which no other caller of Reserve, in
// any process, is given until it is released or this process ends.
type Port struct {
	Number int
	// claim is the UDP port of the same number: a lock that needs no file and no cleaning up.
	claim net.PacketConn
}

// Reserve finds a port for a daemon to listen on.
func Reserve() (*Port, error) {
	var last error
	for range portTries {
		// Not the run's seeded source: two runs with one seed should not contend for the same ports.
		var port *Port
		if port, last = Claim(lowestPort + rand.IntN(portCount)); last == nil {
			return port, nil
		}
	}
	return nil, fmt.Errorf("no free port on 127.0.0.1: %w", last)
}

// Claim reserves one port, if it is free.
func Claim(number int) (_ *Port, err error) {
	port := &Port{Number: number}
	if port.claim, err = net.ListenPacket("udp4", port.Address()); err != nil {
		return nil, err
	}
	probe, err := net.Listen("tcp4", port.Address())
	if err != nil {
		port.Release()
		return nil, err
	}
	return port, probe.Close()
}

// Address is the port as "127.0.0.1:N".
func (p *Port) Address() string { return "127.0.0.1:" + strconv.Itoa(p.Number) }

// Release lets others reserve the port.
func (p *Port) Release() { _ = p.claim.Close() }
