package proxy

import (
	"context"
	"net"
	"sync"
	"time"

	"brine/internal/wire/pack"
	"brine/internal/wire/transport"
)

// linger is how long one end may take to close after it was told that the other has.
const linger = 5 * time.Second

const opaqueChunk = 32 << 10

// pipe is one direction of a connection.
type pipe struct {
	conn           *connection
	source, target net.Conn
	direction      Direction
	// ctx ends when the target has gone.
	ctx     context.Context
	abandon context.CancelFunc

	writing sync.Mutex
	// holding counts the goroutines that hold messages back.
	holding sync.WaitGroup
	// delayed is for jobs, since minions drop one that comes out of order.
	delayed delayQueue
}

func newPipe(c *connection, source, target net.Conn, direction Direction) *pipe {
	p := &pipe{conn: c, source: source, target: target, direction: direction}
	p.ctx, p.abandon = context.WithCancel(c.ctx)
	return p
}

// pump relays until the source ends. What the source sent before that still arrives.
func (p *pipe) pump(opposite *pipe) {
	next := transport.NewSplitter(p.conn.proxy.options.Transport, p.source, p.direction == Job).Next
	if p.conn.proxy.options.Opaque {
		buffer := make([]byte, opaqueChunk)
		next = func() (transport.Piece, error) {
			count, err := p.source.Read(buffer)
			return transport.Piece{Raw: buffer[:count]}, err
		}
	}
	piece, err := next()
	for ; err == nil; piece, err = next() {
		p.take(piece)
	}
	p.conn.logEnd(err)
	opposite.abandon()
	p.holding.Wait()
	p.conn.awaitStalls(p.ctx, p.direction == Job, nil)
	// A full close with heartbeats unread would be a reset, which can overtake the last message.
	if socket, ok := p.target.(interface{ CloseWrite() error }); ok && p.conn.ctx.Err() == nil && socket.CloseWrite() == nil {
		_ = p.target.SetDeadline(time.Now().Add(linger))
	} else {
		_ = p.target.Close()
	}
}

func (p *pipe) take(piece transport.Piece) {
	c := p.conn
	switch {
	case c.subscription && p.direction == Request:
		c.fromSubscriber(piece)
		p.write(piece.Raw, nil)
	case piece.Body == nil:
		p.write(piece.Raw, nil)
	case p.direction == Request:
		e := c.ask(piece)
		p.judge(piece, e, e.subject)
	case p.direction == Job:
		body := piece.Body
		p.judge(piece, nil, sync.OnceValue(func() Subject { return c.proxy.keys.describeJob(body, c.owner()) }))
	default:
		p.takeReply(piece)
	}
}

func (p *pipe) takeReply(piece transport.Piece) {
	e, extra := p.conn.answer(piece)
	if e == nil {
		p.write(piece.Raw, nil)
		return
	}
	if e.signIn != nil {
		p.conn.proxy.keys.learn(e.signIn, piece.Body)
	}
	if e.observed != nil && !extra {
		e.observed.Wait = time.Since(e.observed.Sent)
		p.conn.proxy.options.Observe(*e.observed)
	}
	if !extra {
		p.judge(piece, e, e.subject)
	}
}

// judge lets each rule act on a message, and sends on what is left of it.
func (p *pipe) judge(piece transport.Piece, e *exchange, subject func() Subject) {
	message := &Message{Direction: p.direction, Connection: p.conn.number, Size: len(piece.Raw), Subject: subject}
	out := &outgoing{message: message, raw: piece.Raw}
	body, twice := piece.Body, false
	for _, rule := range p.conn.proxy.active.Load().rules {
		action := rule.Decide(message)
		switch {
		case action.Reset:
			p.conn.reset()
			return
		case action.Drop:
			if p.direction == Request {
				p.conn.answer(piece) // No reply will come to release it.
			}
			return
		case action.Cut > 0:
			body = body[:min(int(float64(len(body))*(1-action.Cut)), max(len(body)-1, 0))]
			out.raw = p.withBody(piece, body)
		case action.Delay > 0:
			out.delays = append(out.delays, delay{rule, action.Delay})
		}
		twice = twice || action.Duplicate
	}
	if twice {
		out.raw = append(out.raw[:len(out.raw):len(out.raw)], out.raw...)
		if p.direction == Request {
			p.conn.expectExtraReply(e)
		}
	}
	p.send(out)
}

// withBody frames bytes that are no longer msgpack. TCP's frames have no length,
// so there they travel as a string, or they would swallow the next message.
func (p *pipe) withBody(piece transport.Piece, body []byte) []byte {
	raw := piece.WithBody(body)
	if p.conn.proxy.options.Transport == transport.TCP && !piece.Wrapped() {
		packed, _ := pack.Encode(string(body)) // A string always packs.
		raw = piece.WithBody(packed)
	}
	return raw
}

// write reports whether the target took the bytes. If not, the opposite pump sees it gone, and ends the connection.
func (p *pipe) write(raw []byte, message *Message) bool {
	if !p.conn.awaitStalls(p.ctx, p.direction == Job, message) {
		return false
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	_, err := p.target.Write(raw)
	return err == nil
}
