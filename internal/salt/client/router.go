package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"

	"brine/internal/salt/bus"
	"brine/internal/wait"
)

// maxHeldBytes bounds the results kept for callers that do not know their jid
// yet, and those waiting for any one caller.
const maxHeldBytes = 256 << 20

var errOverrun = errors.New("results came faster than they were read")

// router reads the bus and hands each result to those who watch its jid. A
// result can overtake the reply that names its jid, so while any such reply is
// awaited the router also holds on to every result.
type router struct {
	endpoint bus.Endpoint
	life     context.Context
	stop     context.CancelFunc
	reading  sync.WaitGroup

	mu        sync.Mutex
	listener  *bus.Listener // nil while disconnected
	watches   map[*watch]struct{}
	byJID     map[string][]*watch
	expecting map[*watch]int // the number of the first result that each may need
	held      []bus.Packed
	heldBytes int
	released  int // results before held[0]
}

// watch is one caller's share of the results.
type watch struct {
	router *router
	ready  chan struct{}

	// These are guarded by the router's lock.
	jids        []string
	queue       []bus.Packed
	queuedBytes int
	gap         error // why a result may have been missed
}

func newRouter(endpoint bus.Endpoint) *router {
	life, stop := context.WithCancel(context.Background())
	return &router{
		endpoint: endpoint, life: life, stop: stop,
		watches: map[*watch]struct{}{}, byJID: map[string][]*watch{}, expecting: map[*watch]int{},
	}
}

func (r *router) close() {
	r.stop()
	r.mu.Lock()
	if r.listener != nil {
		r.listener.Close()
	}
	r.mu.Unlock()
	r.reading.Wait()
}

// watch makes sure of the bus before anything is published.
func (r *router) watch(ctx context.Context) (*watch, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.connectLocked(ctx); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	w := &watch{router: r, ready: make(chan struct{}, 1)}
	r.watches[w] = struct{}{}
	return w, nil
}

func (r *router) connectLocked(ctx context.Context) error {
	if r.life.Err() != nil {
		return net.ErrClosed
	}
	if r.listener != nil {
		return nil
	}
	listener, err := bus.Listen(ctx, r.endpoint)
	if err != nil {
		return err
	}
	r.listener = listener
	r.reading.Go(func() {
		r.read(listener)
		r.reconnect()
	})
	return nil
}

func (r *router) read(listener *bus.Listener) {
	for {
		event, err := listener.NextPacked()
		r.mu.Lock()
		if err == nil {
			r.routeLocked(event)
			r.mu.Unlock()
			continue
		}
		for w := range r.watches {
			w.gap = err
		}
		lost := errors.Is(err, bus.ErrLost)
		if lost {
			r.listener = nil
		}
		r.mu.Unlock()
		if lost {
			return
		}
	}
}

// reconnect serves the callers who were waiting when the bus went, since their
// minions may yet return to a restarted master.
func (r *router) reconnect() {
	for done := false; !done && wait.For(r.life, reconnectPause) == nil; {
		r.mu.Lock()
		done = len(r.watches) == 0 || r.connectLocked(r.life) == nil
		r.mu.Unlock()
	}
}

// resultJID returns the jid in salt/job/JID/ret/ID or salt/run/JID/ret, or else "".
func resultJID(tag string) string {
	for _, prefix := range [...]string{"salt/job/", "salt/run/"} {
		if rest, ok := strings.CutPrefix(tag, prefix); ok {
			if jid, kind, _ := strings.Cut(rest, "/"); kind == "ret" || strings.HasPrefix(kind, "ret/") {
				return jid
			}
		}
	}
	return ""
}

func (r *router) routeLocked(event bus.Packed) {
	jid := resultJID(event.Tag)
	if jid == "" {
		return
	}
	for _, w := range r.byJID[jid] {
		w.pushLocked(event)
	}
	if len(r.expecting) > 0 {
		r.held = append(r.held, event)
		for r.heldBytes += len(event.Data); r.heldBytes > maxHeldBytes; {
			r.releaseLocked(1)
		}
	}
}

func (r *router) releaseLocked(count int) {
	for _, event := range r.held[:count] {
		r.heldBytes -= len(event.Data)
	}
	clear(r.held[:count])
	r.held = r.held[count:]
	r.released += count
}

// during runs request, and then follows the jid that it returns, if any, from
// the moment the request began. One request at a time may use a watch.
func (w *watch) during(request func() (jid string)) {
	r := w.router
	r.mu.Lock()
	first := r.released + len(r.held)
	r.expecting[w] = first
	r.mu.Unlock()

	jid := request()

	r.mu.Lock()
	defer r.mu.Unlock()
	if jid != "" {
		w.followLocked(jid)
		if first < r.released {
			w.gap = errOverrun
		}
		for _, event := range r.held[max(first-r.released, 0):] {
			if resultJID(event.Tag) == jid {
				w.pushLocked(event)
			}
		}
	}
	delete(r.expecting, w)
	needed := r.released + len(r.held)
	for _, first := range r.expecting {
		needed = min(needed, first)
	}
	r.releaseLocked(max(needed-r.released, 0))
}

// follow asks for the results of a jid that is known beforehand.
func (w *watch) follow(jid string) {
	w.router.mu.Lock()
	defer w.router.mu.Unlock()
	w.followLocked(jid)
}

func (w *watch) followLocked(jid string) {
	w.jids = append(w.jids, jid)
	w.router.byJID[jid] = append(w.router.byJID[jid], w)
}

func (w *watch) pushLocked(event bus.Packed) {
	if w.queuedBytes > maxHeldBytes {
		w.gap = errOverrun
		return
	}
	w.queue = append(w.queue, event)
	w.queuedBytes += len(event.Data)
	select {
	case w.ready <- struct{}{}:
	default:
	}
}

// take returns the results so far, and why others may have been missed.
func (w *watch) take() (events []bus.Packed, gap error) {
	w.router.mu.Lock()
	defer w.router.mu.Unlock()
	events, w.queue, w.queuedBytes = w.queue, nil, 0
	return events, w.gap
}

func (w *watch) close() {
	r := w.router
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.watches, w)
	for _, jid := range w.jids {
		if r.byJID[jid] = slices.DeleteFunc(r.byJID[jid], func(other *watch) bool { return other == w }); len(r.byJID[jid]) == 0 {
			delete(r.byJID, jid)
		}
	}
}
