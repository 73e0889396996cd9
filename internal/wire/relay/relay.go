// Package relay makes more connections than one process or one source address can hold.
package relay

import (
	"context"
	"io"
	"net"
	"os"
	"strconv"
	"syscall"
	"time"

	"brine/internal/wire/multiplex"
	"brine/internal/wire/netconn"
)

// Argument makes brine's binary a relay for the session on its stdout. A number of source addresses follows it.
const Argument = "--be-a-relay"

// Serve does not return if this process was started as a relay.
func Serve() {
	if len(os.Args) != 3 || os.Args[1] != Argument {
		return
	}
	sources, _ := strconv.Atoi(os.Args[2])
	if socket, err := net.FileConn(os.Stdout); err == nil {
		<-multiplex.New(socket, To(FromSources(sources))).Ended()
	}
	syscall.Exit(0)
}

// To joins each connection of a session to a socket.
func To(dial netconn.Dial) multiplex.Answer {
	return func(address string, accept func() net.Conn) error {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		far, err := dial(ctx, "tcp", address)
		if err != nil {
			return err
		}
		near := accept()
		go Pump(near, far)
		go Pump(far, near)
		return nil
	}
}

// Pump copies until either end fails, and closes both. It has a small buffer, since most
// connections are idle, and so hides the sockets' own ways to copy.
func Pump(to, from net.Conn) {
	_, _ = io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, 2<<10))
	_, _ = to.Close(), from.Close()
}
