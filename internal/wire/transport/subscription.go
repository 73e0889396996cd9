package transport

import (
	"context"
	"net"

	"brine/internal/wire/pack"
	"brine/internal/wire/zmtp"
)

// SubscribeOptions describe a subscriber.
type SubscribeOptions struct {
	// ID is the minion's id.
	ID string
	// Filtering is zmq_filtering: ask only for broadcasts and ID's own topic.
	Filtering bool
	// Registration is the packed envelope, {enc: aes, load: seal({id, tok})}, by
	// which a TCP master learns whose connection this is. ZeroMQ ignores it.
	Registration []byte
}

// Subscription is one connection to a master's publish port. It does not reconnect.
type Subscription struct {
	conn  *conn
	topic string
}

// Subscribe connects and subscribes; ctx bounds only that. Where heartbeats
// exist, the master has read the subscription by the time Subscribe returns.
// Elsewhere nothing acknowledges it, and it is on its way.
func Subscribe(ctx context.Context, endpoint Endpoint, options SubscribeOptions) (*Subscription, error) {
	peer, err := endpoint.connect(ctx, zmtp.Sub, options.ID)
	if err != nil {
		return nil, err
	}
	s := &Subscription{conn: peer, topic: topicOf(options.ID)}
	if err := s.announce(ctx, options); err != nil {
		return nil, peer.close(err)
	}
	return s, nil
}

func (s *Subscription) announce(ctx context.Context, options SubscribeOptions) error {
	if !s.conn.kind.IsZeroMQ() {
		return s.Register(options.Registration)
	}
	topics := []string{""}
	if options.Filtering {
		topics = []string{broadcastTopic, s.topic}
	}
	var subscriptions []byte
	for _, topic := range topics {
		subscriptions = append(subscriptions, zmtp.Encode(append([]byte{zmtp.Subscribe}, topic...))...)
	}
	if err := s.conn.outbox.Send(subscriptions); err != nil {
		return err
	}
	return s.conn.zeromq.Confirm(ctx)
}

// Register sends a TCP registration again, as is needed if the first was sealed
// under a key that the master had given up. On other transports it does nothing.
func (s *Subscription) Register(registration []byte) error {
	if s.conn.kind != TCP || registration == nil {
		return nil
	}
	return s.conn.send(message{body: registration})
}

// Receive waits for the next publish and returns its packed envelope. Any error
// is final. One goroutine must keep calling it, for it also answers the master's
// heartbeats; Close interrupts it.
func (s *Subscription) Receive() ([]byte, error) {
	for {
		m, err := s.conn.receive()
		switch {
		case err != nil:
			return nil, err
		case !s.conn.kind.IsZeroMQ():
			return unwrap(m.body), nil
		case s.isAddressed(m.route):
			return m.body, nil
		}
	}
}

func (s *Subscription) isAddressed(route [][]byte) bool {
	return len(route) == 0 || string(route[0]) == broadcastTopic || string(route[0]) == s.topic
}

// PassOver may come before Receive. Where that saves waking the caller, it waits for the next publish that unwanted does
// not pick, and drops the others. Unwanted is then called on another goroutine, and must not block.
func (s *Subscription) PassOver(unwanted func(envelope []byte) bool) {
	if s.conn.kind.IsZeroMQ() {
		s.conn.zeromq.PassOver(func(frames [][]byte) bool {
			last := len(frames) - 1
			return s.isAddressed(frames[:last]) && unwanted(frames[last])
		})
	}
}

// unwrap undoes the second packing that most releases give a publish, but on ZeroMQ.
func unwrap(body []byte) []byte {
	if inner, ok := pack.RawString(body); ok {
		return inner
	}
	return body
}

// Close ends the subscription. It may be called from any goroutine, and again.
func (s *Subscription) Close() { _ = s.conn.close(net.ErrClosed) }
