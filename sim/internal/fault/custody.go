package fault

import (
	"context"
	"sync"
)

// custody makes faults take turns with a daemon or simulated minion, so that the
// healing of one does not undo another, and none acts on what is down already.
type custody struct{ wards sync.Map }

func newCustody(*Setup) (*custody, error) { return &custody{}, nil }

// A ward is one daemon or simulated minion. Its fields belong to whoever has the turn.
type ward struct {
	turn chan struct{}
	// restarts tells a fault that the processes which it paused are no more.
	restarts int
	// lost is set once it is down for good.
	lost bool
}

// withCustody runs act in its turn with the ward of that name. It does nothing
// if the ward is lost, or if another fault keeps it until ctx ends.
func (e *Env) withCustody(ctx context.Context, name string, act func(*ward) error) error {
	c, _ := Shared(e.Setup, newCustody) // Prepare has made it.
	held, _ := c.wards.LoadOrStore(name, &ward{turn: make(chan struct{}, 1)})
	w := held.(*ward)
	select {
	case w.turn <- struct{}{}: // A free turn is taken even if the window was too short to see.
	default:
		select {
		case w.turn <- struct{}{}:
		case <-ctx.Done():
			return nil
		}
	}
	defer func() { <-w.turn }()
	if w.lost {
		return nil
	}
	return act(w)
}
