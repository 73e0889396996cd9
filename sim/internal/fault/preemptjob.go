package fault

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"brine/internal/control"
	"brine/internal/event"
	"brine/internal/wait"
	"brine/scenarios"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

// admissionTime is how long a minion is given to take in a job, before a suspension counts as having overlapped that.
const admissionTime = time.Second

// preemptJob takes the processor from a job in the middle of its proc file, as a busy machine
// does for a moment. The job writes every byte itself, and finishes the file when it goes on.
type preemptJob struct {
	minionScope
	Hold time.Duration `yaml:"hold" min:"1ms" max:"24h" doc:"How long a job stays suspended once the next has been sent to its minion. The end of the window releases it sooner."`
}

func newPreemptJob() any { return &preemptJob{Hold: 2 * time.Second} }

func (f *preemptJob) Needs(scenario *scenarios.Scenario) (needs deploy.Needs) {
	for _, group := range f.groups(scenario) {
		needs.Abilities = append(needs.Abilities, deploy.CatchJobs(group.Name))
	}
	return needs
}

// A preemption is the fault's work on one minion, whose jobs it suspends one at a time.
type preemption struct {
	*preemptJob
	env    *Env
	minion *daemon.Daemon
	// next tells that a job has been sent to the minion.
	next <-chan struct{}
	// overlapped is set once that has happened on any minion while a job was suspended.
	overlapped *atomic.Bool
}

func (f *preemptJob) Inject(ctx context.Context, env *Env) error {
	var overlapped atomic.Bool
	err := f.eachMinion(env, func(minion *daemon.Daemon) error {
		p := &preemption{f, env, minion, env.jobsFor(minion), &overlapped}
		return env.Deployment.(deploy.JobCatcher).CatchJobs(ctx, minion, env.turnWith(ctx, minion), func(jid string, midway bool) { p.hold(ctx, jid, midway) })
	})
	if err == nil && !overlapped.Load() {
		return env.unlessInterrupted(fmt.Errorf("no job came while another was suspended in the middle of its proc file, which takes a size over %v, "+
			"and jobs that go on for longer than one takes to start", scenarios.Size(control.FirstPage)))
	}
	return err
}

// hold returns when a suspended job is to go on.
func (p *preemption) hold(ctx context.Context, jid string, midway bool) {
	hit := event.FaultHit{Subject: event.Subject{Minion: p.minion.Minion, JID: jid}, Detail: "found already started, as its proc file fits in a page"}
	if !midway {
		p.env.Hit(hit)
		return
	}
	select {
	case <-p.next: // That one may have been admitted already.
	default:
	}
	hit.Detail = fmt.Sprintf("suspended %d bytes into its proc file", control.FirstPage)
	p.env.Hit(hit)
	select {
	case <-ctx.Done():
	case <-p.next:
		sent := time.Now()
		if wait.For(ctx, p.Hold) == nil || time.Since(sent) >= admissionTime {
			p.overlapped.Store(true)
		}
	}
}
