package workload

import (
	"context"
	"fmt"

	"brine/internal/py/value"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fleet/swarm"
	"brine/sim/internal/marker"
	"brine/sim/internal/observe"
)

// ViaReactor is the tool of a job that an event sets off.
const ViaReactor = "reactor"

// reaction makes a job of each event, so that every check of jobs judges the reactor too.
type reaction struct {
	With string `yaml:"with" enum:"local,runner" doc:"The reactor publishes the job itself, or starts a runner that does, which holds one of its threads until the return."`
}

func newReaction() any { return &reaction{With: "local"} }

// reactions each have the member that fired the event echo its token.
var reactions = map[string]string{
	"local": `echo:
  local.test.echo:
    - tgt: [{{ data['id'] | json }}]
    - tgt_type: list
    - arg: [{{ data['data']['metadata']['brine'] | json }}]
`,
	"runner": `echo:
  runner.salt.execute:
    - args:
      - tgt: [{{ data['id'] | json }}]
      - tgt_type: list
      - fun: test.echo
      - arg: [{{ data['data']['metadata']['brine'] | json }}]
`,
}

func (r *reaction) Prepare(setup *Setup) (*Driver, error) {
	tag, path := "brine/react/"+setup.Name, "brine/"+setup.Name+".sls"
	needs := deploy.Needs{
		Files:        map[string]string{path: reactions[r.With]},
		MasterConfig: value.NewMap("reactor", []any{value.NewMap(tag, []any{"salt://" + path})}),
	}
	return &Driver{
		Needs: needs, Via: ViaReactor, ReachesIntoSwarm: true,
		Plan: func(s *Submission, member string) {
			s.Minion, s.Payload, s.Return = member, marker.Digest(""), marker.Digest(setup.Run.Token(s.Submission))
		},
		Send: func(ctx context.Context, env *Env, s *Submission) Ending {
			ctx, cancel := context.WithTimeout(ctx, setup.Timing.Timeout)
			defer cancel()
			line, err := env.Swarm.Member(s.Minion).Line(swarm.AnyMaster)
			if err != nil {
				return endingOf(err, history.Refused)
			}
			returns := env.Listener.Expect(s.Submission, []string{s.Minion}, observe.Wanted{Master: line.Master(), OnlyReturns: true})
			env.sent(s, line.Master())
			if err := line.FireEvent(ctx, tag, value.NewMap("metadata", setup.Run.Metadata(s.Submission, ""))); err != nil {
				return requestEnding(ctx, err)
			}
			switch missing, failed := returns.Wait(ctx); {
			case len(missing) > 0:
				return endingOf(fmt.Errorf("the reaction to the event of %s brought no return", s.Minion), history.Unknown)
			case len(failed) > 0:
				return Ending{Outcome: history.Failed, Problem: returns.Reason()}
			}
			return Ending{Outcome: history.OK}
		},
	}, setup.requireSimulated()
}
