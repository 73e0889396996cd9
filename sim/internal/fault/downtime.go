package fault

import (
	"context"
	"fmt"

	"brine/sim/history"
)

// downtime is the way in which a master or a minion is taken down.
type downtime struct {
	How string `yaml:"how" enum:"kill,stop,freeze" doc:"Kills it, stops it cleanly, or freezes it with its connections open."`
}

func newDowntime() downtime { return downtime{How: "kill"} }

func (d downtime) freezes() bool { return d.How == "freeze" }

// A victim is a daemon or a simulated minion.
type victim interface {
	Kill()
	Stop()
	Restart(context.Context) error
	Freeze() error
	Thaw() error
}

// takeDown records the hit, whose details say who the victim is.
func (d downtime) takeDown(env *Env, v victim, hit history.Record) error {
	switch d.How {
	case "kill":
		v.Kill()
	case "stop":
		v.Stop()
	default:
		if err := v.Freeze(); err != nil {
			return fmt.Errorf("freezing: %w", err)
		}
	}
	hit.Text = d.How
	env.Hit(hit)
	return nil
}

// bringBack does not wait for a restart in a run that was interrupted.
func (d downtime) bringBack(env *Env, v victim, w *ward) error {
	if d.freezes() {
		return v.Thaw()
	}
	w.restarts++
	return env.unlessInterrupted(v.Restart(env.Life))
}
