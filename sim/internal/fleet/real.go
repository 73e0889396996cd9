package fleet

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"brine/internal/event"
	"brine/internal/wait"
	"brine/sim/internal/daemon"
	"brine/sim/internal/fleet/swarm"
)

const (
	// realMinionPing is how often a starting minion is pinged. Each ping that it gets costs it a process.
	realMinionPing = time.Second
	// slowStart is a wait in which enough pings may have piled up to matter.
	slowStart = 5 * realMinionPing
)

// realMinions are daemons of the deployment. Only an answer shows that one is up.
type realMinions struct {
	Config
	up atomic.Int64
}

func (r *realMinions) Progress() swarm.Progress { return swarm.Progress{Ready: int(r.up.Load())} }

func (r *realMinions) daemon(id string) *daemon.Daemon {
	daemons := r.Deployment.Daemons()
	if i := slices.IndexFunc(daemons, func(d *daemon.Daemon) bool { return d.Minion == id }); i >= 0 {
		return daemons[i]
	}
	return nil
}

// Start pings until each has answered through all its masters, or with failover through one.
func (r *realMinions) Start(ctx context.Context) error {
	if err := r.Deployment.StartMinions(); err != nil {
		return err
	}
	roll := r.Listener.RollCall()
	for _, group := range r.Scenario.Minions {
		if group.Real() {
			roll.Add(group.IDs(), group.Config.Text("master_type") != "failover")
		} else if group.Syndic {
			// One answer shows that the syndic is through.
			roll.Add([]string{group.ID(0)}, true)
		}
	}
	stop := roll.Call(ctx, realMinionPing, func(from event.Subject) {
		if r.up.Add(1); r.daemon(from.Minion) != nil {
			r.Merger.Local.Record(&event.MinionUp{Subject: event.Subject{Master: from.Master, Minion: from.Minion}})
		}
	})
	began := time.Now()
	for absent := roll.Absent(); len(absent) > 0; absent = roll.Absent() {
		if err := wait.For(ctx, realMinionPing/20); err != nil {
			stop()
			return fmt.Errorf("minions such as %s have not answered a ping; see the daemons' logs: %w", absent[0], err)
		}
	}
	if stop(); time.Since(began) > slowStart {
		// The load must not queue behind the pings that piled up.
		r.Listener.AwaitLastPing(ctx, 2*realMinionPing)
	}
	return nil
}
