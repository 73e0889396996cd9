package workload

import (
	"cmp"
	"context"

	"brine/sim/internal/deploy"
)

type join struct{}

func newJoin() any { return &join{} }

func (*join) Prepare(setup *Setup) (*Driver, error) {
	if err := setup.requireSimulated(); err != nil {
		return nil, err
	}
	if len(setup.Groups) > 1 {
		return nil, setup.refusef("adds minions to one group; give each group a workload")
	}
	if setup.Concurrency > 0 {
		return nil, setup.refusef("would add minions without bound in a closed loop; give it a rate or a burst")
	}
	return &Driver{
		Needs: deploy.Need(deploy.Exclusive), Joins: true,
		Plan: func(*Submission, string) {},
		Send: func(ctx context.Context, env *Env, s *Submission) Ending {
			ctx, cancel := context.WithTimeout(ctx, cmp.Or(setup.Timing.Timeout, requestTimeout))
			defer cancel()
			env.sent(s, 0)
			_, err := env.Swarm.Join(ctx, setup.Groups[0].Name, env.Newcomer)
			return requestEnding(ctx, err)
		},
	}, nil
}
