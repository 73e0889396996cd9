package fault

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"brine/internal/event"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
)

// wheelPatience bounds one change of keys.
const wheelPatience = time.Minute

// revokeKey takes minions' keys out of the accepted ones, as salt-key does, and accepts them again.
type revokeKey struct {
	victims
	How       string `yaml:"how" enum:"delete,reject" doc:"A key that is deleted comes back as pending, and stays so. One that is rejected needs rejected_retry on its minion."`
	Permanent bool   `yaml:"permanent" doc:"The keys are not accepted again."`
}

func newRevokeKey() any { return &revokeKey{How: "delete"} }

// Validate refuses a real minion that would end, which every check takes for a crash.
func (f *revokeKey) Validate(scenario *scenarios.Scenario) error {
	for _, group := range scenario.Groups(f.Minions) {
		if group.Syndic {
			return &scenarios.KeyError{Key: "minions", Problem: "the keys of " + group.Name + " are with its syndic"}
		} else if f.How == "reject" && !group.Config.Bool("rejected_retry") {
			return &scenarios.KeyError{Key: "how", Problem: "a minion ends once it is rejected; give " + group.Name + " the option rejected_retry: true"}
		}
	}
	return f.victims.Validate(scenario)
}

func (*revokeKey) Needs(*scenarios.Scenario) deploy.Needs {
	return deploy.Need(deploy.HoldGuests, deploy.RotateKey)
}

func (f *revokeKey) Inject(ctx context.Context, env *Env) error {
	ids, holder := f.choose(env), env.Deployment.(deploy.KeyHolder)
	for master := range env.Deployment.Masters() {
		env.OutageStarted(event.OutageStarted{Subject: event.Subject{Master: master}, Minions: ids, Effect: history.Lost})
		// Either change brings a new shared key.
		env.Recorder.Record(&event.Rekeyed{Subject: event.Subject{Master: master}, Fault: env.Name})
	}
	if err := cmp.Or(holder.HoldKeys(ids, true), f.change(env, f.How, value.NewMap("match", value.NewMap("minions", ids)))); err != nil {
		return env.unlessInterrupted(err)
	}
	for _, id := range ids {
		env.Hit(event.FaultHit{Subject: event.Subject{Minion: id}, Detail: f.How})
	}
	if <-ctx.Done(); f.Permanent {
		return nil
	}
	defer env.OutageEnded()
	err := holder.HoldKeys(ids, false)
	for _, id := range ids {
		err = cmp.Or(err, f.wheel(env, "key.accept", value.NewMap("match", id, "include_rejected", true)))
	}
	return env.unlessInterrupted(err)
}

func (f *revokeKey) change(env *Env, how string, kwargs *value.Map) error {
	if how == "reject" {
		kwargs.Set("include_accepted", true)
	}
	return f.wheel(env, "key."+how+"_dict", kwargs)
}

// wheel calls every master that keeps keys of its own.
func (*revokeKey) wheel(env *Env, function string, kwargs *value.Map) error {
	ctx, cancel := context.WithTimeout(env.Life, wheelPatience)
	defer cancel()
	masters := env.Deployment.Masters()
	if env.Scenario.Master.Cluster {
		masters = masters[:1]
	}
	for _, master := range masters {
		result, err := master.Client.Wheel(ctx, client.Call{Function: function, Kwargs: kwargs})
		if err == nil && !result.Success {
			err = fmt.Errorf("%.300s", value.Str(result.Value))
		}
		if err != nil {
			return fmt.Errorf("%s on %s: %w", function, deploy.MasterName(master.Index), err)
		}
	}
	return nil
}
