package proxy

import (
	"errors"
	"net"

	"golang.org/x/sys/unix"
)

// CanForget is true where Connection.Forget works.
const CanForget = true

// deafen attaches a filter that accepts no packet. Merely not reading would leave the kernel to acknowledge them.
func deafen(socket *net.TCPConn) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	var refused error
	err = raw.Control(func(fd uintptr) {
		acceptNothing := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K}
		refused = unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &unix.SockFprog{Len: 1, Filter: &acceptNothing})
	})
	return errors.Join(err, refused)
}
