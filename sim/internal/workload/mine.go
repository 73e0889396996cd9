package workload

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"brine/internal/py/value"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fleet/swarm"
	"brine/sim/internal/marker"
)

type mine struct {
	Size     scenarios.Size `yaml:"size" min:"1B" max:"32MiB" doc:"The size of each member's mine data."`
	SendOnly bool           `yaml:"send_only" doc:"The member does not read its data back, as in a minion's own update."`
}

func newMine() any { return &mine{Size: 256} }

func (m *mine) Prepare(setup *Setup) (*Driver, error) {
	function := "brine_" + setup.Name
	// A member always sends the same data, so that two of its submissions may overlap.
	expected := func(s *Submission) history.Digest {
		s.payload = setup.payload(int64(marker.Digest(s.Minion)), m.Size)
		if m.SendOnly {
			return 0
		}
		return marker.Digest(s.payload)
	}
	copies := &mineCopies{masters: setup.Scenario.Master.Count, timeout: cmp.Or(setup.Timeout, requestTimeout)}
	driver, err := memberDriver(setup, deploy.Need(deploy.Exclusive), expected, func(ctx context.Context, env *Env, line swarm.Line, s *Submission) (history.Digest, error) {
		update := value.NewMap(function, s.payload)
		copies.send(ctx, env, s.Minion, line.Master(), update)
		if err := line.SendMine(ctx, update); err != nil || m.SendOnly {
			return 0, err
		}
		data, err := line.GetMine(ctx, s.Minion, "glob", function)
		if err != nil {
			return 0, err
		}
		if !data.Has(s.Minion) {
			return 0, errNotInMine
		}
		return matching(marker.Digest(data.Get(s.Minion)), s.Payload)
	})
	if err != nil {
		return nil, err
	}
	driver.Collect = func(*Env) error {
		copies.sending.Wait()
		return nil
	}
	return driver, nil
}

// mineCopies go to a member's other hot masters, as Salt's minion sends its mine to each. A submission
// does not wait for them, or one master's trouble would be laid to another's charge.
type mineCopies struct {
	masters int
	timeout time.Duration
	sending sync.WaitGroup
}

func (c *mineCopies) send(ctx context.Context, env *Env, minion string, except int, update *value.Map) {
	for master := range c.masters {
		line, err := env.Swarm.Member(minion).Line(master)
		if err != nil || master == except {
			continue
		}
		c.sending.Go(func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.timeout)
			defer cancel()
			// A copy that is lost is for the check agreement to find.
			_ = line.SendMine(ctx, update)
		})
	}
}

var errNotInMine = errors.New("the master took the mine data and then did not have it")
