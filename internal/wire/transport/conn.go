package transport

import (
	"bufio"
	"context"
	"net"
	"slices"

	"github.com/gobwas/ws"

	"brine/internal/wire/netconn"
	"brine/internal/wire/pack"
	"brine/internal/wire/sendqueue"
	"brine/internal/wire/zmtp"
)

const (
	tcpBufferSize = 1 << 10
	// The msgpack of a TCP frame, {head, body}, around its two values.
	tcpHeadKey = "\x82\xa4head"
	tcpBodyKey = "\xa4body"
	emptyMap   = "\x80"
)

// message is a body and what precedes it: on ZeroMQ the earlier frames, and on
// TCP the packed head as the only item. A reply repeats its request's route.
type message struct {
	route [][]byte
	body  []byte
	// masked is set for one from the client of a WebSocket.
	masked bool
}

// encode returns the message as it goes on the wire.
func (m message) encode(kind Kind) []byte {
	if kind == WebSocket {
		return frameOf(ws.OpBinary, m.body, m.masked)
	} else if kind != TCP {
		return zmtp.Encode(append(slices.Clip(m.route), m.body)...)
	}
	head := []byte(emptyMap)
	if len(m.route) > 0 {
		head = m.route[0]
	}
	return slices.Concat([]byte(tcpHeadKey), head, []byte(tcpBodyKey), m.body)
}

func decodeTCP(frame []byte) (message, error) {
	head, err := pack.RawField(frame, "head")
	if err != nil {
		return message{}, err
	}
	body, err := pack.RawField(frame, "body")
	return message{route: [][]byte{head}, body: body}, err
}

// conn is a connection of any transport.
type conn struct {
	kind   Kind
	socket net.Conn
	outbox *sendqueue.Queue

	zeromq *zmtp.Conn

	// stream is that of the other transports.
	stream     *bufio.Reader
	client     bool
	maxMessage int
}

func open(ctx context.Context, socket net.Conn, kind Kind, limits sendqueue.Limits, options zmtp.Options) (*conn, error) {
	c := &conn{kind: kind, socket: socket, outbox: sendqueue.New(socket, limits), maxMessage: options.MaxMessage}
	c.client = options.Role == zmtp.Req || options.Role == zmtp.Sub
	var err error
	switch kind {
	case TCP:
		c.stream = bufio.NewReaderSize(socket, tcpBufferSize)
	case WebSocket:
		err = netconn.Within(ctx, socket, func() (err error) {
			c.stream, err = upgrade(socket, c.client)
			return err
		})
	default:
		c.zeromq, err = zmtp.Open(ctx, socket, c.outbox, options)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (c *conn) send(m message) error {
	m.masked = c.client
	return c.outbox.Send(m.encode(c.kind))
}

// close ends the connection and returns the first reason that was given for it.
func (c *conn) close(reason error) error { return c.outbox.Close(reason) }

// parker is a connection in memory, which needs no goroutine to wait for it.
type parker interface{ Park(resume func()) bool }

// park reports whether the reader may leave, because resume will be called when there is something to receive.
func (c *conn) park(resume func()) bool {
	socket, parks := c.socket.(parker)
	if !parks || c.zeromq != nil && c.zeromq.Buffered() || c.stream != nil && c.stream.Buffered() > 0 {
		return false
	}
	return socket.Park(resume)
}

// receive returns the next message. After an error the connection is closed.
func (c *conn) receive() (message, error) {
	m, err := c.read()
	if err != nil {
		return message{}, c.close(err)
	}
	return m, nil
}

func (c *conn) read() (message, error) {
	switch c.kind {
	case WebSocket:
		return c.readBinary()
	case TCP:
		frame, err := pack.ReadRaw(c.stream, c.maxMessage)
		if err != nil {
			return message{}, err
		}
		return decodeTCP(frame)
	}
	frames, err := c.zeromq.Receive()
	if err != nil {
		return message{}, err
	}
	last := len(frames) - 1
	return message{route: frames[:last], body: frames[last]}, nil
}
