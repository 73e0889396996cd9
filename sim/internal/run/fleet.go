package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"brine/internal/wait"
	"brine/internal/wire/netconn"
	"brine/sim/history"
	"brine/sim/internal/swarm"
	"brine/sim/internal/target"
	"brine/sim/internal/wiring"
)

var errFleetStuck = errors.New("no more minions came up")

func (r *Run) newWiring(abort context.CancelCauseFunc) *wiring.Wiring {
	config := wiring.Config{Gateways: map[string]string{}, InMemory: r.Target.InMemory(), Notices: r.Notices, OnRelay: r.env.Running.Follow, OnLoss: abort}
	for _, master := range r.env.Running.Masters {
		if master.MemorySocket != "" {
			config.Gateways[master.Address.Host] = master.MemorySocket
		}
	}
	return wiring.New(config)
}

func (r *Run) swarmConfig(ctx context.Context, dial netconn.Dial) swarm.Config {
	masters := r.env.Running.Masters
	config := swarm.Config{
		Transport: masters[0].Transport, Release: r.Target.MinionRelease(), Quirks: r.MinionQuirks,
		Resilient: r.Target.Info.Kind == target.KindBuiltin && r.Target.MinionSalt == nil,
		OwnMaster: r.Target.Can.Manage, AnswerAll: r.AnswerAll, Run: r.id, Seed: r.Seed, Recorder: r.env.Recorder, Dial: dial,
	}
	planned := 0
	for _, group := range r.scenario.Minions {
		if group.Real() {
			continue
		}
		planned += group.Count
		simulated := swarm.Group{Group: group}
		for i, address := range r.env.Running.MastersOf(group.Name) {
			simulated.Masters = append(simulated.Masters, swarm.Master(address))
			simulated.Proxied = simulated.Proxied || (!group.Syndic && address != masters[i].Address)
		}
		config.Groups = append(config.Groups, simulated)
	}
	if !r.Target.Can.Manage {
		// Every key is made before any minion starts, so the master can be given all at once, or none.
		keys := map[string]string{}
		config.BeforeSignIn = func(id, publicKey string) error {
			if keys[id] = publicKey; len(keys) < planned {
				return nil
			}
			return r.env.Running.Admit(ctx, keys)
		}
	}
	return config
}

// bringUpFleet reports whether every minion came up. A fleet that gets stuck is
// no error of brine's: the run is inconclusive, and the history shows how far it got.
func (r *Run) bringUpFleet(ctx context.Context) (bool, error) {
	if err := r.env.Running.StartMinions(); err != nil {
		return false, err
	}
	starting, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	var realUp atomic.Int64
	r.env.Recorder.Watch(func(record history.Record) {
		if record.Kind == history.Died {
			giveUp(fmt.Errorf("%s ended while the fleet was starting: %s", record.Name, record.Text))
		}
	})
	var guard sync.WaitGroup
	guard.Go(func() { r.guardProgress(starting, giveUp, &realUp) })
	both, joint := errgroup.WithContext(starting)
	both.Go(func() error { return r.startSimulated(joint) })
	both.Go(func() error { return r.awaitRealMinions(joint, &realUp) })
	err := both.Wait()
	cause := context.Cause(starting)
	giveUp(nil)
	guard.Wait()
	switch {
	case err == nil:
		return true, nil
	case errors.Is(cause, errFleetStuck):
		fmt.Fprintf(r.Notices, "No minion has come up for %v, so the run stops: %v\n", r.scenario.Startup, err)
		return false, nil
	case cause != nil:
		return false, cause
	}
	return false, err
}

func (r *Run) guardProgress(ctx context.Context, giveUp context.CancelCauseFunc, realUp *atomic.Int64) {
	progress := func() int64 {
		simulated := r.simulatedProgress()
		return int64(simulated.Keyed+simulated.Ready) + realUp.Load()
	}
	for last := progress(); r.stalls.allow(r.scenario.Startup).until(ctx, func() bool { return progress() > last }); {
		last = progress()
	}
	giveUp(errFleetStuck)
}

// realMinionPing is how often a starting minion is pinged. Each ping that it gets costs it a process.
const realMinionPing = time.Second

const (
	// slowStart is a wait in which enough pings may have piled up to matter.
	slowStart        = 5 * realMinionPing
	maxLeftoverWaits = 10
)

// awaitRealMinions pings until each real minion has answered through all its masters, or with failover through one.
func (r *Run) awaitRealMinions(ctx context.Context, up *atomic.Int64) error {
	roll := newRollCall(len(r.env.Running.Masters))
	for _, group := range r.scenario.Minions {
		if group.Real() {
			roll.add(group.IDs(), group.Config.Text("master_type") != "failover")
		} else if group.Syndic {
			// One answer shows that the syndic is through.
			roll.add([]string{group.ID(0)}, true)
		}
	}
	stop := r.callRoll(ctx, roll, realMinionPing, func(master int, minion string) {
		if r.env.Running.Minion(minion) != nil {
			r.env.Recorder.Record(history.Record{Kind: history.MinionUp, Master: master, Minion: minion})
		}
		up.Add(1)
	})
	began := time.Now()
	for len(roll.absent()) > 0 {
		if err := wait.For(ctx, pollEvery); err != nil {
			stop()
			return fmt.Errorf("minions such as %s have not answered a ping; see the daemons' logs: %w", roll.absent()[0], err)
		}
	}
	stop()
	if time.Since(began) > slowStart {
		r.awaitLeftoverPings(ctx)
	}
	return nil
}

// awaitLeftoverPings keeps the load from queueing behind the pings that piled up while a minion was starting.
func (r *Run) awaitLeftoverPings(ctx context.Context) {
	var answered atomic.Bool
	r.env.Listener.OnPing(func(int, string) { answered.Store(true) })
	defer r.env.Listener.OnPing(nil)
	for range maxLeftoverWaits {
		if wait.For(ctx, 2*realMinionPing) != nil || !answered.Swap(false) {
			return
		}
	}
}
