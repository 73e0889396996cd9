package core

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"brine/internal/py/value"
	"brine/internal/wire/channel"
	"brine/internal/wire/pack"
)

const (
	// maxUnsent bounds the returns that one link holds for an absent master.
	maxUnsent = 10_000
	// failuresBeforeDetour is when a return may go to another hot master than the job's.
	failuresBeforeDetour = 3
	// keepAfter spares the disk the returns that a master takes in the usual time.
	keepAfter = time.Second
)

var errOutboxFull = errors.New("too many returns are waiting for a master")

// outbox lets a link's returns out one at a time, in the order of their
// arrival. Each waits on its job's goroutine.
type outbox struct {
	turn    chan struct{}
	cameUp  chan struct{}
	waiting atomic.Int32
	// The rest belongs to whoever has the turn.
	failures int
	pause    *backoff
	// stretched is the wait for an answer while the master is slow, and otherwise 0.
	stretched time.Duration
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
		t.tellEnd(ended, nil)
		return
	}
	if t.load.Bool("ret") {
		l.minion.config.Logger.Warn("Returners are not supported: only the master gets the return", "jid", t.jid, "returner", t.load.Get("ret"))
	}
	began := time.Now()
	err := l.deliverOrKeep(t.returnFields(ended))
	if errors.Is(err, channel.ErrTooLarge) {
		err = l.deliverOrKeep(t.returnFields(failure("The job ran, but its return cannot be sent: " + err.Error())))
	}
	if err != nil && l.life.Err() == nil {
		l.minion.config.Logger.Error("The minion failed to return the job information", "jid", t.jid, "error", err)
	}
	t.observe(Event{Stage: Acknowledged, Took: time.Since(began), Err: err})
	t.tellEnd(ended, err)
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

// deliverOrKeep is deliver, with a copy on disk while the return is overdue or once the minion stops.
func (l *link) deliverOrKeep(fields *value.Map) error {
	m := l.minion
	if m.config.Store == nil {
		return l.deliver(l.life, fields)
	}
	unstamped := fields.Copy()
	keep := sync.OnceValue(func() string {
		path, err := m.config.Store.keepUnsent(unstamped)
		if err != nil {
			m.config.Logger.Error("A return will not survive a restart", "jid", unstamped.Get("jid"), "error", err)
		}
		return path
	})
	overdue := time.AfterFunc(keepAfter, func() { keep() })
	err := l.deliver(l.life, fields)
	wasKept := !overdue.Stop()
	if err != nil && l.life.Err() != nil {
		keep()
	} else if wasKept {
		_ = os.Remove(keep()) // At worst the next start sends it again.
	}
	return err
}

// deliver gets a return to a master: within Salt's tries, or if the minion is resilient, whenever one takes it.
func (l *link) deliver(ctx context.Context, fields *value.Map) error {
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
			return ctx.Err()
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
	if err = o.try(ctx, p, fields); err == nil {
		if p == l.current.Load() {
			o.failures, o.pause = 0, nil
		}
		return false, nil
	}
	// A garbled reply may be the master's word that it could not read the return, so that is offered again too.
	if _, unpackable := pack.Encode(fields); unpackable != nil || errors.Is(err, channel.ErrTooLarge) {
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

// try needs the turn. A lost return holds up those behind it, so the wait starts
// short. It grows while the master is slow, since each copy adds to its load.
func (o *outbox) try(ctx context.Context, p *peer, fields *value.Map) error {
	began, usual := time.Now(), p.returnTimeout()
	timeout := max(usual, o.stretched)
	err := p.tell(ctx, "_return", fields, channel.Patience{Timeout: timeout})
	if took := time.Since(began); err != nil && took >= timeout {
		o.stretched = min(2*timeout, p.requestPatience().Timeout)
	} else if err == nil && took < usual {
		o.stretched = 0
	}
	return err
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
			err := l.deliver(l.life, kept.fields)
			if err == nil {
				err = os.Remove(kept.path)
			}
			if err != nil && l.life.Err() == nil {
				m.config.Logger.Error("A kept return stays for the next start", "file", kept.path, "error", err)
			}
		})
	}
}
