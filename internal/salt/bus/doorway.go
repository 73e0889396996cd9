package bus

import (
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// maxArrivals bounds how many listeners one event waits for.
const maxArrivals = 1024

// doorway is the socket that listeners connect to. A caller takes itself for listening once the
// kernel has queued its connection, and may publish a job at once. So that the job's return cannot
// overtake it, an event waits until those in the queue have been admitted.
type doorway struct {
	socket
	// twin is the same socket. Unlike a net.Listener, a file can wait for a connection without taking it.
	twin  *os.File
	queue syscall.RawConn
	admit func(net.Conn)

	// moved's lock is held from the taking of a connection to its admission.
	moved *sync.Cond
	// stuck is set while connections cannot be taken, as when descriptors have run out.
	stuck bool
}

type socket interface {
	net.Listener
	File() (*os.File, error)
	SetDeadline(time.Time) error
}

// newDoorway takes over the socket, unless it fails. It calls admit with mu held.
func newDoorway(bound socket, mu sync.Locker, admit func(net.Conn)) (*doorway, error) {
	twin, err := bound.File()
	if err != nil {
		return nil, fmt.Errorf("watch %s: %w", bound.Addr(), err)
	}
	queue, err := twin.SyscallConn()
	if err != nil {
		return nil, errors.Join(err, twin.Close())
	}
	return &doorway{socket: bound, twin: twin, queue: queue, admit: admit, moved: sync.NewCond(mu)}, nil
}

func (d *doorway) Accept() (net.Conn, error) {
	if err := d.queue.Read(hasArrivals); err != nil {
		return nil, err
	}
	d.moved.L.Lock()
	defer d.moved.L.Unlock()
	defer d.moved.Broadcast()
	// Some systems withdraw a connection whose caller has gone, and then there is none to take.
	_ = d.SetDeadline(time.Now().Add(time.Second))
	conn, err := d.socket.Accept()
	if d.stuck = err != nil; err == nil {
		d.admit(conn)
	}
	return conn, err
}

func (d *doorway) Close() error {
	err := errors.Join(d.twin.Close(), d.socket.Close())
	d.moved.L.Lock()
	defer d.moved.L.Unlock()
	d.moved.Broadcast()
	return err
}

// awaitArrivals needs the lock, and gives it up while it waits.
func (d *doorway) awaitArrivals() {
	for range maxArrivals {
		var waiting bool
		if err := d.queue.Control(func(fd uintptr) { waiting = hasArrivals(fd) }); err != nil || !waiting || d.stuck {
			return
		}
		d.moved.Wait()
	}
}

func hasArrivals(fd uintptr) bool {
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return ready > 0
		}
	}
}
