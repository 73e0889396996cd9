package proxy

import (
	"sync"
	"time"
)

// outgoingCost is charged for each held message besides its bytes, so that the bound also limits their number.
const outgoingCost = 1 << 10

// outgoing is a message as it will go on the wire.
type outgoing struct {
	message *Message
	raw     []byte
	delays  []delay
	arrived time.Time
	// blame is the rule that made it wait.
	blame *installed
}

type delay struct {
	rule   *installed
	length time.Duration
}

func (p *outgoing) cost() int64 { return int64(len(p.raw)) + outgoingCost }

// delayQueue is a queue of outgoing messages. It has a goroutine only while it is not empty.
type delayQueue struct {
	mu      sync.Mutex
	waiting []*outgoing
}

// send writes a message at once, or hands it to a goroutine if it has to wait.
func (p *pipe) send(out *outgoing) {
	queue := &p.delayed
	if p.direction != Job && len(out.delays) > 0 {
		queue = &delayQueue{}
	}
	queued, first := queue.join(out)
	if !queued {
		p.write(out.raw, out.message)
		return
	}
	if first {
		p.holding.Go(func() { p.drain(queue) })
	}
	if proxy := p.conn.proxy; proxy.held.Add(out.cost()) > proxy.options.MaxHeld {
		out.blame.overflowed.Store(true)
		p.holding.Wait()
	}
}

// join queues a message that is delayed, or that others are ahead of.
func (q *delayQueue) join(out *outgoing) (queued, first bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case len(out.delays) > 0:
		out.blame = out.delays[0].rule
	case len(q.waiting) > 0:
		out.blame = q.waiting[len(q.waiting)-1].blame
	default:
		return false, false
	}
	out.arrived, q.waiting = time.Now(), append(q.waiting, out)
	return true, len(q.waiting) == 1
}

func (q *delayQueue) head() *outgoing {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.waiting[0]
}

// advance forgets the head, and reports whether there are more.
func (q *delayQueue) advance() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting[0] = nil
	if q.waiting = q.waiting[1:]; len(q.waiting) == 0 {
		q.waiting = nil
	}
	return q.waiting != nil
}

func (p *pipe) drain(queue *delayQueue) {
	for more := true; more; more = queue.advance() {
		out := queue.head()
		p.serveDelays(out)
		if (p.ctx.Err() != nil || !p.write(out.raw, out.message)) && out.blame.Stranded != nil {
			out.blame.Stranded(out.message)
		}
		p.conn.proxy.held.Add(-out.cost())
	}
}

// serveDelays waits out each delay in turn, counting from the message's arrival.
func (p *pipe) serveDelays(out *outgoing) {
	from := out.arrived
	for _, d := range out.delays {
		until := from.Add(d.length)
		timer := time.NewTimer(time.Until(until))
		select {
		case <-timer.C:
		case <-d.rule.ended:
		case <-p.ctx.Done():
		}
		timer.Stop()
		now := time.Now()
		if d.rule.Held != nil {
			d.rule.Held(out.message, now.Sub(from))
		}
		if from = until; now.Before(until) {
			from = now
		}
	}
}
