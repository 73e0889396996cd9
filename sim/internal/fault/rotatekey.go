package fault

import (
	"context"
	"fmt"
	"time"

	"brine/scenarios"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

// rotateKey changes the shared key, as the deletion of any minion's key does. It makes
// no outage: a minion must sign in again and then run the very job that it could not read.
type rotateKey struct {
	masterScope
	Every time.Duration `yaml:"every" min:"10ms" doc:"Repeats the rotation. By default it happens once, as the window starts."`
}

func newRotateKey() any { return &rotateKey{} }

func (*rotateKey) Needs(*scenarios.Scenario) deploy.Needs { return deploy.Need(deploy.RotateKey) }

func (f *rotateKey) Inject(ctx context.Context, env *Env) error {
	scope := f.masterScope
	if env.Scenario.Master.Cluster && len(scope.Masters) == 0 {
		scope.Masters = []int{0} // One peer changes the key for all.
	}
	return scope.each(env, func(master *daemon.Daemon) error {
		return repeat(ctx, f.Every, func() error {
			return env.inTurn(ctx, master.Name, func(*subject) error {
				// Sign-ins can come before the news of the rotation does.
				env.Rekeyed(master)
				if err := env.Deployment.(deploy.KeyRotator).RotateKey(env.Life, master.Master); err != nil {
					return env.unlessInterrupted(fmt.Errorf("rotating the key of %s: %w", master.Name, err))
				}
				env.Hit(hitOn(master, ""))
				return nil
			})
		})
	})
}
