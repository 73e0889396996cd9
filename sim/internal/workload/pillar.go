package workload

import (
	"cmp"
	"context"
	"fmt"

	"brine/internal/py/value"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fleet/swarm"
	"brine/sim/internal/marker"
)

const defaultPillarSize = 256

type pillar struct {
	Size scenarios.Size `yaml:"size" min:"1B" max:"4MiB" doc:"The size of the value that brine adds to the group's pillar, to check it by. By default, 256B."`
}

func newPillar() any { return &pillar{} }

func (p *pillar) Prepare(setup *Setup) (*Driver, error) {
	if !setup.Offer.Has(deploy.Configure) && p.Size == 0 {
		// A running master's pillar is not brine's to know: it can only be seen to decode and verify.
		verified := marker.Digest(true)
		return memberDriver(setup, deploy.Needs{}, func(*Submission) history.Digest { return verified }, fetchPillar(func(*value.Map) any { return true }))
	}
	// The id is in the value so that one minion's pillar cannot pass for another's.
	key, content := "brine_"+setup.Name, setup.payload(0, cmp.Or(p.Size, defaultPillarSize))
	needs := deploy.Needs{Pillars: []deploy.Pillar{{
		Glob: setup.glob(), IDs: setup.Scenario.IDs(setup.Minions),
		Text: fmt.Sprintf("%s: \"{{ grains['id'] }} %s\"\n", key, content),
	}}}
	return memberDriver(setup, needs, func(s *Submission) history.Digest { return marker.Digest(s.Minion + " " + content) },
		fetchPillar(func(data *value.Map) any { return data.Get(key) }))
}

func fetchPillar(read func(*value.Map) any) memberRequest {
	return func(ctx context.Context, _ *Env, line swarm.Line, s *Submission) (history.Digest, error) {
		data, err := line.FetchPillar(ctx)
		if err != nil {
			return 0, err
		}
		if data.Has("_errors") {
			return 0, fmt.Errorf("the pillar did not render: %s", value.Str(data.Get("_errors")))
		}
		return matching(marker.Digest(read(data)), s.Payload)
	}
}
