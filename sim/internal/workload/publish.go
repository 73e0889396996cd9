package workload

import (
	"cmp"
	"context"

	"brine/internal/salt/client"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
)

type publish struct {
	Via    string `yaml:"via" enum:"client,api" doc:"What sends it: brine's own client, or salt-api."`
	Master int    `yaml:"master" min:"0" doc:"Which master gets it, from 0."`
}

func newPublish() any { return &publish{Via: "client"} }

// UsesEveryGroup spares a scenario the key minions.
func (*publish) UsesEveryGroup() {}

func (p *publish) Validate(s *scenarios.Scenario) error {
	if s.Master.AbsentKeys == 0 {
		return &scenarios.KeyError{Key: "kind", Problem: "publish is for a minion that never connects; set master.absent_keys to 1 or more"}
	}
	return delivery{Master: p.Master}.Validate(s)
}

func (p *publish) Prepare(setup *Setup) (*Driver, error) {
	needs := deploy.Need(deploy.LocalClient)
	if p.Via == "api" {
		needs = deploy.Need(deploy.API)
	}
	job := client.Job{Function: "test.ping", Target: deploy.AbsentPrefix + "0", TargetType: "glob"}
	return &Driver{
		Needs: needs, Plan: func(*Submission, string) {},
		Send: func(ctx context.Context, env *Env, s *Submission) Ending {
			ctx, cancel := context.WithTimeout(ctx, cmp.Or(setup.Timing.Timeout, requestTimeout))
			defer cancel()
			master := env.Deployment.Masters()[p.Master]
			env.sent(s, p.Master)
			var err error
			if p.Via == "api" {
				_, _, err = master.API.LocalAsync(ctx, job)
			} else {
				_, err = master.Client.Publish(ctx, job)
			}
			if err != nil {
				return callEnding(err)
			}
			return Ending{Outcome: history.OK}
		},
	}, nil
}
