package workload

import (
	"context"
	"errors"

	"brine/internal/py/value"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fleet/swarm"
)

// peer is publish.publish, up to the master's reply.
type peer struct{}

func newPeer() any { return &peer{} }

var errNotPublished = errors.New("the master did not publish the job")

func (*peer) Prepare(setup *Setup) (*Driver, error) {
	const function = "test.true"
	needs := deploy.Needs{MasterConfig: value.NewMap("peer", value.NewMap(".*", []any{function}))}
	return memberDriver(setup, needs, func(*Submission) history.Digest { return 0 },
		func(ctx context.Context, _ *Env, line swarm.Line, s *Submission) (history.Digest, error) {
			reply, err := line.Request(ctx, "minion_pub", value.NewMap("fun", function, "arg", []any{}, "tgt", s.Minion, "tgt_type", "glob", "ret", ""))
			if published, _ := reply.(*value.Map); err == nil && published.Text("jid") == "" {
				err = errNotPublished
			}
			return 0, err
		})
}
