package target

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"brine/internal/host/proc"
	"brine/internal/salt/realsalt"
	"brine/internal/wait"
	"brine/internal/wire/transport"
)

const (
	readyPoll = 50 * time.Millisecond
	// tryTimeout bounds one try, so that a request lost in a starting master is sent again.
	tryTimeout = 5 * time.Second
)

// await calls ready, if there is one, until it succeeds. It gives up when the daemon
// ends or its patience does, with the end of the log.
func (d *Daemon) await(ctx context.Context, ready func(context.Context) error) error {
	tree := d.current()
	if ready == nil {
		return nil
	} else if tree == nil {
		return fmt.Errorf("%s: %w", d.Name, ErrDown)
	}
	limited, cancel := context.WithTimeout(ctx, d.patience)
	defer cancel()
	go func() {
		select {
		case <-tree.Done():
			cancel()
		case <-limited.Done():
		}
	}()
	var last error
	for again := true; again; again = wait.For(limited, readyPoll) == nil {
		try, cancelTry := context.WithTimeout(limited, tryTimeout)
		last = ready(try)
		cancelTry()
		if last == nil {
			return nil
		}
	}
	problem := fmt.Sprintf("did not come up within %v (%v)", d.patience, last)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !errors.Is(limited.Err(), context.DeadlineExceeded):
		problem = fmt.Sprintf("ended as it started (%v)", tree.Exit())
	}
	return fmt.Errorf("%s %s; %s ends:\n%s", d.Name, problem, d.log, proc.Tail(d.log, 25))
}

func dialable(ctx context.Context, network, address string) error {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return err
	}
	// A polite close would leave a socket in TIME_WAIT, which an old minion's alive check takes for its own connection.
	if socket, ok := conn.(*net.TCPConn); ok {
		_ = socket.SetLinger(0)
	}
	return conn.Close()
}

func (m *Master) answers(ctx context.Context) error {
	return realsalt.Answers(ctx, transport.Endpoint{Kind: m.Transport, Address: m.Address.Ret()})
}

// serves checks all that minions and clients use of a master on this host.
func (m *Master) serves(ctx context.Context) error {
	if err := m.answers(ctx); err != nil {
		return err
	}
	if err := dialable(ctx, "tcp", m.Address.Publish()); err != nil {
		return err
	}
	stream, err := m.Events(ctx)
	if err != nil {
		return err
	}
	stream.Close()
	return nil
}

// settle waits until a real daemon has stopped working on its own start. A master answers
// as soon as one worker is up, and load sent then would meet fewer workers, on busy cores.
func (d *Daemon) settle(ctx context.Context) {
	if tree := d.current(); d.Salt != nil && tree != nil {
		tree.AwaitQuiet(ctx)
	}
}

// opened reports whether the request port takes connections, and sends nothing.
func (m *Master) opened(ctx context.Context) error { return dialable(ctx, "tcp", m.Address.Ret()) }
