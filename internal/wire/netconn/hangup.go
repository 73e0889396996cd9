package netconn

import (
	"errors"
	"io"
	"net"
	"syscall"
)

// HungUp reports whether the peer has closed conn, even if no read has noticed
// yet. It never blocks and consumes nothing. It answers false where it cannot
// tell: behind unread data, or for a connection that is not a socket.
func HungUp(conn net.Conn) bool {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return true
	}
	closed := false
	err = raw.Control(func(fd uintptr) {
		var first [1]byte
		n, _, err := syscall.Recvfrom(int(fd), first[:], syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
		closed = (err == nil && n == 0) || errors.Is(err, syscall.ECONNRESET)
	})
	return closed || err != nil
}

// Departed reports whether err only says that one end closed the connection.
func Departed(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) ||
		errors.Is(err, io.ErrClosedPipe) || errors.Is(err, net.ErrClosed)
}
