package fleet

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"brine/internal/event"
	"brine/internal/wait"
	"brine/scenarios"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fleet/agents"
	"brine/sim/internal/fleet/swarm"
	"brine/sim/internal/observe"
)

// slowPart has one more minion come up after each pause, and then no more.
type slowPart struct {
	simulated
	pauses []time.Duration
	whole  bool
	up     atomic.Int64
}

func (p *slowPart) Progress() swarm.Progress { return swarm.Progress{Ready: int(p.up.Load())} }

func (p *slowPart) Start(ctx context.Context) error {
	for _, pause := range p.pauses {
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
		p.up.Add(1)
	}
	if !p.whole {
		<-ctx.Done()
	}
	return ctx.Err()
}

type noDaemons struct{ deploy.Deployment }

func (noDaemons) StartMinions() error { return nil }

func TestAFleetIsGivenUpOnlyWhenItStopsGrowing(t *testing.T) {
	for _, whole := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			var notices strings.Builder
			config := Config{Deployment: noDaemons{}, Listener: &observe.Listener{}}
			config.Scenario, config.Merger, config.Notices = &scenarios.Scenario{Startup: time.Minute}, agents.NewMerger(event.Recorder{}, 0), &notices
			f := &Fleet{Config: config, real: &realMinions{Config: config}, simulated: &slowPart{pauses: slices.Repeat([]time.Duration{50 * time.Second}, 5), whole: whole}}
			if up, err := f.Start(t.Context()); up != whole || err != nil || strings.Contains(notices.String(), "No minion has come up for 1m0s") == whole {
				t.Errorf("got %v, %v and the notes %q", up, err, &notices)
			}
		})
	}
}
