package workload

import (
	"fmt"
	"strings"
	"time"

	"brine/internal/py/value"
	"brine/scenarios"
	"brine/sim/internal/deploy"
)

// highstate is the value of sls that applies whatever the top file gives.
const highstate = "highstate"

// submissionPillar tells an SLS which submission is applying it.
const submissionPillar = "brine_submission"

type state struct {
	SLS    string         `yaml:"sls" doc:"An SLS of the scenario's or the master's own to apply, or highstate. By default, one that brine writes."`
	Files  int            `yaml:"files" min:"1" max:"1000" doc:"How many files the SLS that brine writes manages."`
	Size   scenarios.Size `yaml:"size" min:"1B" max:"64MiB" doc:"The size of each of those files."`
	Sleep  time.Duration  `yaml:"sleep" max:"1h" doc:"On real minions, that SLS also runs a command for this long, by which concurrency-cap can count state runs."`
	Queue  bool           `yaml:"queue" doc:"A real minion that is applying a state already queues this one, where it would refuse it."`
	Expect expectation    `yaml:"expect" doc:"What each minion is to return, for the check right-result."`
	delivery
}

func newState() any { return &state{Files: 2, Size: 1 << 10, delivery: newDelivery()} }

// Calls names the function that the workload has minions run, unless all that it applies is brine's own.
func (s *state) Calls() string {
	if s.SLS == "" {
		return ""
	}
	return "state.apply"
}

// Call is that function with its arguments.
func (s *state) Call() (function string, arg []any) {
	if s.SLS == highstate {
		return s.Calls(), nil
	}
	return s.Calls(), []any{s.SLS}
}

func (s *state) Prepare(setup *Setup) (*Driver, error) {
	apply := &job{Function: "state.apply", Args: []any{s.SLS}, Expect: s.Expect, delivery: s.delivery}
	if s.Sleep > 0 {
		if s.SLS != "" || !setup.allReal() || s.Via == viaSaltCall {
			return nil, setup.refusef("has sleep, which is for jobs that are sent to real minions and the SLS that brine writes; simulated minions take their time from behaviour")
		}
		apply.ledger = &ledger{setup, s.Sleep.Seconds()}
	}
	switch s.SLS {
	case highstate:
		apply.Args = nil
	case "":
		if !setup.Offer.Has(deploy.Configure) {
			return nil, setup.refusef("has to put files in the master's file root, which needs a master that brine starts; give it the sls of a state that is there already")
		}
		apply.needs.Files = s.tree(setup, apply.ledger)
		apply.Args = []any{"brine." + setup.Name}
	}
	if s.Queue {
		apply.Kwargs = value.NewMap("queue", true)
	}
	return apply.Prepare(setup)
}

// tree has an SLS that puts its files in the minion's own cache folder, which is within the run's.
func (s *state) tree(setup *Setup, ledger *ledger) map[string]string {
	files := map[string]string{}
	var sls strings.Builder
	for i := range s.Files {
		path := fmt.Sprintf("brine/%s/%d.dat", setup.Name, i)
		files[path] = setup.payload(int64(i), s.Size)
		fmt.Fprintf(&sls, "file-%d:\n  file.managed:\n    - name: {{ (opts['cachedir'] ~ '/managed/%s') | json }}\n    - source: salt://%[2]s\n    - makedirs: True\n", i, path)
	}
	if ledger != nil {
		fmt.Fprintf(&sls, "sleep:\n  cmd.run:\n    - name: |\n        %s\n", ledger.command("{{ pillar['"+submissionPillar+"'] }}"))
	}
	files["brine/"+setup.Name+".sls"] = sls.String()
	return files
}
