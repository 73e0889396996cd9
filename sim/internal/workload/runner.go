package workload

import (
	"context"
	"fmt"

	"brine/internal/event"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/observe"
)

type runner struct {
	Function string      `yaml:"function" required:"" doc:"The function to run on the master."`
	Args     []any       `yaml:"args" doc:"Its arguments."`
	Kwargs   *value.Map  `yaml:"kwargs" doc:"Its keyword arguments."`
	Wheel    bool        `yaml:"wheel" doc:"It is a wheel function, such as key.list_all."`
	Expect   expectation `yaml:"expect" doc:"What it is to return, for the check right-result."`
	Master   int         `yaml:"master" min:"0" doc:"Which master runs it, from 0."`
}

func newRunner() any { return &runner{} }

// UsesEveryGroup spares a scenario the key minions.
func (*runner) UsesEveryGroup() {}

// RunsOnMaster names the function.
func (r *runner) RunsOnMaster() string { return r.Function }

func (r *runner) Validate(s *scenarios.Scenario) error { return delivery{Master: r.Master}.Validate(s) }

func (r *runner) Prepare(setup *Setup) (*Driver, error) {
	return &Driver{
		Needs: deploy.Need(deploy.Exclusive, deploy.LocalClient), Compares: r.Expect.compares(), Plan: func(*Submission, string) {},
		Send: func(ctx context.Context, env *Env, s *Submission) Ending {
			local := env.Deployment.Masters()[r.Master].Client
			run := local.Runner
			if r.Wheel {
				run = local.Wheel
			}
			ctx, cancel := context.WithTimeout(ctx, setup.Timing.Timeout)
			defer cancel()
			env.sent(s, r.Master)
			result, err := run(ctx, client.Call{Function: r.Function, Args: r.Args, Kwargs: r.Kwargs})
			if err != nil {
				return callEnding(err)
			}
			about := event.Subject{Submission: s.Submission, Master: r.Master}
			if !r.Expect.judge(env.Recorder, r.Function, about, result.Value, succeeded(result)) {
				return endingOf(fmt.Errorf("%s gave %s", r.Function, observe.Reason(env.Recorder, result.Value, nil)), history.Failed)
			}
			return Ending{Outcome: history.OK}
		},
	}, nil
}

// succeeded also reads the status that an orchestration keeps within its result.
func succeeded(result client.Result) bool {
	within, _ := result.Value.(*value.Map)
	return result.Success && !within.Bool("retcode")
}

// callEnding tells a call that the master turned down from one whose outcome is not known.
func callEnding(err error) Ending {
	if client.NothingRan(err) {
		return endingOf(err, history.Refused)
	}
	return endingOf(err, history.Unknown)
}
