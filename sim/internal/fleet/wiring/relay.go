package wiring

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"brine/internal/host/proc"
	"brine/internal/wire/multiplex"
	"brine/internal/wire/netconn"
)

// relayArgument, with a number of source addresses, makes this executable a relay for the session on its stdout.
const relayArgument = "--be-a-relay"

// ErrRelayLost is what Config.OnLoss gets.
var ErrRelayLost = errors.New("a child process that held minions' sockets has ended")

// The switch is made here, and not in main, so that any binary with a fleet can also be its relay.
func init() {
	if len(os.Args) != 3 || os.Args[1] != relayArgument {
		return
	}
	sources, _ := strconv.Atoi(os.Args[2])
	if socket, err := net.FileConn(os.Stdout); err == nil {
		<-multiplex.New(socket, relayTo(fromSources(sources))).Ended()
	}
	syscall.Exit(0)
}

// relayTo joins each connection of a session to a socket.
func relayTo(dial netconn.Dial) multiplex.Answer {
	return func(address string, accept func() net.Conn) error {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		far, err := dial(ctx, "tcp", address)
		if err != nil {
			return err
		}
		near := accept()
		go pump(near, far)
		go pump(far, near)
		return nil
	}
}

// pump has a small buffer, since most connections are idle, and so hides the sockets' own ways to copy.
func pump(to, from net.Conn) {
	_, _ = io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, 2<<10))
	_, _ = to.Close(), from.Close()
}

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
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	tree, err := proc.Start(proc.Spec{Argv: []string{self, relayArgument, strconv.Itoa(sources)}, Stdout: theirs, Stderr: os.Stderr})
	if err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	relay := multiplex.New(ours, nil)
	var closing atomic.Bool
	go func() {
		if ended := tree.Exit(); !closing.Load() {
			w.config.OnLoss(fmt.Errorf("%w: %s, with %w", ErrRelayLost, name, ended))
		}
	}()
	w.closers = append(w.closers, func() {
		closing.Store(true)
		relay.Close()
		tree.Kill()
	})
	if w.config.OnRelay != nil {
		w.config.OnRelay(name, tree)
	}
	return relay, nil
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
