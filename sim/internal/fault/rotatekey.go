package fault

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"brine/internal/control"
	"brine/internal/host/atomicfile"
	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/sim/history"
	"brine/sim/internal/target"
)

// rotationPatience is twice Salt's default loop_interval.
const rotationPatience = 2 * time.Minute

// rotateKey changes the shared key, as the deletion of any minion's key does. It makes
// no outage: a minion must sign in again and then run the very job that it could not read.
type rotateKey struct {
	masterScope
	Every time.Duration `yaml:"every" min:"10ms" doc:"Repeats the rotation. By default it happens once, as the window starts."`
}

func newRotateKey() any { return &rotateKey{} }

func (f *rotateKey) Prepare(setup *Setup) error {
	if err := f.claim(setup, "rotate-key"); err != nil || setup.Target.MasterSalt == nil {
		return err
	}
	// Salt looks for a request once in each loop_interval, and from 3007 obeys only one that bears its id.
	if !setup.Start.Scenario.Master.Config.Has("loop_interval") {
		setup.Start.MasterConfig.Set("loop_interval", 1)
	}
	setup.Start.EachMaster = append(setup.Start.EachMaster, func(master int) *value.Map { return value.NewMap("id", masterID(master)) })
	return nil
}

func masterID(index int) string { return fmt.Sprintf("brine-master-%d", index) }

func (f *rotateKey) Inject(ctx context.Context, env *Env) error {
	return f.each(env, func(master *target.Master) error {
		return repeat(ctx, f.Every, func() error {
			return env.withCustody(ctx, master.Daemon.Name, func(*ward) error {
				// Sign-ins can come before the news of the rotation does.
				env.Rekeyed(master.Index)
				if err := rotate(env.Life, master); err != nil {
					return env.unlessInterrupted(fmt.Errorf("rotating the key of %s: %w", master.Daemon.Name, err))
				}
				env.Hit(history.Record{Master: master.Index})
				return nil
			})
		})
	})
}

// rotate returns once the master has said that its key is new.
func rotate(ctx context.Context, master *target.Master) error {
	ctx, cancel := context.WithTimeout(ctx, rotationPatience)
	defer cancel()
	if master.ControlSocket != "" {
		return control.Client(master.ControlSocket).RotateKey(ctx)
	}
	events, err := master.Events(ctx)
	if err != nil {
		return err
	}
	defer events.Close()
	defer context.AfterFunc(ctx, events.Close)()
	request := filepath.Join(master.Daemon.Root.CacheDir(), ".dfn")
	if err := atomicfile.Write(request, []byte(masterID(master.Index)), 0o400); err != nil {
		return err
	}
	defer os.Remove(request)
	for {
		event, err := events.Next()
		switch {
		case err == nil && event.Tag == "key" && event.Data.Bool("rotate_aes_key"):
			return nil
		case ctx.Err() != nil:
			return fmt.Errorf("no event told of it within %v", rotationPatience)
		case err != nil && !errors.Is(err, bus.ErrUndecodable):
			return err
		}
	}
}
