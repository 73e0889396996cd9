package fault

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
)

// minionDown takes minions away, as a reboot or a suspended machine does.
type minionDown struct {
	victims
	downtime
}

func newMinionDown() any { return &minionDown{downtime: newDowntime()} }

// victims chooses the minions that a fault acts on.
type victims struct {
	Minions scenarios.GroupName `yaml:"minions" doc:"The group whose members are affected. By default, all."`
	Count   int                 `yaml:"count" min:"1" doc:"How many of them, chosen by the seed. By default, all."`
}

func (f victims) choose(env *Env) []string {
	ids := env.Scenario.IDs(f.Minions)
	env.Random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	return ids[:cmp.Or(f.Count, len(ids))]
}

func (f victims) Validate(scenario *scenarios.Scenario) error {
	if members := scenario.Count(f.Minions); f.Count > members {
		return &scenarios.KeyError{Key: "count", Problem: fmt.Sprintf("there are only %d minions to choose from", members)}
	}
	return nil
}

// Needs accepts every target: the minions are brine's own even where the master is not.
func (*minionDown) Needs(*scenarios.Scenario) deploy.Needs { return deploy.Needs{} }

func (f *minionDown) Inject(ctx context.Context, env *Env) error {
	ids := f.choose(env)

	// A frozen minion keeps its jobs, so their returns are still owed.
	outage := event.OutageStarted{Minions: ids}
	if !f.freezes() {
		outage.Effect = history.Lost
	}
	for outage.Master = range env.Deployment.Masters() {
		env.OutageStarted(outage)
	}
	defer env.OutageEnded()

	var minions errgroup.Group
	for _, id := range ids {
		minion := env.Fleet.Member(id)
		minions.Go(func() error {
			return env.inTurn(ctx, "minion-"+id, func(held *subject) error {
				if err := f.takeDown(env, minion, event.Subject{Minion: id}, ""); err != nil {
					return err
				}
				<-ctx.Done()
				return f.bringBack(env, minion, held)
			})
		})
	}
	return minions.Wait()
}
