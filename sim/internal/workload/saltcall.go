package workload

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/event"
	"brine/internal/host/proc"
	"brine/internal/salt/client"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/observe"
)

// viaSaltCall runs a function beside a real minion, with that minion's options and key.
const viaSaltCall = "salt-call"

func (j *job) called(setup *Setup) (*Driver, error) {
	if !setup.allReal() || j.Size > 0 || j.Absent > 0 || j.Master > 0 {
		return nil, setup.refusef("goes via salt-call, which needs real minions and makes no publish, and so takes no size, absent or master")
	}
	words, err := callWords(client.Job{Function: j.Function, Args: j.Args, Kwargs: j.Kwargs})
	if err != nil {
		return nil, setup.refusef("has an argument that no command line can carry: %v", err)
	}
	words = append([]string{"--out=json", "--out-indent=-1", "--retcode-passthrough", "--"}, words...)
	return &Driver{
		Needs: j.needs.With(deploy.Need(deploy.CallMinions)), Compares: j.Expect.compares(),
		Plan: func(s *Submission, member string) { s.Minion = member },
		Send: func(ctx context.Context, env *Env, s *Submission) Ending {
			spec, err := env.Deployment.(deploy.MinionCaller).Call(s.Minion, words...)
			if err != nil {
				return endingOf(err, history.Shed)
			}
			ctx, cancel := context.WithTimeout(ctx, setup.Timing.Timeout)
			defer cancel()
			env.sent(s, 0)
			return j.runCall(ctx, env, s, spec)
		},
	}, nil
}

func (j *job) runCall(ctx context.Context, env *Env, s *Submission, spec proc.Spec) Ending {
	stdout, stderr := &output{}, &output{}
	spec.Stdout, spec.Stderr = stdout, stderr
	err := proc.Run(ctx, spec)
	status, exited := errors.AsType[proc.Exit](err)
	if err != nil && !exited {
		return endingOf(fmt.Errorf("salt-call did not end: %w", err), history.Unknown)
	}
	printed, remarks := ReadReturns(stdout.kept.String())
	result, given := printed.Lookup("local")
	if !given {
		result = strings.TrimSpace(remarks + stderr.kept.String())
	}
	about := event.Subject{Submission: s.Submission, Minion: s.Minion}
	// With no result it may only have lost its master, which is for error-rate to judge.
	if (given || j.Expect.Fails) && j.Expect.judge(env.Recorder, j.Function, about, result, err == nil) {
		return Ending{Outcome: history.OK}
	}
	return Ending{Outcome: history.Failed, Problem: "salt-call on " + s.Minion + " gave " + observe.Reason(env.Recorder, result, int64(status.Code))}
}
