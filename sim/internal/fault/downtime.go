package fault

import (
	"fmt"

	"brine/internal/event"
	"brine/sim/internal/fleet"
)

// downtime is the way in which a master or a minion is taken down.
type downtime struct {
	How string `yaml:"how" enum:"kill,stop,freeze" doc:"Kills it, stops it cleanly, or freezes it with its connections open."`
}

func newDowntime() downtime { return downtime{How: "kill"} }

func (d downtime) freezes() bool { return d.How == "freeze" }

// takeDown takes a master too, whose daemon has the methods of a minion's. The history gets the sequel after the way.
func (d downtime) takeDown(env *Env, v fleet.Member, who event.Subject, sequel string) error {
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
	env.Hit(event.FaultHit{Subject: who, Detail: d.How + sequel})
	return nil
}

// bringBack does not wait for a restart in a run that was interrupted.
func (d downtime) bringBack(env *Env, v fleet.Member, held *subject) error {
	if d.freezes() {
		return v.Thaw()
	}
	held.restarts++
	return env.unlessInterrupted(v.Restart(env.Life))
}
