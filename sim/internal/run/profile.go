package run

import (
	"context"
	"fmt"
	"time"

	"brine/internal/exit"
	"brine/internal/salt/pyspy"
	"brine/sim/internal/deploy"
)

// profileRate is in samples a second. At this, py-spy takes about a tenth of a core for each master.
const profileRate = 20

func (r *Run) getSpy(ctx context.Context) (err error) {
	if !r.Profile {
		return nil
	}
	if !r.offer.SaltMasters && !r.offer.SaltMinions {
		return exit.Badf("--profile samples the Python of a Salt that brine starts; give --salt")
	}
	if r.spy, err = pyspy.Install(ctx); err != nil {
		return fmt.Errorf("--profile: %w", err)
	}
	return nil
}

// profile samples the daemons until stop is called, which records their stacks.
func (l *load) profile() (stop func()) {
	profiler := l.profiler
	if l.Conduct != nil {
		profiler = nil
	}
	sampling := profiler.Sample(l.interrupted, profileRate, false)
	return func() {
		stacks, err := sampling.Stop()
		if err != nil {
			deploy.Notef(l.Notices, "the profile is not whole: %v", err)
		}
		for _, stack := range stacks {
			l.recorder.Record(stack)
		}
	}
}

// catchIfSlow has the workers caught at their work unless done is called soon.
func (l *load) catchIfSlow() (done func() bool) {
	if l.profiler == nil || l.checks.SlowAfter == 0 {
		return func() bool { return false }
	}
	return time.AfterFunc(l.checks.SlowAfter/2, func() { l.profiler.CatchWorkers(l.sending) }).Stop
}
