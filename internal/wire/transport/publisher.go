package transport

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"

	"brine/internal/wire/netconn"
	"brine/internal/wire/pack"
	"brine/internal/wire/zmtp"
)

const (
	// Anyone may subscribe, so what a subscriber can make the master hold is small.
	maxSubscriberMessage = 16 << 10
	maxTopicLength       = 255
	maxTopics            = 64
)

// PublisherOptions describe a master's publish port.
type PublisherOptions struct {
	// Filtering is zmq_filtering.
	Filtering bool
	// Identify checks a TCP subscriber's packed registration and returns its id.
	// A subscriber that fails stays connected, and gets broadcasts only.
	Identify func(registration []byte) (id string, ok bool)
}

// Subscriber describes a connection to the publish port.
type Subscriber struct {
	// ID is proven on TCP. On ZeroMQ it is only a claim, which Salt's minions do not make.
	ID   string
	Addr net.Addr
}

type subscriber struct {
	conn   *conn
	id     string
	topics []string // prefixes; ZeroMQ only
	// wantsAll is set while one of the topics is empty, as nearly every minion's is.
	wantsAll bool
	// place is its index in the publisher's list.
	place int
}

// Publisher is a master's publish port. It has Addr and Close. Publishing never
// blocks, and all subscribers see publishes in the same order.
type Publisher struct {
	*netconn.Server
	kind    Kind
	options PublisherOptions

	mu sync.Mutex // also guards each subscriber's fields
	// subscribers are mostly in the order of their coming, and so of their memory, which a broadcast to a large fleet is bound by.
	subscribers []*subscriber
}

// ServePublishes binds the port.
func ServePublishes(binding Binding, options PublisherOptions) (*Publisher, error) {
	p := &Publisher{kind: binding.Kind, options: options}
	var err error
	if p.Server, err = binding.serve(zmtp.Options{Role: zmtp.Pub, MaxMessage: maxSubscriberMessage}, p.serve); err != nil {
		return nil, err
	}
	return p, nil
}

// Broadcast sends a packed envelope to every subscriber, and returns their number.
func (p *Publisher) Broadcast(envelope []byte) int {
	if !p.kind.IsZeroMQ() {
		return p.sendPacked(envelope, func(*subscriber) bool { return true })
	}
	m, first := message{body: envelope}, envelope
	if p.options.Filtering {
		first = []byte(broadcastTopic)
		m.route = [][]byte{first}
	}
	wire := m.encode(ZeroMQ)
	return p.each(func(s *subscriber) bool { return s.wants(first) && s.send(wire) })
}

// PublishTo sends a packed envelope to the minions with these ids, and returns how
// many connections it went to. WebSockets, and ZeroMQ without filtering, can only broadcast it.
func (p *Publisher) PublishTo(ids []string, envelope []byte) int {
	switch {
	case p.kind == TCP:
		chosen := make(map[string]bool, len(ids))
		for _, id := range ids {
			chosen[id] = true
		}
		return p.sendPacked(envelope, func(s *subscriber) bool { return s.id != "" && chosen[s.id] })
	case p.options.Filtering && p.kind.IsZeroMQ():
		return p.sendFiltered(ids, envelope)
	}
	return p.Broadcast(envelope)
}

func (p *Publisher) sendPacked(envelope []byte, chosen func(*subscriber) bool) int {
	body, _ := pack.Encode(string(envelope)) // A string always packs.
	wire := message{body: body}.encode(p.kind)
	return p.each(func(s *subscriber) bool { return chosen(s) && s.send(wire) })
}

func (p *Publisher) sendFiltered(ids []string, envelope []byte) int {
	// Each topic's frame is queued apart from the envelope's, so that all share the latter.
	tail := zmtp.Encode(envelope)
	heads := make(map[string][]byte, len(ids))
	for _, id := range ids {
		topic := topicOf(id)
		heads[topic] = zmtp.EncodeLeading([]byte(topic))
	}
	topicLength := len(topicOf(""))
	return p.each(func(s *subscriber) (sent bool) {
		if slices.ContainsFunc(s.topics, func(t string) bool { return len(t) < topicLength && t != broadcastTopic }) {
			for topic, head := range heads {
				sent = (s.wants([]byte(topic)) && s.send(head, tail)) || sent
			}
			return sent
		}
		for _, topic := range s.topics {
			sent = (heads[topic] != nil && s.send(heads[topic], tail)) || sent
		}
		return sent
	})
}

func (p *Publisher) each(send func(*subscriber) bool) (count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.subscribers {
		if send(s) {
			count++
		}
	}
	return count
}

// Subscribers lists the connections that a broadcast would reach, in no order.
func (p *Publisher) Subscribers() []Subscriber {
	var list []Subscriber
	p.each(func(s *subscriber) bool {
		if !p.kind.IsZeroMQ() || len(s.topics) > 0 {
			list = append(list, Subscriber{ID: s.id, Addr: s.conn.socket.RemoteAddr()})
		}
		return true
	})
	return list
}

func (p *Publisher) serve(_ context.Context, peer *conn) error {
	s := &subscriber{conn: peer}
	if p.kind.IsZeroMQ() {
		s.id = peer.zeromq.PeerIdentity()
	}
	p.mu.Lock()
	s.place, p.subscribers = len(p.subscribers), append(p.subscribers, s)
	p.mu.Unlock()
	var err error
	for err == nil {
		err = p.listenTo(s)
	}
	p.remove(s)
	return fmt.Errorf("subscriber %.80q: %w", s.id, peer.close(err))
}

func (p *Publisher) remove(s *subscriber) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.subscribers) - 1
	p.subscribers[s.place], p.subscribers[last].place = p.subscribers[last], s.place
	p.subscribers = slices.Delete(p.subscribers, last, last+1)
}

func (p *Publisher) listenTo(s *subscriber) error {
	m, err := s.conn.receive()
	if err != nil {
		return err
	}
	if p.kind.IsZeroMQ() {
		p.mu.Lock()
		defer p.mu.Unlock()
		return s.changeTopics(m.body)
	}
	if p.options.Identify != nil {
		if id, ok := p.options.Identify(m.body); ok {
			p.mu.Lock()
			s.id = id
			p.mu.Unlock()
		}
	}
	return nil
}

func (s *subscriber) send(parts ...[]byte) bool { return s.conn.outbox.Send(parts...) == nil }

func (s *subscriber) wants(firstFrame []byte) bool {
	return s.wantsAll || slices.ContainsFunc(s.topics, func(prefix string) bool {
		return len(firstFrame) >= len(prefix) && string(firstFrame[:len(prefix)]) == prefix
	})
}

func (s *subscriber) changeTopics(request []byte) error {
	if len(request) == 0 || request[0] > zmtp.Subscribe {
		return nil // libzmq ignores these too.
	}
	topic := string(request[1:])
	s.topics = slices.DeleteFunc(s.topics, func(known string) bool { return known == topic })
	if topic == "" {
		s.wantsAll = request[0] == zmtp.Subscribe
	}
	if request[0] == zmtp.Cancel {
		return nil
	}
	if len(s.topics) == maxTopics || len(topic) > maxTopicLength {
		return fmt.Errorf("over %d topics, or one over %d bytes", maxTopics, maxTopicLength)
	}
	s.topics = append(s.topics, topic)
	return nil
}
