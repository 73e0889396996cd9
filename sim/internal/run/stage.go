package run

import (
	"context"
	"errors"
	"time"

	"brine/sim/history"
	"brine/sim/internal/daemon"
	"brine/sim/internal/observe"
	"brine/sim/internal/plan"
)

// Stage is a run whose fleet is up, in the hands of a Config.Conduct. What that sends is recorded as any load is.
type Stage struct{ load *load }

// Send carries out one turn of the workload with that index. It is safe for concurrent use.
func (s *Stage) Send(workload, turn int) error {
	l := s.load
	if l.going.Err() != nil {
		return context.Cause(l.going)
	}
	if ending := l.send(workload, l.plan(plan.Send{At: time.Since(l.began), Workload: workload, Turn: turn})); ending.Outcome != history.OK {
		return errors.New(l.recorder.Redact(ending.Problem))
	}
	return nil
}

// Daemons lists all that the run started.
func (s *Stage) Daemons() []*daemon.Daemon { return s.load.fleet.Deployment.Daemons() }

// Profiler is nil without Config.Profile.
func (s *Stage) Profiler() *observe.Profiler { return s.load.profiler }
