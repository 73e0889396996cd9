// Package workload makes load. Each kind of workload is one file, and one line in Kinds.
package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"brine/internal/event"
	"brine/internal/exit"
	"brine/internal/salt/match"
	"brine/internal/wire/channel"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fleet/swarm"
	"brine/sim/internal/marker"
	"brine/sim/internal/observe"
)

// Kinds lists the workloads that a scenario may name. What New returns is a Workload.
func Kinds() []scenarios.Kind {
	return []scenarios.Kind{
		{Name: "job", Summary: "Publishes a function to a group, or to one member at a time, and waits for the returns.", New: newJob},
		{Name: "file", Summary: "A member fetches a file from the master.", New: newFile},
		{Name: "pillar", Summary: "A member has the master render its pillar.", New: newPillar},
		{Name: "state", Summary: "Publishes state.apply, which makes minions fetch pillar and files.", New: newState},
		{Name: "batch", Summary: "Runs the salt command in batch mode over a group.", New: newBatch},
		{Name: "events", Summary: "A member fires a numbered event at the master.", New: newEvents},
		{Name: "mine", Summary: "A member sends mine data and reads it back.", New: newMine},
		{Name: "peer", Summary: "A member has the master publish a job, as publish.publish does.", New: newPeer},
		{Name: "schedule", Summary: "A member runs one of its own scheduled jobs or mine updates, out of turn.", New: newOwnSchedule},
		{Name: "reaction", Summary: "A member fires an event, to which the master's reactor answers with a job for it.", New: newReaction},
		{Name: "orchestration", Summary: "The master runs an orchestration whose steps are jobs for a group.", New: newOrchestration},
		{Name: "runner", Summary: "The master runs a runner or wheel function.", New: newRunner},
		{Name: "login", Summary: "Logs in to salt-api, and uses the token once.", New: newLogin},
		{Name: "sign-in", Summary: "A member signs in again, and does nothing else.", New: newSignIn},
		{Name: "publish", Summary: "Publishes a job for a minion that is not connected, so that nothing returns.", New: newPublish},
		{Name: "join", Summary: "A new minion, like the group's members, signs in and starts.", New: newJoin},
	}
}

// A Workload is the options of one entry in a scenario. It keeps no state, so
// that one scenario can be run many times.
type Workload interface {
	// Prepare refuses, with exit.Badf, a target that cannot take the workload in any form.
	Prepare(setup *Setup) (*Driver, error)
}

// Setup is what one workload is prepared with. It is only read.
type Setup struct {
	scenarios.Workload
	Groups   []scenarios.Group
	Seed     int64
	Run      marker.Run
	Scenario *scenarios.Scenario
	Offer    deploy.Offer
	// Executions is set if a check needs to know when real minions start and end jobs.
	Executions bool
	Timing     Timing
}

// Prepare makes the driver of one of the scenario's workloads.
func Prepare(w scenarios.Workload, setup Setup) (*Driver, error) {
	setup.Workload, setup.Groups = w, setup.Scenario.Groups(w.Minions)
	return w.Options.(Workload).Prepare(&setup)
}

// Driver carries out a prepared workload.
type Driver struct {
	// Needs is what it asks of the target.
	Needs deploy.Needs
	// Via is set if the submissions are jobs, and names the tool that they go through.
	Via string
	// ByMember is set if each submission is a request of its Minion, and so is sent from wherever that runs.
	ByMember bool
	// Joins is set if each submission adds a member, and ReachesIntoSwarm if it uses members in some way that agents do not carry.
	Joins, ReachesIntoSwarm bool
	// FiresEvent is set if a submission that succeeds is to bring an event from its Minion to the bus.
	FiresEvent bool
	// Note says, for the user, what it leaves out. It follows the workload's name in a sentence.
	Note string
	// Compares names the checks for which it records comparisons.
	Compares []string
	// Plan fills in a submission's Minion, payload and digests. Member is whose turn it is.
	Plan func(s *Submission, member string)
	// Send carries a submission out. It is called concurrently, and ctx ends with the drain.
	Send func(ctx context.Context, env *Env, s *Submission) Ending
	// Collect, unless nil, records what can be learnt only once the load is over.
	Collect func(env *Env) error
}

// Collect calls that of each driver that has one.
func Collect(drivers []*Driver, env *Env) (err error) {
	for _, driver := range drivers {
		if driver.Collect != nil {
			err = errors.Join(err, driver.Collect(env))
		}
	}
	return err
}

// Submission is one planned send.
type Submission struct {
	event.Planned
	// Turn counts the workload's submissions from 0.
	Turn    int
	payload string
}

// PayloadBytes is the size of what it carries, once it is planned.
func (s *Submission) PayloadBytes() int { return len(s.payload) }

// Ending is how a submission ended.
type Ending struct {
	Outcome history.Outcome
	Problem string
	// Payload is the digest of what was fetched.
	Payload history.Digest
}

// Env is what workloads act on.
type Env struct {
	Recorder event.Recorder
	Swarm    *swarm.Swarm
	// Newcomer is, in an agent, the index of the member that is to join.
	Newcomer int
	// Deployment, Listener and Stalls are not there in an agent, which carries out only what is ByMember.
	Deployment deploy.Deployment
	Listener   *observe.Listener
	Stalls     *observe.Stalls
}

func (e *Env) sent(s *Submission, master int) {
	e.Recorder.Record(&event.Sent{Subject: event.Subject{Submission: s.Submission, Master: master}})
}

func (s *Setup) refusef(format string, args ...any) error {
	return exit.Badf("the workload %s %s", s.Name, fmt.Sprintf(format, args...))
}

func (s *Setup) requireSimulated() error {
	if i := slices.IndexFunc(s.Groups, scenarios.Group.Real); i >= 0 {
		return s.refusef("needs simulated minions, and %s is real; real minions take the workloads job, state and batch", s.Groups[i].Name)
	}
	return nil
}

func (s *Setup) allReal() bool {
	return !slices.ContainsFunc(s.Groups, func(g scenarios.Group) bool { return !g.Real() })
}

// payload returns text that no other workload or submission of the run has.
func (s *Setup) payload(submission int64, size scenarios.Size) string {
	return marker.Payload(s.Seed+int64(marker.Digest(s.Name)), submission, int(size))
}

// glob matches the ids of the workload's minions and of no other, or is "" if no glob is sure to.
func (s *Setup) glob() string {
	// These bring keys that no glob may take in.
	joins, strangers := false, s.Scenario.Master.AbsentKeys > 0
	for _, w := range s.Scenario.Workloads {
		joins, strangers = joins || w.Kind == "join", strangers || w.Kind == "promises"
		if w.Kind == "join" && s.Minions.Includes(string(w.Minions)) {
			return ""
		}
	}
	glob := s.Groups[0].Glob()
	if len(s.Groups) > 1 || glob == "" {
		// A list of uuids is what the reports that use them were about.
		plain := !slices.ContainsFunc(s.Groups, func(g scenarios.Group) bool { return g.Syndic || g.IDStyle == "uuid" })
		if plain && len(s.Groups) == len(s.Scenario.Minions) && !joins && !strangers {
			return "*"
		}
		return ""
	}
	for _, other := range s.Scenario.Minions {
		byName := glob == s.Groups[0].Name+"-[0-9]*" && other.Glob() == other.Name+"-[0-9]*"
		if other.Name != s.Groups[0].Name && !byName && slices.ContainsFunc(other.IDs(), func(id string) bool { return match.Glob(glob, id) }) {
			return ""
		}
	}
	return glob
}

// requestTimeout is Salt's patience with one request.
const requestTimeout = 60 * time.Second

// memberRequest is what a simulated minion does for one submission. It returns the digest of what it fetched, if anything.
type memberRequest func(context.Context, *Env, swarm.Line, *Submission) (history.Digest, error)

// memberDriver makes a driver whose submissions are requests of one simulated minion.
// Expected returns the digest that the request should yield, or 0.
func memberDriver(setup *Setup, needs deploy.Needs, expected func(*Submission) history.Digest, request memberRequest) (*Driver, error) {
	if err := setup.requireSimulated(); err != nil {
		return nil, err
	}
	timeout := cmp.Or(setup.Timing.Timeout, requestTimeout)
	return &Driver{
		Needs: needs, ByMember: true,
		Plan: func(s *Submission, member string) {
			s.Minion = member
			s.Payload = expected(s)
		},
		Send: func(ctx context.Context, env *Env, s *Submission) Ending {
			ctx, cancel := context.WithTimeout(ctx, timeout)
			defer cancel()
			line, err := env.Swarm.Member(s.Minion).Line(swarm.AnyMaster)
			if err != nil {
				return endingOf(err, history.Refused)
			}
			env.sent(s, line.Master())
			digest, err := request(ctx, env, line, s)
			ending := requestEnding(ctx, err)
			ending.Payload = digest
			return ending
		},
	}, nil
}

func requestEnding(ctx context.Context, err error) Ending {
	if errors.Is(err, channel.ErrNoAnswer) || ctx.Err() != nil {
		return endingOf(err, history.Unknown)
	}
	return endingOf(err, history.Failed)
}

// endingOf gives an error an outcome, unless it is brine's own lack of descriptors or ports.
func endingOf(err error, outcome history.Outcome) Ending {
	switch {
	case err == nil:
		return Ending{Outcome: history.OK}
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE), errors.Is(err, syscall.EADDRNOTAVAIL):
		outcome = history.Shed
	}
	return Ending{Outcome: outcome, Problem: err.Error()}
}

// some names the first few of a set of minions.
func some(ids []string) string {
	const shown = 3
	slices.Sort(ids)
	if len(ids) <= shown {
		return strings.Join(ids, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(ids[:shown], ", "), len(ids)-shown)
}

var errDiffers = errors.New("what the master sent differs from what it was given")

// matching passes on the digest of what was fetched, with an error if it is not the one expected.
func matching(fetched, expected history.Digest) (history.Digest, error) {
	if fetched != expected {
		return fetched, errDiffers
	}
	return fetched, nil
}
