package workload

import (
	"cmp"
	"context"
	"sync"

	"brine/internal/wire/channel"
	"brine/scenarios"
	"brine/sim/internal/deploy"
)

type signIn struct {
	Master int `yaml:"master" min:"0" doc:"Which master gets it, from 0."`
}

func newSignIn() any { return &signIn{} }

func (i *signIn) Validate(s *scenarios.Scenario) error { return delivery{Master: i.Master}.Validate(s) }

func (i *signIn) Prepare(setup *Setup) (*Driver, error) {
	// A session remembers the master's dialect, which a first sign-in takes several tries to find.
	var sessions sync.Map
	return &Driver{
		Needs: deploy.Need(deploy.Exclusive), ReachesIntoSwarm: true,
		Plan: func(s *Submission, member string) { s.Minion = member },
		Send: func(ctx context.Context, env *Env, s *Submission) Ending {
			ctx, cancel := context.WithTimeout(ctx, cmp.Or(setup.Timing.Timeout, requestTimeout))
			defer cancel()
			// It is taken out while in use, since two sign-ins of one session at once would count as one.
			session, kept := sessions.LoadAndDelete(s.Minion)
			if !kept {
				session = env.Deployment.Masters()[i.Master].Guest(s.Minion, env.Swarm.Member(s.Minion).Key())
			}
			defer sessions.Store(s.Minion, session)
			env.sent(s, i.Master)
			return requestEnding(ctx, session.(*channel.Session).SignIn(ctx))
		},
	}, setup.requireSimulated()
}
