package core

import (
	"context"
	"errors"
	"sync"
	"time"

	"brine/internal/py/value"
	"brine/internal/wait"
	"brine/internal/wire/channel"
	"brine/internal/wire/transport"
	"brine/minion/internal/job"
)

// A backlog that reaches either bound stops the reading, as a full socket would.
const (
	maxBacklog      = 1000
	maxBacklogBytes = 256 << 20
)

// subscriber takes publishes from the master that a link is with, through any number of subscriptions.
//
// Its reader must keep reading, to answer the master's heartbeats. So whatever
// has to wait for the master (the first pillar, a new sign-in) is done by a
// second goroutine, while publishes gather in the backlog.
type subscriber struct {
	link *link
	peer *peer

	mu           sync.Mutex
	backlog      [][]byte
	backlogBytes int
	// drained is closed when the second goroutine ends, and nil while there is none.
	drained chan struct{}
	// owesGreeting is set from a subscription until the master has been greeted.
	owesGreeting bool
	hasPillar    bool
	up           bool
}

// listen holds one subscription until it ends.
func (s *subscriber) listen(ctx context.Context, again bool) (wasUp bool, err error) {
	m, p := s.link.minion, s.peer
	subscription, err := s.subscribe(ctx, again)
	if err != nil {
		return false, err
	}
	defer subscription.Close()
	defer context.AfterFunc(ctx, subscription.Close)()

	s.mu.Lock()
	p.subscribed.Store(true)
	if !s.hasPillar || s.owesGreeting || p.mustSignInToResubscribe() {
		s.owesGreeting = true
		s.startDraining(ctx)
	} else {
		s.cameUp()
	}
	s.mu.Unlock()

	err = s.read(ctx, subscription)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else {
		m.config.Logger.Warn("Lost the subscription", "master", p, "error", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p.subscribed.Store(false)
	if wasUp, s.up = s.up, false; wasUp {
		p.observe(Down, err)
	}
	return wasUp, err
}

func (s *subscriber) subscribe(ctx context.Context, again bool) (subscription *transport.Subscription, err error) {
	m, p := s.link.minion, s.peer
	if err := m.pause.wait(ctx); err != nil {
		return nil, err
	}
	if again && p.mustSignInToResubscribe() {
		if err := p.trySignIn(ctx); err != nil {
			return nil, err
		}
	}
	limited, cancel := context.WithTimeout(ctx, m.settings.requestTimeout)
	defer cancel()
	if aside(func() { subscription, err = p.session.Subscribe(limited) }); err != nil {
		return nil, p.delayed(ctx, "subscribe", err)
	}
	return subscription, nil
}

// cameUp needs s.mu.
func (s *subscriber) cameUp() {
	if s.up || !s.peer.subscribed.Load() {
		return
	}
	s.up = true
	s.link.hasBeenUp.Store(true)
	s.link.minion.config.Logger.Info("Minion is ready to receive requests", "master", s.peer)
	s.peer.observe(Up, nil)
	s.link.outbox.wake()
}

func (s *subscriber) read(ctx context.Context, subscription *transport.Subscription) error {
	for {
		subscription.PassOver(s.isForOthers)
		message, err := subscription.Receive()
		if stopped := s.link.minion.pause.wait(ctx); err != nil || stopped != nil {
			return errors.Join(err, stopped)
		}
		if s.idle() {
			if publish := s.peer.session.OpenAtOnce(message); publish != nil {
				aside(func() { s.link.receive(s.peer, publish) })
				continue
			}
		}
		if drained, full := s.postpone(ctx, message); full {
			select {
			case <-drained:
			case <-ctx.Done():
			}
		}
	}
}

// idle reports whether no publish is waiting for the second goroutine.
func (s *subscriber) idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.drained == nil
}

// isForOthers does all that read would with a sound publish whose target is not this minion.
func (s *subscriber) isForOthers(message []byte) bool {
	return !s.link.minion.pause.held() && s.idle() && s.peer.session.PassOver(message, s.link.isTargetOf)
}

func (s *subscriber) postpone(ctx context.Context, message []byte) (drained <-chan struct{}, full bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.backlog, s.backlogBytes = append(s.backlog, message), s.backlogBytes+len(message)
	s.startDraining(ctx)
	return s.drained, len(s.backlog) >= maxBacklog || s.backlogBytes >= maxBacklogBytes
}

// startDraining needs s.mu.
func (s *subscriber) startDraining(ctx context.Context) {
	if s.drained == nil {
		s.drained = make(chan struct{})
		s.link.minion.spawn(func() {
			for s.drainOne(ctx) {
			}
		})
	}
}

func (s *subscriber) drainOne(ctx context.Context) (more bool) {
	s.mu.Lock()
	switch {
	case s.owesGreeting && ctx.Err() == nil:
		s.mu.Unlock()
		s.greet(ctx)
	case len(s.backlog) > 0:
		message := s.backlog[0]
		s.backlog[0], s.backlog, s.backlogBytes = nil, s.backlog[1:], s.backlogBytes-len(message)
		s.mu.Unlock()
		s.open(ctx, message)
	default:
		close(s.drained)
		s.backlog, s.drained = nil, nil
		s.mu.Unlock()
		return false
	}
	return true
}

// open holds on to a publish for as long as the sign-in that it needs keeps failing.
func (s *subscriber) open(ctx context.Context, message []byte) {
	m, p := s.link.minion, s.peer
	pause := &backoff{next: m.settings.acceptanceWait, limit: m.settings.acceptanceWaitMax}
	if m.config.Resilient {
		pause = p.reconnection()
	}
	for {
		publish, err := p.session.Open(ctx, message)
		if _, again := errors.AsType[*channel.SignInError](err); again {
			_ = p.delayed(ctx, "read a publish", err)
			if wait.For(ctx, pause.step()) == nil {
				continue
			}
		}
		if errors.Is(err, channel.ErrReplayed) {
			m.config.Logger.Warn("Dropped a publish", "master", p, "reason", err)
		}
		if err == nil && m.pause.wait(s.link.life) == nil {
			s.link.receive(p, publish)
		}
		return
	}
}

// greet does what a minion does between subscribing and taking jobs.
func (s *subscriber) greet(ctx context.Context) {
	l, p := s.link, s.peer
	first := !l.greeted.Load()
	if !s.hasPillar && (!first || !l.minion.config.SkipFirstPillar) {
		for pause := p.reconnection(); ; {
			pillar, err := l.fetchPillar(ctx, p, job.PillarRequest{}, p.requestPatience())
			if err == nil {
				l.pillar.Store(pillar)
				break
			}
			if _ = p.delayed(ctx, "fetch the pillar", err); wait.For(ctx, pause.step()) != nil {
				return
			}
		}
	}
	twice := s.hasPillar && p.release().GreetsTwice && !l.minion.config.Resilient
	if twice {
		s.announce(ctx, false)
	}
	s.announce(ctx, !s.hasPillar || twice || p.release().StartsOver)
	if ctx.Err() != nil {
		return
	}
	s.mu.Lock()
	s.hasPillar, s.owesGreeting = true, false
	s.cameUp()
	s.mu.Unlock()
	l.reschedule()
	if !l.greeted.Swap(true) {
		l.startUp()
	}
}

// announce sends the start events. Like Salt, it carries on if they are not heard.
func (s *subscriber) announce(ctx context.Context, arriving bool) {
	m, p := s.link.minion, s.peer
	id := m.config.Identity.ID
	fire := func(tag string) error {
		event := eventFields(tag, "Minion "+id+" started at "+time.Now().Format(time.ANSIC))
		if names := m.settings.startEventGrains; len(names) > 0 {
			event.Set("grains", m.pickGrains(names))
		}
		return p.tell(ctx, "_minion_event", event, p.requestPatience())
	}
	var err error
	if arriving && m.settings.legacyStartEvent {
		err = fire("minion_start")
	}
	if arriving {
		err = errors.Join(err, p.registerResources(ctx))
	}
	if err = errors.Join(err, fire("salt/minion/"+id+"/start")); err != nil && ctx.Err() == nil {
		m.config.Logger.Warn("The start event may not have reached the master", "master", p, "error", err)
	}
}

func (p *peer) registerResources(ctx context.Context) error {
	if !p.release().RegistersResources {
		return nil
	}
	return p.tell(ctx, "_register_resources", value.NewMap("resources", value.NewMap(), "resource_grains", value.NewMap()), p.returnPatience())
}

func eventFields(tag string, data any) *value.Map {
	if !value.Truthy(data) {
		data = value.NewMap()
	}
	return value.NewMap("pretag", nil, "data", data, "tag", tag)
}
