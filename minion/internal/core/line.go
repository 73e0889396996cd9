package core

import (
	"context"
	"errors"

	"brine/internal/py/value"
	"brine/internal/wire/channel"
	"brine/minion/internal/job"
)

// AnyMaster lets Minion.Line choose.
const AnyMaster = -1

// ErrNotConnected means that the minion is not with the master asked for, so nothing was sent.
var ErrNotConnected = errors.New("the minion is not connected to the master")

// Line makes requests in a minion's name, outside any job. Each is sent once,
// and waits as long as its context lets it.
type Line struct {
	link *link
	peer *peer
}

// Line returns the way to a master, given by its index, that the minion has come up on.
func (m *Minion) Line(master int) (Line, error) {
	var found Line
	for _, l := range m.links {
		p := l.current.Load()
		usable := l.hasBeenUp.Load() && (master == AnyMaster || master == p.index)
		if usable && (found.peer == nil || (!found.peer.subscribed.Load() && p.subscribed.Load())) {
			found = Line{l, p}
		}
	}
	if found.peer == nil {
		return found, ErrNotConnected
	}
	return found, nil
}

// Master is the index of the line's master.
func (l Line) Master() int { return l.peer.index }

// Conn returns a new connection, which the caller must close.
func (l Line) Conn() *channel.Conn { return l.peer.session.Conn() }

// Send makes a sealed request on a connection from Conn.
func (l Line) Send(ctx context.Context, conn *channel.Conn, cmd string, fields *value.Map) (any, error) {
	if err := l.link.minion.pause.wait(ctx); err != nil {
		return nil, errors.Join(ErrNotConnected, err)
	}
	return l.peer.send(ctx, conn, cmd, fields, channel.Patience{})
}

// FetchPillar has the minion's pillar compiled, on a connection of its own.
func (l Line) FetchPillar(ctx context.Context) (*value.Map, error) {
	return l.link.fetchPillar(ctx, l.peer, job.PillarRequest{}, channel.Patience{})
}
