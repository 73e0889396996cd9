package agents

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	fastjson "github.com/segmentio/encoding/json"

	"brine/internal/event"
	"brine/internal/exit"
	"brine/internal/safetext"
	"brine/internal/wait"
	"brine/internal/wire/multiplex"
	"brine/sim/internal/observe"
)

// remote is the run's view of one share, and of the agent that took it.
type remote struct {
	offer
	fleet     *Fleet
	offeredAt time.Duration
	polling   sync.WaitGroup

	mu     sync.Mutex
	joined bool
	host   string
	tunnel *multiplex.Session
	status status
	clock  clock
	merged int64
	// marks are the polls whose records have yet to arrive.
	marks []mark
}

// mark says that by the time a poll was sent, the agent had made no more than so many records.
type mark struct {
	asked   time.Duration
	records int64
}

func (r *remote) latest() (_ status, joined bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.status, r.joined
}

func (r *remote) lose(reason error) {
	r.mu.Lock()
	host := r.host
	r.mu.Unlock()
	r.fleet.lose(r.name(), fmt.Errorf("on %s, %w", host, reason))
}

func (r *remote) join(h hello) (_ *assignment, err error) {
	f := r.fleet
	h.Host = safetext.Line(h.Host)
	if err := f.vet(h); err != nil {
		f.Abort(err)
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.joined || f.life.Err() != nil {
		return nil, errors.New("the share is no longer on offer")
	}
	if f.assignment.Direct == "" {
		if r.tunnel, err = f.tunnel(r.subject(verbToRun), r.subject(verbToAgent), joinTo(f.masterAddresses(), f.dial), r.lose); err != nil {
			return nil, err
		}
	}
	now := f.Merger.Local.Now()
	r.joined, r.host = true, h.Host
	r.clock.read(r.offeredAt, h.Clock, now)
	f.Merger.advance(r.name(), now)
	r.polling.Go(r.keepPolling)
	return &f.assignment, nil
}

func (f *Fleet) vet(h hello) error {
	switch direct := f.assignment.Direct; {
	case h.Release != release():
		return exit.Badf("the agent on %s is brine %q, and the run is brine %q; they must be the same", h.Host, h.Release, release())
	case direct != "" && h.Master != direct:
		return exit.Badf("the agent on %s may not connect to the run's master; start it with --master %s", h.Host, direct)
	}
	return nil
}

func (r *remote) keepPolling() {
	for r.fleet.life.Err() == nil {
		if err := r.poll(); err != nil {
			r.lose(err)
		}
		// All agents are asked at the same moments, so that the run wakes once for them.
		_ = wait.For(r.fleet.life, pollEvery-r.fleet.Merger.Local.Now()%pollEvery)
	}
}

func (r *remote) poll() error {
	f, local := r.fleet, r.fleet.Merger.Local
	f.mu.Lock()
	question := poll{Admitted: f.admitted}
	f.mu.Unlock()
	asked := local.Now()
	got, err := askPatiently[status](f.life, f.conn, r.subject(verbPoll), question)
	if err != nil {
		return err
	}
	answered := local.Now()
	if got.Failure != "" {
		f.Abort(fmt.Errorf("%s, on %s: %s", r.name(), r.host, got.Failure))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clock.read(asked, got.Clock, answered)
	if late := answered - asked - r.clock.best().trip; late >= observe.LeastStall {
		// An answer that is so much slower than at best is a stall of brine's.
		f.Merger.Stalls.Add(answered-late, answered)
	}
	r.status, r.marks = got, append(r.marks, mark{asked, got.Records})
	if r.passMarks(); len(r.marks) > 0 && asked-r.marks[0].asked > patience {
		return fmt.Errorf("its records are over %v behind", patience)
	}
	return nil
}

// passMarks needs r.mu.
func (r *remote) passMarks() {
	for ; len(r.marks) > 0 && r.marks[0].records <= r.merged; r.marks = r.marks[1:] {
		r.fleet.Merger.advance(r.name(), r.marks[0].asked)
	}
}

func (r *remote) takeBatch(message jetstream.Msg) {
	var b batch
	err := fastjson.Unmarshal(message.Data(), &b)
	if err == nil {
		err = r.merge(b.First, b.Records)
	}
	if err != nil {
		r.lose(fmt.Errorf("its records are damaged: %w", err))
	}
	// A batch that comes again for want of this is passed over.
	_ = message.Ack()
}

func (r *remote) merge(first int64, lines []json.RawMessage) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if first < r.merged {
		return nil
	}
	if first > r.merged || !r.joined {
		return fmt.Errorf("number %d came when %d was due", first, r.merged)
	}
	f, offset := r.fleet, r.clock.best().offset
	for _, line := range lines {
		e, err := event.Unmarshal(line)
		if err != nil {
			return err
		}
		if key, isKey := e.(*event.KeyMade); !isKey {
			f.Merger.takeRemote(r.clock.convert(e.Time(), offset), e)
		} else if f.owners[key.Minion] == r {
			f.mu.Lock()
			f.keys[key.Minion] = key.PublicKey
			f.mu.Unlock()
		}
		r.merged++
	}
	r.passMarks()
	return nil
}

// finish is called once the fleet's life has ended.
func (r *remote) finish() {
	if _, joined := r.latest(); !joined {
		return
	}
	r.polling.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	best := r.clock.best()
	r.fleet.Merger.Local.Record(&event.Aligned{Agent: r.name(), Host: r.host, Offset: best.offset, Margin: best.trip})
	if r.tunnel != nil {
		r.tunnel.Close()
	}
	// An agent that misses this leaves when the polls stop.
	_ = r.fleet.conn.Publish(r.subject(verbDismiss), []byte("{}"))
}
