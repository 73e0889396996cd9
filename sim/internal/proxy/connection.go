package proxy

import (
	"context"
	"crypto/tls"
	"net"
	"sync"
	"time"

	"brine/internal/wire/netconn"
	"brine/internal/wire/relay"
	"brine/internal/wire/transport"
	"brine/internal/wire/zmtp"
)

// maxUnanswered bounds the requests of one connection that wait to be paired with a reply.
const maxUnanswered = 1 << 14

// connection joins one peer to the master.
type connection struct {
	proxy        *Proxy
	number       int64
	subscription bool
	peer         net.Conn
	// ctx ends with the connection.
	ctx    context.Context
	cancel context.CancelFunc

	mu     sync.Mutex
	master net.Conn
	minion string
	// forgotten is set once both sockets are deaf.
	forgotten bool
	// asked holds unanswered requests by their head. On ZeroMQ there is one at most.
	asked map[string]*exchange
}

// exchange is a request on its way, or its reply on the way back.
type exchange struct {
	// subject is worked out only if a rule asks.
	subject func() Subject
	signIn  *signIn
	// observed is set if the proxy has an observer.
	observed *Exchange
	// extra counts the replies that answer copies made by the proxy.
	extra int
}

func newConnection(ctx context.Context, proxy *Proxy, peer net.Conn, subscription bool) *connection {
	c := &connection{proxy: proxy, number: proxy.accepted.Add(1), peer: peer, subscription: subscription}
	c.ctx, c.cancel = context.WithCancel(ctx)
	return c
}

func (c *connection) relay(back string) {
	if !c.awaitStalls(c.ctx, false, nil) {
		return
	}
	dial, dialing := c.proxy.options.Dial, c.ctx
	if onward := c.proxy.onward.Load(); onward != nil {
		dial = *onward
	} else if from, ok := c.peer.RemoteAddr().(*net.TCPAddr); ok {
		// A master tells which minions are present by their addresses.
		dialing = relay.WithSource(dialing, from.IP)
	}
	master, err := dial.Open(dialing, "tcp", back)
	if err != nil {
		// The nearest thing to the refusal that the peer would have met.
		c.reset()
		return
	}
	defer master.Close()
	c.mu.Lock()
	c.master = master
	c.mu.Unlock()
	defer context.AfterFunc(c.ctx, func() { _ = master.Close() })()

	near, far := c.peer, master
	if config := c.proxy.options.TLS; config != nil {
		near, far = tls.Server(near, config), transport.TLSClient(far, master.RemoteAddr().String(), config)
	}
	up, down := newPipe(c, near, far, Request), newPipe(c, far, near, Reply)
	if c.subscription {
		down.direction = Job
	}
	var pumping sync.WaitGroup
	pumping.Go(func() { down.pump(up) })
	up.pump(down)
	pumping.Wait()
}

func (c *connection) reset() {
	c.mu.Lock()
	ends := []net.Conn{c.peer, c.master}
	c.mu.Unlock()
	// Both are marked before either closes, since the end of one leads to a polite close of the other.
	for _, end := range ends {
		if socket, ok := end.(*net.TCPConn); ok {
			_ = socket.SetLinger(0)
		}
	}
	c.cancel()
	_ = c.peer.Close()
}

// awaitStalls waits until no stall applies, and reports false if ctx ended first. Waiting may be nil.
func (c *connection) awaitStalls(ctx context.Context, jobs bool, waiting *Message) bool {
	for again := true; again; {
		again = false
		for _, s := range c.proxy.active.Load().stalls {
			if s.JobsOnly && !jobs {
				continue
			}
			if s.Unread != nil && waiting != nil {
				s.Unread(waiting)
			}
			select {
			case <-s.ended:
			case <-ctx.Done():
				return false
			}
			again = true
			break
		}
	}
	return true
}

func (c *connection) owner() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.minion
}

// identify remembers whose connection this is if id says so, and returns the best that is known.
func (c *connection) identify(id string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if id != "" {
		c.minion = id
	}
	return c.minion
}

// fromSubscriber looks for the subscriber's name in what it sends.
func (c *connection) fromSubscriber(piece transport.Piece) {
	if c.proxy.options.Transport == transport.TCP {
		c.identify(c.proxy.keys.registrant(piece.Body))
	} else if piece.Body == nil && c.proxy.options.Transport.IsZeroMQ() {
		c.identify(zmtp.ReadyIdentity(piece.Raw))
	}
}

func (c *connection) ask(piece transport.Piece) *exchange {
	body := piece.Body
	e := &exchange{signIn: readSignIn(body), subject: sync.OnceValue(func() Subject {
		subject := c.proxy.keys.describeRequest(body)
		subject.Minion = c.identify(subject.Minion)
		return subject
	})}
	if e.signIn != nil {
		c.identify(e.signIn.id)
	} else if c.owner() == "" && c.proxy.options.PrivateKey != nil {
		e.subject()
	}
	if c.proxy.options.Observe != nil {
		e.observed = &Exchange{Connection: c.number, Minion: c.owner(), Load: c.proxy.keys.loadOf(body), Sent: time.Now()}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.asked == nil || len(c.asked) >= maxUnanswered {
		c.asked = map[string]*exchange{}
	}
	c.asked[piece.Head] = e
	return e
}

func (c *connection) expectExtraReply(e *exchange) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.extra++
}

// answer finds the request that a reply is for. It is nil if there was none.
func (c *connection) answer(piece transport.Piece) (e *exchange, extra bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e = c.asked[piece.Head]; e != nil && e.extra > 0 {
		e.extra--
		return e, true
	}
	delete(c.asked, piece.Head)
	return e, false
}

func (c *connection) logEnd(err error) {
	if c.ctx.Err() == nil && !netconn.Departed(err) {
		c.proxy.options.Log.Debug("a connection through the proxy ended", "peer", c.peer.RemoteAddr().String(), "reason", err)
	}
}
