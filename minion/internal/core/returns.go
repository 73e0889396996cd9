package core

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"brine/internal/channel"
	"brine/internal/pack"
	"brine/internal/value"
)

const (
	// maxUnsent bounds the returns that one link holds for an absent master.
	maxUnsent = 10_000
	// failuresBeforeDetour is when a return may go to another hot master than the job's.
	failuresBeforeDetour = 3
)

var errOutboxFull = errors.New("too many returns are waiting for a master")

// outbox lets a link's returns out one at a time, in the order of their
// arrival. Each waits on its job's goroutine.
type outbox struct {
	turn    chan struct{}
	cameUp  chan struct{}
	waiting atomic.Int32
	// failures and pause belong to whoever has the turn.
	failures int
	pause    *backoff
}

func (o *outbox) wake() {
	select {
	case o.cameUp <- struct{}{}:
	default:
	}
}

// report sends the task's return.
func (t *task) report(ended outcome) {
	l := t.link
	if t.returnJID == "" {
		return
	}
	if t.load.Bool("ret") {
		l.minion.config.Logger.Warn("Returners are not supported: only the master gets the return", "jid", t.jid, "returner", t.load.Get("ret"))
	}
	began, store := time.Now(), l.minion.config.Store
	err := l.deliver(l.life, t.returnFields(ended), store)
	if errors.Is(err, channel.ErrTooLarge) {
		err = l.deliver(l.life, t.returnFields(failure("The job ran, but its return cannot be sent: "+err.Error())), store)
	}
	if err != nil && l.life.Err() == nil {
		l.minion.config.Logger.Error("The minion failed to return the job information", "jid", t.jid, "error", err)
	}
	t.observe(Event{Stage: Acknowledged, Took: time.Since(began), Err: err})
}

func (t *task) returnFields(ended outcome) *value.Map {
	const mostFields = 11
	fields := value.NewMapSized(mostFields).Set("success", ended.Success).Set("return", ended.Return).Set("retcode", ended.Retcode)
	if ended.retcodes != nil {
		fields.Set("success", ended.successes).Set("retcode", ended.retcodes)
	}
	fields.Set("jid", t.returnJID).Set("fun", t.load.Get("fun")).Set("fun_args", t.load.Get("arg"))
	if user, ok := t.load.Lookup("user"); ok && t.link.current.Load().release().ReturnsUser {
		fields.Set("user", user)
	}
	for _, key := range []string{"master_id", "schedule"} {
		if v, ok := t.load.Lookup(key); ok {
			fields.Set(key, v)
		}
	}
	if metadata := t.load.Map("metadata"); metadata != nil {
		fields.Set("metadata", metadata)
	}
	if ended.Out != "" {
		fields.Set("out", ended.Out)
	}
	return fields
}

// deliver gets a return to a master: within Salt's tries, or if the minion is resilient, whenever one takes it.
// If the minion stops first, the return goes to the store, which may be nil.
func (l *link) deliver(ctx context.Context, fields *value.Map, store *Store) error {
	o := &l.outbox
	defer o.waiting.Add(-1)
	if o.waiting.Add(1) > maxUnsent {
		return errOutboxFull
	}
	if p := l.current.Load(); !l.minion.config.Resilient && !p.release().KeepsConnection {
		return p.tell(ctx, "_return", fields, p.returnPatience())
	}
	for {
		select {
		case o.turn <- struct{}{}:
		case <-ctx.Done():
			return errors.Join(ctx.Err(), store.keepUnsent(fields))
		}
		again, err := l.offer(ctx, fields)
		<-o.turn
		if !again {
			return err
		}
	}
}

// offer needs the turn. After a failure it keeps the turn for a while, so that
// an absent master is tried at the same slow pace however many returns wait.
func (l *link) offer(ctx context.Context, fields *value.Map) (again bool, err error) {
	o, p := &l.outbox, l.current.Load()
	if !l.minion.config.Resilient {
		return false, p.tell(ctx, "_return", fields, p.returnPatience())
	}
	if o.failures >= failuresBeforeDetour {
		p = l.minion.anySubscribed(p)
	}
	if err = p.tell(ctx, "_return", fields, p.requestPatience()); err == nil {
		if p == l.current.Load() {
			o.failures, o.pause = 0, nil
		}
		return false, nil
	}
	// A reply that came damaged still shows that the master had the return.
	if _, unpackable := pack.Encode(fields); unpackable != nil || errors.Is(err, channel.ErrTooLarge) || errors.Is(err, channel.ErrUndecodable) {
		return false, err
	}
	if o.failures++; o.pause == nil {
		o.pause = p.reconnection()
	}
	if ctx.Err() == nil {
		l.minion.config.Logger.Warn("Keeping a return until a master takes it", "jid", fields.Get("jid"), "error", err)
	}
	select {
	case <-time.After(o.pause.step()):
	case <-o.cameUp:
	case <-ctx.Done():
	}
	return true, err
}

// anySubscribed returns preferred, unless it is away and another hot master is there.
func (m *Minion) anySubscribed(preferred *peer) *peer {
	if !preferred.subscribed.Load() {
		for _, l := range m.links {
			if p := l.current.Load(); p.subscribed.Load() {
				return p
			}
		}
	}
	return preferred
}

// deliverUnsent sends what the minion's last life could not.
func (l *link) deliverUnsent() {
	m := l.minion
	returns, err := m.config.Store.takeUnsent()
	if err != nil {
		m.config.Logger.Error("Could not read the returns kept from before the restart", "error", err)
	}
	for _, kept := range returns {
		m.spawn(func() {
			err := l.deliver(l.life, kept.fields, nil)
			if err == nil {
				err = os.Remove(kept.path)
			}
			if err != nil && l.life.Err() == nil {
				m.config.Logger.Error("A kept return stays for the next start", "file", kept.path, "error", err)
			}
		})
	}
}
