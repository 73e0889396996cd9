package proxy

import (
	"errors"
	"net"
)

// Forget has the kernel discard all that either end sends from now on, keepalive probes and
// the news of a close included. It reports false if the connection was not open, or was forgotten already.
func (c Connection) Forget() (bool, error) {
	inner := c.inner
	inner.mu.Lock()
	defer inner.mu.Unlock()
	if inner.master == nil || inner.forgotten {
		return false, nil
	}
	inner.forgotten = true
	err := errors.Join(silence(inner.peer), silence(inner.master))
	if errors.Is(err, net.ErrClosed) {
		// Half of it may be deaf by now, and would never end.
		inner.cancel()
		return false, nil
	}
	return err == nil, err
}

func silence(conn net.Conn) error {
	socket, ok := conn.(*net.TCPConn)
	if !ok {
		return errors.New("only a TCP connection can be forgotten, and this fleet connects in memory; raise ulimit -n, or run fewer minions")
	}
	// Its own unanswered probes would end in a reset, and a polite close would never be acknowledged.
	return errors.Join(socket.SetKeepAlive(false), socket.SetLinger(0), deafen(socket))
}
