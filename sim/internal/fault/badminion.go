package fault

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"brine/internal/event"
	"brine/minion"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
)

// badMinion has simulated minions spoil the run's jobs, which the master and its callers must outlive.
type badMinion struct {
	Minions     scenarios.GroupName `yaml:"minions" doc:"The group of simulated minions that misbehaves. By default, every such group."`
	Count       int                 `yaml:"count" min:"1" doc:"How many of them, chosen by the seed. By default, all."`
	How         string              `yaml:"how" enum:"nonsense,die" doc:"Each job returns garbage, or dies after it has begun and returns nothing."`
	Probability scenarios.Percent   `yaml:"probability" doc:"The share of their jobs that is affected."`
	Hits        int                 `yaml:"hits" min:"1" doc:"Stops after this many hits. By default, no limit."`
}

func newBadMinion() any { return &badMinion{How: "nonsense", Probability: 1} }

func (f *badMinion) candidates(scenario *scenarios.Scenario) (ids []string) {
	for _, group := range slices.DeleteFunc(slices.Clone(scenario.Groups(f.Minions)), scenarios.Group.Real) {
		ids = append(ids, group.IDs()...)
	}
	return ids
}

func (f *badMinion) Validate(scenario *scenarios.Scenario) error {
	switch members := len(f.candidates(scenario)); {
	case members == 0:
		return &scenarios.KeyError{Key: "minions", Problem: "this fault needs simulated minions, since a real one cannot be told to misbehave"}
	case f.Count > members:
		return &scenarios.KeyError{Key: "count", Problem: fmt.Sprintf("there are only %d simulated minions to choose from", members)}
	}
	return nil
}

// Needs keeps garbage out of the job cache and the returners of a master that may be in production.
func (f *badMinion) Needs(*scenarios.Scenario) deploy.Needs {
	if f.How == "die" {
		return deploy.Needs{}
	}
	return deploy.Needs{Abilities: []deploy.Ability{deploy.Exclusive}, When: " with how: nonsense"}
}

func (f *badMinion) Inject(ctx context.Context, env *Env) error {
	ids := f.candidates(env.Scenario)
	env.Random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	chance := messageScope{Probability: f.Probability, Hits: f.Hits}.newLottery(env)
	var minions errgroup.Group
	for _, id := range ids[:cmp.Or(f.Count, len(ids))] {
		minions.Go(func() error {
			return env.inTurn(ctx, "jobs of "+id, func(*subject) error {
				env.Fleet.Sabotage(id, func(job event.Subject) minion.Sabotage { return f.decide(env, chance, job) })
				<-ctx.Done()
				env.Fleet.Sabotage(id, nil)
				return nil
			})
		})
	}
	return minions.Wait()
}

func (f *badMinion) decide(env *Env, chance *lottery, job event.Subject) minion.Sabotage {
	hit := event.FaultHit{Subject: job, Effect: history.Damaged, Detail: f.How}
	if !chance.draw() {
		return minion.Behave
	}
	sabotage := minion.Nonsense
	if f.How == "die" {
		sabotage, hit.Effect = minion.Die, history.Lost
	}
	env.Hit(hit)
	return sabotage
}
