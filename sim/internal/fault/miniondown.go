package fault

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/swarm"
)

// minionDown takes minions away, as a reboot or a suspended machine does.
type minionDown struct {
	Minions scenarios.GroupName `yaml:"minions" doc:"The group whose members go down. By default, all."`
	Count   int                 `yaml:"count" min:"1" doc:"How many of them, chosen by the seed. By default, all."`
	downtime
}

func newMinionDown() any { return &minionDown{downtime: newDowntime()} }

func (f *minionDown) Validate(scenario *scenarios.Scenario) error {
	members := 0
	for _, group := range scenario.Groups(f.Minions) {
		members += group.Count
	}
	if f.Count > members {
		return &scenarios.KeyError{Key: "count", Problem: fmt.Sprintf("there are only %d minions to choose from", members)}
	}
	return nil
}

func (f *minionDown) SteersSimulated(scenario *scenarios.Scenario) bool {
	return slices.ContainsFunc(scenario.Groups(f.Minions), func(g scenarios.Group) bool { return !g.Real() })
}

// Prepare accepts every target: the minions are brine's own even where the master is not.
func (*minionDown) Prepare(setup *Setup) error {
	_, err := Shared(setup, newCustody)
	return err
}

func (f *minionDown) Inject(ctx context.Context, env *Env) error {
	ids := env.IDs(f.Minions)
	env.Random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	ids = ids[:cmp.Or(f.Count, len(ids))]

	// A frozen minion keeps its jobs, so their returns are still owed.
	outage := history.Record{Minions: ids}
	if !f.freezes() {
		outage.Outcome = history.Lost
	}
	for outage.Master = range env.Running.Masters {
		env.OutageStarted(outage)
	}
	defer env.OutageEnded()

	var minions errgroup.Group
	for _, id := range ids {
		var minion victim = simulatedVictim{env.Swarm.Member(id)}
		if daemon := env.Running.Minion(id); daemon != nil {
			minion = daemon
		}
		minions.Go(func() error {
			return env.withCustody(ctx, "minion-"+id, func(w *ward) error {
				if err := f.takeDown(env, minion, history.Record{Minion: id}); err != nil {
					return err
				}
				<-ctx.Done()
				return f.bringBack(env, minion, w)
			})
		})
	}
	return minions.Wait()
}

// simulatedVictim stops as it is killed, since a minion takes no leave of its master.
type simulatedVictim struct{ member *swarm.Member }

func (s simulatedVictim) Kill()                         { s.member.Stop() }
func (s simulatedVictim) Stop()                         { s.member.Stop() }
func (s simulatedVictim) Restart(context.Context) error { s.member.Start(); return nil }
func (s simulatedVictim) Freeze() error                 { s.member.Freeze(); return nil }
func (s simulatedVictim) Thaw() error                   { s.member.Thaw(); return nil }
