package workload

import (
	"context"

	"brine/internal/py/value"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fleet/swarm"
	"brine/sim/internal/marker"
	"brine/sim/internal/observe"
)

type events struct {
	Size scenarios.Size `yaml:"size" max:"32MiB" doc:"The size of each event's payload."`
}

func newEvents() any { return &events{} }

func (e *events) Prepare(setup *Setup) (*Driver, error) {
	driver, err := memberDriver(setup, deploy.Needs{}, setup.carrying(e.Size),
		func(ctx context.Context, _ *Env, line swarm.Line, s *Submission) (history.Digest, error) {
			return 0, line.FireEvent(ctx, observe.EventTag, value.NewMap("metadata", setup.Run.Metadata(s.Submission, s.payload)))
		})
	if err == nil {
		driver.FiresEvent = true
	}
	return driver, err
}

// carrying gives each submission a payload of its own, and expects to see that again.
func (s *Setup) carrying(size scenarios.Size) func(*Submission) history.Digest {
	return func(submission *Submission) history.Digest {
		submission.payload = s.payload(submission.Submission, size)
		return marker.Digest(submission.payload)
	}
}
