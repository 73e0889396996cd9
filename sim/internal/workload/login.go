package workload

import (
	"context"
	"errors"
	"sync"

	"brine/internal/event"
	"brine/internal/memo"
	"brine/internal/salt/client"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
)

const rightAccess = "right-access"

// tokensKept is how many of the latest tokens a new one must differ from.
const tokensKept = 100_000

type login struct {
	Master int `yaml:"master" min:"0" doc:"The master whose API is logged in to, from 0."`
}

func newLogin() any { return &login{} }

// UsesEveryGroup spares a scenario the key minions.
func (*login) UsesEveryGroup() {}

func (l *login) Validate(s *scenarios.Scenario) error { return delivery{Master: l.Master}.Validate(s) }

func (l *login) Prepare(setup *Setup) (*Driver, error) {
	var mu sync.Mutex
	given := memo.New[string, bool](tokensKept)
	isNew := func(token string) bool {
		mu.Lock()
		defer mu.Unlock()
		_, known := given.Get(token)
		given.Put(token, true, 1)
		return !known
	}
	return &Driver{
		Needs: deploy.Need(deploy.API), Compares: []string{rightAccess}, Plan: func(*Submission, string) {},
		Send: func(ctx context.Context, env *Env, s *Submission) Ending {
			ctx, cancel := context.WithTimeout(ctx, setup.Timing.Timeout)
			defer cancel()
			master := env.Deployment.Masters()[l.Master]
			env.sent(s, l.Master)
			began := env.Recorder.Now()
			token, err := master.API.NewToken(ctx)
			if err != nil {
				return callEnding(err)
			}
			c := &event.Compared{Check: rightAccess, Cause: "bad-token", What: "the token from a login", Expected: "new and valid", Observed: "new and valid", Outcome: history.OK}
			// A job for nobody is the least that makes the master look at a token.
			_, _, err = master.API.WithToken(token).LocalAsync(ctx, client.Job{Target: []string{setup.Run.Token(s.Submission)}, TargetType: "list", Function: "test.ping"})
			if errors.Is(err, client.ErrNoMinions) {
				err = nil
			}
			switch {
			case isDenial(err):
				c.Observed = "turned down at its first use"
			case err != nil:
				return callEnding(err)
			case !isNew(token):
				c.Observed = "one that an earlier login had"
			}
			c.Submission, c.Master, c.Took = s.Submission, l.Master, env.Recorder.Now()-began
			env.Recorder.Record(c)
			return endingOf(err, history.Failed)
		},
	}, nil
}

func isDenial(err error) bool {
	refusal, refused := errors.AsType[*client.Refusal](err)
	return refused && refusal.Denied()
}
