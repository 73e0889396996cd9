package workload

import (
	"context"
	"errors"

	"brine/internal/value"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/probe"
	"brine/sim/internal/swarm"
)

type mine struct {
	Size scenarios.Size `yaml:"size" min:"1B" max:"32MiB" doc:"The size of each member's mine data."`
}

func newMine() any { return &mine{Size: 256} }

func (m *mine) Prepare(setup *Setup) (*Driver, error) {
	if err := setup.requireManaged(); err != nil {
		return nil, err
	}
	function := "brine_" + setup.Name
	// A member always sends the same data, so that two of its submissions may overlap.
	expected := func(s *Submission) history.Digest {
		s.payload = setup.payload(int64(probe.Digest(s.Minion)), m.Size)
		return probe.Digest(s.payload)
	}
	return memberDriver(setup, expected, func(ctx context.Context, _ *Env, line swarm.Line, s *Submission) (history.Digest, error) {
		if err := line.SendMine(ctx, value.NewMap(function, s.payload)); err != nil {
			return 0, err
		}
		data, err := line.GetMine(ctx, s.Minion, "glob", function)
		if err != nil {
			return 0, err
		}
		if !data.Has(s.Minion) {
			return 0, errNotInMine
		}
		return matching(probe.Digest(data.Get(s.Minion)), s.Payload)
	})
}

var errNotInMine = errors.New("the master took the mine data and then did not have it")
