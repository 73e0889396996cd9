package core

import (
	"cmp"
	"context"
	"net"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"brine/internal/py/value"
	"brine/internal/wire/channel"
	"brine/minion/internal/release"
)

// shortestWait keeps an option of 0 from making any retry loop spin.
const shortestWait = 100 * time.Millisecond

// garbledRepeats lets a resilient minion outlast some six seconds of damaged messages.
const garbledRepeats = 6

// peer is one master as the minion knows it.
type peer struct {
	minion  *Minion
	index   int
	address channel.Address
	session *channel.Session
	// recon is drawn once, as Salt draws it for its sockets.
	recon time.Duration
	// main carries returns and events while a link is with this master.
	main       atomic.Pointer[channel.Conn]
	subscribed atomic.Bool
}

func newPeer(m *Minion, index int, address channel.Address) *peer {
	p := &peer{minion: m, index: index, address: address, recon: max(shortestWait, m.settings.reconDefault)}
	if !m.settings.Line.Transport.IsZeroMQ() && !m.config.Resilient {
		p.recon = max(shortestWait, m.settings.tcpBackoff)
	} else if m.settings.reconRandomize {
		p.recon += m.upTo(m.settings.reconMax)
	}
	p.session = channel.NewSession(m.config.Identity, address, &m.settings.Line, p)
	return p
}

func (m *Minion) upTo(most time.Duration) time.Duration {
	return time.Duration(m.config.Random.Int64N(int64(most) + 1))
}

func (p *peer) String() string {
	return net.JoinHostPort(p.address.Host, strconv.Itoa(p.address.RetPort))
}

func (p *peer) release() *release.Release { return p.minion.config.Release(p.session.Dialect()) }

func (p *peer) observe(stage Stage, err error) {
	p.minion.observe(Event{Stage: stage, Master: p.index, Err: err})
}

// SignedIn is part of channel.Owner.
func (p *peer) SignedIn(err error) { p.observe(SignedIn, err) }

// Requested makes it a channel.Witness.
func (p *peer) Requested(r channel.Request) {
	p.minion.observe(Event{Stage: Requested, Master: p.index, Command: r.Command, Path: r.Path, Took: r.Wait, Err: r.Err})
}

// Undecodable is part of channel.Owner.
func (p *peer) Undecodable(err error) {
	p.minion.config.Logger.Error("Could not decode a message", "master", p, "error", err)
	p.observe(Undecodable, err)
}

// SignInPatience is part of channel.Owner. With another master to turn to, one try is enough.
func (p *peer) SignInPatience() channel.Patience {
	if p.minion.settings.failover {
		return channel.Patience{Timeout: p.authTimeout()}
	}
	return p.patience(p.authTimeout(), p.minion.settings.authTries)
}

func (p *peer) authTimeout() time.Duration {
	return cmp.Or(p.minion.settings.authTimeout, p.release().AuthTimeout)
}

// patience turns a timeout and a number of tries into what the release does with them.
func (p *peer) patience(timeout time.Duration, tries int) channel.Patience {
	if p.minion.config.Resilient {
		// A copy of a request only adds to the load of a master that is slow.
		return channel.Patience{Timeout: timeout * time.Duration(tries), Repeats: garbledRepeats, Pause: shortestWait}
	}
	if !p.release().Resends {
		timeout, tries = timeout*time.Duration(tries), 1
	}
	return channel.Patience{Timeout: timeout, Tries: tries, Redial: p.recon, Repeats: tries - 1}
}

func (p *peer) requestPatience() channel.Patience {
	return p.patience(p.minion.settings.requestTimeout, p.minion.settings.requestTries)
}

func (p *peer) returnPatience() channel.Patience {
	return p.patience(p.returnTimeout(), p.minion.settings.returnTries)
}

func (p *peer) returnTimeout() time.Duration {
	settings := p.minion.settings
	return settings.returnTimeout + p.minion.upTo(settings.returnTimeoutMax-settings.returnTimeout)
}

// tell sends a return or an event, whose answer says nothing. It may add to fields.
func (p *peer) tell(ctx context.Context, cmd string, fields *value.Map, patience channel.Patience) error {
	if err := p.minion.pause.wait(ctx); err != nil {
		return err
	}
	conn := p.main.Load()
	if conn == nil || !p.release().KeepsConnection {
		conn = p.session.Conn()
		defer conn.Close()
	}
	if slices.Contains(p.release().Stamped, cmd) {
		fields.Set("_stamp", time.Now().UTC().Format("2006-01-02T15:04:05.000000"))
	}
	_, err := p.send(ctx, conn, cmd, fields, patience)
	return err
}

func (p *peer) send(ctx context.Context, conn *channel.Conn, cmd string, fields *value.Map, patience channel.Patience) (any, error) {
	if p.minion.config.Quirks.SignInOnEveryRequest {
		if err := p.session.SignIn(ctx); err != nil {
			return nil, err
		}
	}
	return conn.Send(ctx, cmd, fields, patience)
}

// backoff is a wait that doubles up to a limit.
type backoff struct{ next, limit time.Duration }

func (b *backoff) step() time.Duration {
	wait := max(b.next, shortestWait)
	b.next = max(b.next, min(2*wait, b.limit))
	return wait
}

// reconnection is the wait between attempts on a master that cannot be reached.
func (p *peer) reconnection() *backoff {
	if p.minion.config.Resilient {
		// Starting from a part of recon keeps a fleet spread out.
		return &backoff{next: p.recon / 8, limit: p.recon}
	}
	return &backoff{next: p.recon}
}
