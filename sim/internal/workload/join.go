package workload

import (
	"cmp"
	"context"

	"brine/sim/history"
)

type join struct{}

func newJoin() any { return &join{} }

func (*join) Prepare(setup *Setup) (*Driver, error) {
	if err := cmp.Or(setup.requireManaged(), setup.requireSimulated()); err != nil {
		return nil, err
	}
	if setup.Concurrency > 0 {
		return nil, setup.refusef("would add minions without bound in a closed loop; give it a rate or a burst")
	}
	return &Driver{
		Plan: func(*Submission, string) {},
		Send: func(ctx context.Context, env *Env, s *Submission) Ending {
			ctx, cancel := context.WithTimeout(ctx, cmp.Or(setup.Timeout, requestTimeout))
			defer cancel()
			env.record(s, history.Record{Kind: history.Sent})
			_, err := env.Swarm.Join(ctx, setup.Group.Name)
			return requestEnding(ctx, err)
		},
	}, nil
}
