package workload

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"brine/internal/py/value"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fleet/swarm"
	"brine/sim/internal/marker"
	"brine/sim/internal/observe"
)

type events struct {
	Size   scenarios.Size `yaml:"size" max:"32MiB" doc:"The size of each event's payload."`
	Tag    string         `yaml:"tag" doc:"The tag of each event."`
	Beacon string         `yaml:"beacon" doc:"Sends each as the beacon of this name would, under salt/beacon/ID/NAME/ in place of the tag."`
}

// plainTag is safe in a path, a glob and YAML.
var plainTag = regexp.MustCompile(`^[\w./-]*$`)

func (e *events) Validate(*scenarios.Scenario) error {
	if !plainTag.MatchString(e.Tag+e.Beacon) || e.Tag == "" || strings.HasPrefix(e.Tag, "salt/") {
		return errors.New("tag and beacon take letters, digits and _./- alone, and tags under salt/ are Salt's own")
	}
	return nil
}

func newEvents() any { return &events{Tag: observe.EventTag} }

func (e *events) Prepare(setup *Setup) (*Driver, error) {
	var needs deploy.Needs
	if e.Tag != observe.EventTag || e.Beacon != "" {
		// On a running master, the user's reactor would take it for real.
		needs = deploy.Needs{Abilities: []deploy.Ability{deploy.Exclusive}, When: " with a tag or beacon"}
	}
	driver, err := memberDriver(setup, needs, setup.carrying(e.Size),
		func(ctx context.Context, _ *Env, line swarm.Line, s *Submission) (history.Digest, error) {
			data := value.NewMap("metadata", setup.Run.Metadata(s.Submission, s.payload))
			if e.Beacon == "" {
				return 0, line.FireEvent(ctx, e.Tag, data)
			}
			beacon := value.NewMap("tag", "salt/beacon/"+s.Minion+"/"+e.Beacon+"/", "data", data.Set("id", s.Minion), "beacon_name", e.Beacon)
			_, err := line.Request(ctx, "_minion_event", value.NewMap("pretag", nil, "events", []any{beacon}))
			return 0, err
		})
	if err == nil {
		driver.FiresEvent = true
	}
	return driver, err
}

// carrying gives each submission a payload of its own, and expects to see that again.
func (s *Setup) carrying(size scenarios.Size) func(*Submission) history.Digest {
	return func(submission *Submission) history.Digest {
		submission.payload = s.payload(submission.Submission, size)
		return marker.Digest(submission.payload)
	}
}
