package fault

import (
	"context"

	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

// A subject is a daemon or a simulated minion. Faults take turns with it, so that the healing of one does
// not undo another, and none acts on what is down already. Its fields belong to whoever has the turn.
type subject struct {
	turn chan struct{}
	// restarts tells a fault that the processes which it paused are no more.
	restarts int
	// lost is set once it is down for good.
	lost bool
}

// inTurn runs act in its turn with the subject of that name. It does nothing
// if the subject is lost, or if another fault keeps it until ctx ends.
func (e *Env) inTurn(ctx context.Context, name string, act func(*subject) error) error {
	stored, _ := e.subjects.LoadOrStore(name, &subject{turn: make(chan struct{}, 1)})
	held := stored.(*subject)
	select {
	case held.turn <- struct{}{}: // A free turn is taken even if the window was too short to see.
	default:
		select {
		case held.turn <- struct{}{}:
		case <-ctx.Done():
			return nil
		}
	}
	defer func() { <-held.turn }()
	if held.lost {
		return nil
	}
	return act(held)
}

// turnWith lets a deployment take turns with a daemon, for as long as ctx lasts.
func (e *Env) turnWith(ctx context.Context, d *daemon.Daemon) deploy.Turn {
	return func(act func() error) (ran bool, err error) {
		err = e.inTurn(ctx, d.Name, func(*subject) error {
			ran = true
			return act()
		})
		return ran, err
	}
}
