package core

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/py/value"
	"brine/minion/internal/job"
)

// Caller is a job.Host for one call from the command line: signed in, with its
// pillar, and with no subscription.
type Caller struct{ *host }

// Dial tries each master once, and settles on the first that serves the minion its pillar.
func Dial(ctx context.Context, config Config) (*Caller, error) {
	var failures []error
	for _, l := range New(config).links {
		l.life = ctx
		for _, p := range l.peers {
			l.current.Store(p)
			var pillar *value.Map
			err := p.session.SignIn(ctx)
			if err == nil {
				pillar, err = l.fetchPillar(ctx, p, job.PillarRequest{}, p.requestPatience())
			}
			if err == nil {
				l.pillar.Store(pillar)
				return &Caller{newHost(l, nil)}, nil
			}
			failures = append(failures, fmt.Errorf("master %s: %w", p, err))
		}
	}
	return nil, errors.Join(failures...)
}

// Report gives the master the result for its job cache, under a jid of the master's choosing.
func (c *Caller) Report(ctx context.Context, call *job.Job, result job.Result) error {
	t := &task{link: c.link, load: value.NewMap("fun", call.Fun, "arg", call.Arg), returnJID: "req"}
	_, err := c.Request(ctx, "_return", t.returnFields(outcome{Result: result}))
	return err
}
