package agents

import (
	"fmt"
	"net"

	"github.com/nats-io/nats.go"

	"brine/internal/wire/multiplex"
	"brine/internal/wire/netconn"
	"brine/internal/wire/relay"
)

// tunnel returns a session whose other end listens at the subject out. Each chunk waits for
// its receipt, so none is lost unnoticed and the server never holds more than one.
func (b *broker) tunnel(in, out string, answer multiplex.Answer, onBreak func(error)) (*multiplex.Session, error) {
	near, far := net.Pipe()
	_, err := b.conn.Subscribe(in, func(chunk *nats.Msg) {
		if _, err := far.Write(chunk.Data); err != nil {
			onBreak(fmt.Errorf("the tunnel has closed: %w", err))
		} else {
			_ = chunk.Respond(nil)
		}
	})
	if err != nil {
		return nil, err
	}
	go func() {
		defer far.Close()
		for chunk := make([]byte, b.chunkSize()); ; {
			n, err := far.Read(chunk)
			if err == nil {
				_, err = b.conn.Request(out, chunk[:n], patience)
			}
			if err != nil {
				// The news must come before the minions' connections break, or that would pass for the master's doing.
				onBreak(explain(err))
				return
			}
		}
	}()
	return multiplex.New(near, answer), nil
}

// echoAddress leads to a connection that sends back what it gets.
const echoAddress = "echo"

// roundTrip takes as long as a minion's message would wait in the tunnel, there and back.
func roundTrip(echo net.Conn) error {
	token := make([]byte, 1)
	_, err := echo.Write(token)
	if err == nil {
		_, err = echo.Read(token)
	}
	return err
}

// joinTo connects an agent's minions to the run's masters, and to nothing else.
func joinTo(masters map[string]bool, dial netconn.Dial) multiplex.Answer {
	return func(address string, accept func() net.Conn) error {
		if address == echoAddress {
			echo := accept()
			go relay.Pump(echo, echo)
			return nil
		}
		if !masters[address] {
			return fmt.Errorf("%s is no master of this run", address)
		}
		return relay.To(dial)(address, accept)
	}
}
