package relay

import (
	"cmp"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// HasLoopbackSources is true where every address of 127.0.0.0/8 can be a source.
const HasLoopbackSources = true

// LocalPorts is how many connections one address can have to one destination.
func LocalPorts() int {
	low, high := 32768, 60999
	if text, err := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range"); err == nil {
		_, _ = fmt.Sscan(string(text), &low, &high)
	}
	return high - low + 1
}

// deferPortChoice lets a bound socket share its port with connections to other destinations.
func deferPortChoice(_, _ string, socket syscall.RawConn) (err error) {
	controlErr := socket.Control(func(fd uintptr) { err = unix.SetsockoptInt(int(fd), unix.IPPROTO_IP, unix.IP_BIND_ADDRESS_NO_PORT, 1) })
	return cmp.Or(controlErr, err)
}
