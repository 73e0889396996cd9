package fault

import (
	"context"
	"fmt"
	"time"

	"brine/scenarios"
	"brine/sim/internal/deploy"
)

// halfOpen loses open connections without a word to either end, as a firewall that forgets its
// flows does. New connections work. The window is the time that the two ends get to notice.
type halfOpen struct {
	linkScope
	Every time.Duration `yaml:"every" min:"100ms" doc:"Forgets the newer connections too, this often. By default it happens once, as the window starts."`
}

func newHalfOpen() any { return &halfOpen{linkScope: newLinkScope()} }

// Needs asks for Linux, on which alone a proxy can forget a connection.
func (f *halfOpen) Needs(scenario *scenarios.Scenario) deploy.Needs {
	return f.linkScope.Needs(scenario).With(deploy.Need(deploy.Inspect))
}

func (f *halfOpen) Inject(ctx context.Context, env *Env) error {
	defer env.OutageEnded()
	for _, p := range f.paths(env) {
		p.outageStarted(env, false, p.Members)
	}
	return repeat(ctx, f.Every, func() error {
		for _, p := range f.paths(env) {
			for _, c := range p.Connections() {
				if forgotten, err := c.Forget(); err != nil {
					return fmt.Errorf("forgetting a connection: %w", err)
				} else if forgotten {
					p.hitConnection(env, c)
				}
			}
		}
		return nil
	})
}
