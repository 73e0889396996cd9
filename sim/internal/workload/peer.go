package workload

import (
	"context"
	"errors"

	"brine/internal/py/value"
	"brine/sim/history"
	"brine/sim/internal/swarm"
)

// peer is publish.publish, up to the master's reply.
type peer struct{}

func newPeer() any { return &peer{} }

var errNotPublished = errors.New("the master did not publish the job")

func (*peer) Prepare(setup *Setup) (*Driver, error) {
	if err := setup.requireManaged(); err != nil {
		return nil, err
	}
	const function = "test.true"
	setup.Start.MasterConfig.Merge(value.NewMap("peer", value.NewMap(".*", []any{function})), true)
	return memberDriver(setup, func(*Submission) history.Digest { return 0 },
		func(ctx context.Context, _ *Env, line swarm.Line, s *Submission) (history.Digest, error) {
			reply, err := line.Request(ctx, "minion_pub", value.NewMap("fun", function, "arg", []any{}, "tgt", s.Minion, "tgt_type", "glob", "ret", ""))
			if published, _ := reply.(*value.Map); err == nil && published.Text("jid") == "" {
				err = errNotPublished
			}
			return 0, err
		})
}
