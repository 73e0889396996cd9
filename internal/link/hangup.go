package link

import (
	"errors"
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
