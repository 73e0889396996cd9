package fault

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"brine/internal/event"
	"brine/internal/host/proc"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
)

const (
	keysPatience = 2 * time.Minute
	// idsInCommand keeps within the length of one argument.
	idsInCommand = 400
)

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
	return deploy.Need(deploy.HoldGuests, deploy.RotateKey, deploy.SaltCommand)
}

func (f *revokeKey) Inject(ctx context.Context, env *Env) error {
	ids, holder := f.choose(env), env.Deployment.(deploy.KeyHolder)
	for master := range env.Deployment.Masters() {
		env.OutageStarted(event.OutageStarted{Subject: event.Subject{Master: master}, Minions: ids, Effect: history.Lost})
		// Either change brings a new shared key.
		env.Recorder.Record(&event.Rekeyed{Subject: event.Subject{Master: master}, Fault: env.Name})
	}
	if err := cmp.Or(holder.HoldKeys(ids, true), changeKeys(env, "--"+f.How, ids)); err != nil {
		return env.unlessInterrupted(err)
	}
	for _, id := range ids {
		env.Hit(event.FaultHit{Subject: event.Subject{Minion: id}, Detail: f.How})
	}
	if <-ctx.Done(); f.Permanent {
		return nil
	}
	defer env.OutageEnded()
	return env.unlessInterrupted(cmp.Or(changeKeys(env, "--accept", ids), holder.HoldKeys(ids, false)))
}

// changeKeys runs salt-key, since the wheel of old releases wants a login, on every master that keeps keys of its own.
func changeKeys(env *Env, act string, ids []string) error {
	ctx, cancel := context.WithTimeout(env.Life, keysPatience)
	defer cancel()
	masters := env.Deployment.Masters()
	if env.Scenario.Master.Cluster {
		masters = masters[:1]
	}
	for _, master := range masters {
		for some := range slices.Chunk(ids, idsInCommand) {
			spec, err := master.Command("salt-key", "--yes", "--include-all", act+"="+strings.Join(some, ","))
			var printed bytes.Buffer
			if spec.Stderr = &printed; err == nil {
				err = proc.Run(ctx, spec)
			}
			// A key that was deleted and not offered again is not there to accept. The master takes it when it comes.
			if _, ended := errors.AsType[proc.Exit](err); err != nil && (!ended || act != "--accept") {
				return fmt.Errorf("salt-key %s on %s: %w: %.300s", act, deploy.MasterName(master.Index), err, printed.String())
			}
		}
	}
	return nil
}
