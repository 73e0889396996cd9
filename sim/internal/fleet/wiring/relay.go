package wiring

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"

	"brine/internal/host/proc"
	"brine/internal/host/self"
	"brine/internal/wire/multiplex"
	"brine/internal/wire/netconn"
	"brine/internal/wire/relay"
)

// ErrRelayLost is what Config.OnLoss gets.
var ErrRelayLost = errors.New("a child process that held minions' sockets has ended")

func (w *Wiring) throughRelays(chosen choice) (netconn.Dial, error) {
	relays := make([]*multiplex.Session, chosen.relays)
	for i := range relays {
		var err error
		if relays[i], err = w.startRelay(fmt.Sprintf("relay-%d", i), chosen.sources); err != nil {
			return nil, fmt.Errorf("starting a child process to hold sockets: %w", err)
		}
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		return slices.MinFunc(relays, func(a, b *multiplex.Session) int { return a.Len() - b.Len() }).Dial(ctx, network, address)
	}, nil
}

func (w *Wiring) startRelay(name string, sources int) (*multiplex.Session, error) {
	binary, err := self.Executable()
	if err != nil {
		return nil, err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	tree, err := proc.Start(proc.Spec{Argv: []string{binary, relay.Argument, strconv.Itoa(sources)}, Stdout: theirs, Stderr: os.Stderr})
	if err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	session := multiplex.New(ours, nil)
	var closing atomic.Bool
	go func() {
		if ended := tree.Exit(); !closing.Load() {
			w.config.OnLoss(fmt.Errorf("%w: %s, with %w", ErrRelayLost, name, ended))
		}
	}()
	w.closers = append(w.closers, func() {
		closing.Store(true)
		session.Close()
		tree.Kill()
	})
	if w.config.OnRelay != nil {
		w.config.OnRelay(name, tree)
	}
	return session, nil
}

func socketPair() (net.Conn, *os.File, error) {
	// No other child may inherit an end.
	syscall.ForkLock.RLock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	file, theirs := os.NewFile(uintptr(ends[0]), "session"), os.NewFile(uintptr(ends[1]), "session")
	defer file.Close()
	ours, err := net.FileConn(file)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return ours, theirs, nil
}
