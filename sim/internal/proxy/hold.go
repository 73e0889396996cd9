package proxy

import (
	"sync"
	"time"
)

// parcelCost is charged for each held message besides its bytes, so that the bound also limits their number.
const parcelCost = 1 << 10

// parcel is a message as it will go on the wire.
type parcel struct {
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

func (p *parcel) cost() int64 { return int64(len(p.raw)) + parcelCost }

// line is a queue of parcels. It has a goroutine only while it is not empty.
type line struct {
	mu      sync.Mutex
	parcels []*parcel
}

// send writes a parcel at once, or hands it to a goroutine if it has to wait.
func (p *pipe) send(out *parcel) {
	queue := &p.line
	if p.direction != Job && len(out.delays) > 0 {
		queue = &line{}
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

// join queues a parcel that is delayed, or that others are ahead of.
func (l *line) join(out *parcel) (queued, first bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case len(out.delays) > 0:
		out.blame = out.delays[0].rule
	case len(l.parcels) > 0:
		out.blame = l.parcels[len(l.parcels)-1].blame
	default:
		return false, false
	}
	out.arrived, l.parcels = time.Now(), append(l.parcels, out)
	return true, len(l.parcels) == 1
}

func (l *line) head() *parcel {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.parcels[0]
}

// advance forgets the head, and reports whether there are more.
func (l *line) advance() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.parcels[0] = nil
	if l.parcels = l.parcels[1:]; len(l.parcels) == 0 {
		l.parcels = nil
	}
	return l.parcels != nil
}

func (p *pipe) drain(queue *line) {
	for more := true; more; more = queue.advance() {
		out := queue.head()
		p.serveDelays(out)
		if (p.ctx.Err() != nil || !p.write(out.raw, out.message)) && out.blame.Stranded != nil {
			out.blame.Stranded(out.message)
		}
		p.conn.proxy.held.Add(-out.cost())
	}
}

// serveDelays waits out each delay in turn, counting from the parcel's arrival.
func (p *pipe) serveDelays(out *parcel) {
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
