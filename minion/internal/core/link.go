package core

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"brine/internal/py/value"
	"brine/internal/wait"
	"brine/internal/wire/channel"
	"brine/internal/wire/transport"
)

// link is the minion's tie to one master at a time.
type link struct {
	minion *Minion
	// peers are the masters that it may use, the preferred one first.
	peers     []*peer
	current   atomic.Pointer[peer]
	pillar    atomic.Pointer[value.Map]
	outbox    outbox
	scheduler scheduler
	// life ends with the minion. Jobs run under it, so they outlast a change of master.
	life context.Context
	// hasBeenUp is set before anyone is told that it is up, and greeted once its schedule has begun too.
	hasBeenUp, greeted atomic.Bool
}

func newLink(m *Minion, peers []*peer) *link {
	l := &link{minion: m, peers: peers}
	l.current.Store(peers[0])
	l.pillar.Store(value.NewMap())
	l.outbox.turn, l.outbox.cameUp = make(chan struct{}, 1), make(chan struct{}, 1)
	return l
}

func (l *link) run(ctx context.Context) error {
	m := l.minion
	l.life = ctx
	next, insist := 0, false
	for pause := m.upTo(m.settings.startupDelay); wait.For(ctx, pause) == nil; pause = shortestWait {
		at, err := l.signIn(ctx, next, insist)
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			m.config.Logger.Error("Giving up on the master; set rejected_retry to keep trying", "error", err)
			return err
		}
		err = l.serve(ctx, l.peers[at])
		if ctx.Err() == nil {
			m.config.Logger.Warn("Leaving the master", "master", l.peers[at], "reason", err)
		}
		next, insist = (at+1)%len(l.peers), false
		if errors.Is(err, errFailback) {
			next, insist = 0, m.config.Quirks.FailbackToDeadMaster
		}
	}
	return nil //nolint:nilerr // Being stopped is no failure.
}

// signIn goes round the masters from first, or stays with that one if it must
// insist, until one lets the minion in. It fails when all have rejected the key.
func (l *link) signIn(ctx context.Context, first int, insist bool) (int, error) {
	m := l.minion
	count := len(l.peers)
	if insist {
		count = 1
	}
	acceptance := backoff{next: m.settings.acceptanceWait, limit: m.settings.acceptanceWaitMax}
	reconnection := l.peers[first].reconnection()
	for {
		var err error
		rejected, silent := 0, 0
		for i := range count {
			at := (first + i) % len(l.peers)
			if err = l.peers[at].trySignIn(ctx); err == nil || ctx.Err() != nil {
				return at, err
			}
			if errors.Is(err, channel.ErrRejected) {
				rejected++
			} else if errors.Is(err, channel.ErrNoAnswer) || channel.Garbled(err) {
				silent++
			}
		}
		if rejected == count && !m.settings.rejectedRetry {
			return 0, err
		}
		pause := &acceptance
		if silent == count && m.config.Resilient {
			pause = reconnection
		}
		if err := wait.For(ctx, pause.step()); err != nil {
			return 0, err
		}
	}
}

func (p *peer) trySignIn(ctx context.Context) error {
	err := p.minion.pause.wait(ctx)
	if err == nil {
		aside(func() { err = p.session.SignIn(ctx) })
	}
	if err != nil {
		return p.delayed(ctx, "sign in", err)
	}
	p.minion.settle(p.release())
	return nil
}

// aside runs work on a goroutine of its own, and waits for it. RSA and dialling take a deep stack, which a link would keep for good.
func aside(work func()) {
	var done sync.WaitGroup
	done.Go(work)
	done.Wait()
}

// delayed reports a step toward coming up that failed.
func (p *peer) delayed(ctx context.Context, step string, cause error) error {
	err := fmt.Errorf("cannot %s at %s: %w", step, p, cause)
	if ctx.Err() == nil {
		p.minion.config.Logger.Warn("Not connected", "error", err)
		p.observe(Delayed, err)
	}
	return err
}

// serve stays with a master that has let the minion in, through any number of
// lost subscriptions, until there is a reason to leave it.
func (l *link) serve(ctx context.Context, p *peer) error {
	m := l.minion
	ctx, leave := context.WithCancelCause(ctx)
	main := p.session.Conn()
	p.main.Store(main)
	l.current.Store(p)
	defer func() {
		leave(nil)
		p.main.Store(nil)
		main.Close()
	}()
	if m.settings.failover {
		l.supervise(ctx, p, leave)
	}
	s := &subscriber{link: l, peer: p}
	for again, pause := false, p.reconnection(); ; again = true {
		wasUp, err := s.listen(ctx, again)
		if wasUp {
			pause = p.reconnection()
		}
		if ctx.Err() == nil && m.settings.failover && m.config.Resilient {
			if !wasUp {
				_ = wait.For(ctx, pause.step())
			}
			return err
		}
		if wait.For(ctx, pause.step()) != nil {
			return context.Cause(ctx)
		}
	}
}

// mustSignInToResubscribe is also true on TCP, where a subscriber names itself under the shared key.
func (p *peer) mustSignInToResubscribe() bool {
	return p.release().StartsOver || p.minion.settings.Line.Transport == transport.TCP
}
