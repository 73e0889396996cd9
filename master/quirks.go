package master

import (
	"context"
	"net"
	"slices"
	"sync"
	"time"

	"brine/internal/exit"
	"brine/internal/salt/client"
	"brine/internal/suggest"
	"brine/internal/wire/sendqueue"
	"brine/master/internal/dispatch"
	"brine/master/internal/jobs"
)

// Quirk is the mechanism of a known bug, which a master can be told to use.
type Quirk struct{ Name, Summary string }

const (
	roundRobinDispatch     = "round-robin-dispatch"
	timestampJIDs          = "timestamp-jids"
	publishForGoneCallers  = "publish-for-gone-callers"
	fireEveryReturn        = "fire-every-return"
	waitForSlowSubscribers = "wait-for-slow-subscribers"
	sharedEventQueue       = "shared-event-queue"
	keepDeadConnections    = "keep-dead-connections"
	keepEveryRequest       = "keep-every-request"
	resendWithoutJID       = client.ResendWithoutJID
	listenAfterPublish     = "listen-after-publish"
	dropQueuedReactions    = "drop-queued-reactions"
)

// Quirks lists the master's quirks.
func Quirks() []Quirk {
	return []Quirk{
		{roundRobinDispatch, "Deals requests to workers in turn, busy or not, and renders pillars on them, as Salt does."},
		{timestampJIDs, "Takes the bare clock reading for a jid, as Salt does."},
		{publishForGoneCallers, "Publishes a job although its caller has given up, as Salt does."},
		{fireEveryReturn, "Fires an event for each copy of a resent return, as Salt does."},
		{waitForSlowSubscribers, "Waits for a slow reader of publishes or events instead of cutting it off."},
		{sharedEventQueue, "Keeps one queue of events for all listeners, and discards new events while the slowest has it full."},
		{keepDeadConnections, "Never closes the descriptor of a connection that has ended."},
		{keepEveryRequest, "Holds every request in memory for ever."},
		{resendWithoutJID, "The API and brine exec resend a publish that timed out but leave each copy's jid to the master, as Salt does."},
		{listenAfterPublish, "The API listens for returns only from the publish's reply until gather_job_timeout, as rest_tornado does."},
		{dropQueuedReactions, "Drops a reaction in silence while reactor_worker_hwm others wait for a thread, as Salt does."},
	}
}

// quirkSet picks each mechanism that has a faulty alternative.
type quirkSet map[string]bool

func parseQuirks(names []string) (quirkSet, error) {
	var known []string
	for _, quirk := range Quirks() {
		known = append(known, quirk.Name)
	}
	set := quirkSet{}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, exit.Badf("%s", suggest.Unknown("master quirk", name, known))
		}
		set[name] = true
	}
	return set, nil
}

func (q quirkSet) dispatcher() func(ctx context.Context, workers int) *dispatch.Pool {
	if q[roundRobinDispatch] {
		return dispatch.StartRoundRobin
	}
	return dispatch.Start
}

func (q quirkSet) jids(now func() time.Time) func() string {
	if q[timestampJIDs] {
		return func() string { return jobs.FormatJID(now()) }
	}
	return jobs.JIDs(now)
}

// waitingBacklog is how far a subscriber may fall behind, beyond the kernel's buffers, before all wait for it.
const waitingBacklog = 100

func (q quirkSet) subscriberLimits() sendqueue.Limits {
	if q[waitForSlowSubscribers] {
		return sendqueue.Limits{Wait: true, Messages: waitingBacklog, Bytes: 1 << 20}
	}
	return sendqueue.Limits{}
}

func (q quirkSet) sharedEventMark() int {
	if q[sharedEventQueue] {
		return waitingBacklog
	}
	return 0
}

func (q quirkSet) listener(listener net.Listener, kept *leaked) net.Listener {
	if q[keepDeadConnections] {
		return leakyListener{listener, kept}
	}
	return listener
}

// leaked holds what the leaking quirks keep, until the master stops.
type leaked struct {
	mu    sync.Mutex
	items []any
}

func (l *leaked) keep(item any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
}

func (l *leaked) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, item := range l.items {
		if conn, ok := item.(net.Conn); ok {
			_ = conn.Close()
		}
	}
	l.items = nil
}

type leakyListener struct {
	net.Listener
	kept *leaked
}

func (l leakyListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if socket, ok := conn.(*net.TCPConn); ok {
		l.kept.keep(socket)
		return leakyConn{socket}, nil
	}
	return conn, err
}

// leakyConn shuts its socket down, so that both ends see it end, but keeps the descriptor.
type leakyConn struct{ *net.TCPConn }

func (c leakyConn) Close() error {
	_, _ = c.CloseRead(), c.CloseWrite()
	return nil
}
