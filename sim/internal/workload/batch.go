package workload

import (
	"context"
	"strconv"

	"brine/internal/client"
	"brine/sim/internal/probe"
)

// batch runs test.echo: Salt's batch mode passes no metadata on, so the token has to be the argument.
type batch struct {
	Batch int `yaml:"batch" min:"1" doc:"How many minions run at once."`
}

func newBatch() any { return &batch{Batch: 10} }

func (b *batch) Prepare(setup *Setup) (*Driver, error) {
	route := newDelivery()
	route.Via = "cli"
	via, _, err := route.route(setup, 0)
	if err != nil {
		return nil, err
	}
	driver := route.driver(setup, via,
		func(ctx context.Context, c *call) Ending {
			return c.runSalt(ctx, "--batch-size="+strconv.Itoa(b.Batch))
		},
		func(s *Submission) client.Job {
			return client.Job{Function: "test.echo", Args: []any{setup.Run.Token(s.Submission)}}
		})
	driver.Plan = func(s *Submission, _ string) {
		s.Payload, s.Return = probe.Digest(""), probe.Digest(setup.Run.Token(s.Submission))
	}
	return driver, nil
}
