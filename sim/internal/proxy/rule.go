package proxy

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"
)

// Action is what to do with one message. The zero Action passes it on.
type Action struct {
	// Delay holds it back. Jobs keep their order; requests and replies may overtake each other.
	Delay time.Duration
	Drop  bool
	// Cut is the share of its bytes to take off its end. The framing stays sound,
	// so that only this message is spoiled.
	Cut float64
	// Duplicate sends it twice. Of the two replies to a request, only the later
	// is passed on, as if the peer had given up on the first and asked again.
	Duplicate bool
	// Reset ends the connection in place of delivering it.
	Reset bool
}

// Rule decides the fate of messages. Its functions are called concurrently.
type Rule struct {
	Decide func(*Message) Action
	// Held is told, as its delay ends, for how long the rule held a message.
	Held func(m *Message, took time.Duration)
	// Stranded is told of a message whose receiver went away while the rule held
	// it, or held one that it had to follow.
	Stranded func(*Message)
}

type installed struct {
	Rule
	ended      chan struct{}
	overflowed atomic.Bool
}

// ErrOverflow means that the proxy had to stop reading, which may have made the master drop peers or jobs.
var ErrOverflow = errors.New("more was held back than the proxy has room for")

// Apply puts a rule in force until heal, which lets go of all that it holds, in order.
// Where several rules act on one message, their delays add up.
func (p *Proxy) Apply(rule Rule) (heal func() error) {
	r := &installed{Rule: rule, ended: make(chan struct{})}
	p.change(func(t *faults) { t.rules = append(t.rules, r) })
	return func() error {
		p.change(func(t *faults) {
			t.rules = slices.DeleteFunc(t.rules, func(other *installed) bool { return other == r })
		})
		close(r.ended)
		if r.overflowed.Load() {
			return fmt.Errorf("%w, %d bytes", ErrOverflow, p.options.MaxHeld)
		}
		return nil
	}
}

// Stall stops bytes from moving. The proxy stops reading, so they wait in the
// sockets and then in the sender, as they would behind a dead router.
type Stall struct {
	// JobsOnly stalls just what the publish port sends. Otherwise everything
	// stops: heartbeats, new connections, and the news that one end has closed.
	JobsOnly bool
	// Caught, unless nil, is told once of each connection that is stalled.
	Caught func(Connection)
	// Unread, unless nil, is told of the first message that waits on each.
	Unread func(*Message)
}

type stall struct {
	Stall
	ended chan struct{}
}

func (s *stall) catch(c *connection) {
	if s.Caught != nil && (c.subscription || !s.JobsOnly) {
		s.Caught(Connection{c})
	}
}

// Stall puts a stall in force until heal, after which all that waited is delivered.
func (p *Proxy) Stall(options Stall) (heal func()) {
	s := &stall{options, make(chan struct{})}
	for _, c := range p.change(func(t *faults) { t.stalls = append(t.stalls, s) }) {
		s.catch(c)
	}
	return func() {
		p.change(func(t *faults) {
			t.stalls = slices.DeleteFunc(t.stalls, func(other *stall) bool { return other == s })
		})
		close(s.ended)
	}
}
