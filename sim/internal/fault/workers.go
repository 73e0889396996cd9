package fault

import (
	"cmp"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
)

// workerScope chooses some of each chosen master's workers.
type workerScope struct {
	masterScope
	Count int `yaml:"count" min:"1" doc:"How many of each master's workers. By default, all."`
}

func (s workerScope) Needs(*scenarios.Scenario) deploy.Needs {
	return deploy.Needs{Abilities: []deploy.Ability{deploy.SignalWorkers}, Workers: s.Count}
}

// strikeWorkers records a hit for each worker that strike reaches, and that each may have held a request.
func strikeWorkers(env *Env, hit event.FaultHit, strike func() (int, error)) error {
	began := env.Recorder.Now()
	reached, err := strike()
	now := env.Recorder.Now()
	for range reached {
		env.Hit(hit)
		env.Recorder.RecordAt(now, &event.Hindered{Subject: hit.Subject, Fault: env.Name, Link: history.LinkWorker, Effect: cmp.Or(hit.Effect, history.Lost), Held: now - began})
	}
	return err
}
