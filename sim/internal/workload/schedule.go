package workload

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/py/saltyaml"
	"brine/minion"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fleet/swarm"
	"brine/sim/internal/observe"
)

// viaSchedule has a member start a job by itself, so that the master sees its requests and its return and no publish.
const viaSchedule = "schedule"

// ownSchedule paces the jobs that members have from their options and their pillar.
type ownSchedule struct{}

func newOwnSchedule() any { return &ownSchedule{} }

func (*ownSchedule) Prepare(setup *Setup) (*Driver, error) {
	return ownJobDriver(setup, deploy.Need(deploy.Exclusive), func(ctx context.Context, line swarm.Line, s *Submission) error {
		return line.RunScheduled(ctx, s.Turn)
	})
}

func (j *job) unasked(setup *Setup) (*Driver, error) {
	if j.Size > 0 || j.Absent > 0 || j.Master > 0 || j.Expect.stated() {
		return nil, setup.refusef("goes via schedule, which makes no publish, and so takes no size, absent, master or expect")
	}
	arg := saltyaml.JoinArgs(j.Args, j.Kwargs)
	return ownJobDriver(setup, j.needs.With(deploy.Need(deploy.Exclusive)), func(ctx context.Context, line swarm.Line, _ *Submission) error {
		return line.RunUnasked(ctx, j.Function, arg)
	})
}

func ownJobDriver(setup *Setup, needs deploy.Needs, run func(context.Context, swarm.Line, *Submission) error) (*Driver, error) {
	return memberDriver(setup, needs, func(*Submission) history.Digest { return 0 },
		func(ctx context.Context, env *Env, line swarm.Line, s *Submission) (history.Digest, error) {
			err := run(ctx, line, s)
			if failed, ran := errors.AsType[*minion.JobError](err); ran {
				err = fmt.Errorf("%w: %s", err, observe.Reason(env.Recorder, failed.Return, failed.Retcode))
			}
			return 0, err
		})
}
