// Package promise is the workload that goes through what Salt promises. Each exercise is a short script
// whose every answer is known beforehand. It records each beside what Salt gave, for the checks to judge.
package promise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"brine/internal/exit"
	"brine/scenarios"
	"brine/sim/internal/deploy"
	"brine/sim/internal/workload"
)

// The checks for which exercises make comparisons.
const (
	rightTargets = "right-targets"
	rightResult  = "right-result"
	rightEvents  = "right-events"
	findJob      = "find-job"
	jobCache     = "job-cache"
	batchSize    = "batch-size"
	onSchedule   = "on-schedule"
	rightAccess  = "right-access"
	rightPillar  = "right-pillar"
	rightFiles   = "right-files"
	rightMine    = "right-mine"

	runOnce      = "run-once"
	returnOnce   = "return-once"
	noLostReturn = "no-lost-return"
	honestAnswer = "honest-answer"
)

// script is one exercise.
type script struct {
	name string
	// check is the one that it is mainly for.
	check string
	run   func(*exercise)
	// needs may be nil.
	needs func(*roster) deploy.Needs
	// onReal says that it has nothing to do without a real minion.
	onReal bool
	// alone is set for one that must have the master to itself. These come last.
	alone bool
}

// scripts has the slow ones first. A new exercise is a file, a line here and a word in the tag of Of.
var scripts = []script{
	{name: "schedules", check: onSchedule, run: schedules, needs: scheduleNeeds, onReal: true},
	{name: "schedules", check: onSchedule, run: addedSchedule, onReal: true},
	{name: "find-job", check: findJob, run: outwait},
	{name: "find-job", check: findJob, run: findJobs},
	{name: "find-job", check: findJob, run: awaitQuietly},
	{name: "batches", check: batchSize, run: batches},
	{name: "pillar", check: rightPillar, run: pillar, needs: pillarNeeds},
	{name: "targeting", check: rightTargets, run: targeting, needs: targetingNeeds},
	{name: "arguments", check: rightResult, run: arguments},
	{name: "results", check: rightResult, run: results},
	{name: "states", check: rightResult, run: states, needs: stateNeeds, onReal: true},
	{name: "job-cache", check: jobCache, run: cachedJobs},
	{name: "files", check: rightFiles, run: files, needs: fileNeeds},
	{name: "mine", check: rightMine, run: mine},
	{name: "events", check: rightEvents, run: events},
	{name: "access", check: rightAccess, run: access, needs: accessNeeds},
	{name: "peer", check: rightAccess, run: peer, needs: peerNeeds, alone: true},
	{name: "keys", check: rightAccess, run: keys, needs: keyNeeds, alone: true},
}

// Kind is the workload's entry in the table of kinds.
func Kind() scenarios.Kind {
	return scenarios.Kind{
		Name: "promises", Summary: "Goes through Salt's promises on the whole fleet, with calls whose every answer is known.",
		New: func() any { return &promises{} },
	}
}

type promises struct {
	Of []string `yaml:"of" enum:"targeting,arguments,results,states,events,find-job,job-cache,batches,schedules,access,peer,keys,pillar,files,mine" doc:"The exercises. By default, all that the fleet has minions for."`
}

// UsesEveryGroup spares a scenario the key minions.
func (*promises) UsesEveryGroup() {}

// Validate refuses what would give an exercise another answer than the one that it knows.
func (p *promises) Validate(s *scenarios.Scenario) error {
	for _, w := range s.Workloads {
		if w.Options != any(p) && w.Kind == Kind().Name {
			return errors.New("a scenario can have one workload of kind promises, which uses every group")
		}
	}
	for _, group := range s.Minions {
		if group.Syndic || group.SkipFirstPillar || len(group.Behaviour) > 0 || group.Config.Text("master_type") == "failover" {
			return fmt.Errorf("promises uses every group, so %s can have no syndic, skip_first_pillar, behaviour or failover", group.Name)
		}
	}
	return nil
}

func (p *promises) Prepare(setup *workload.Setup) (*workload.Driver, error) {
	fleet := newRoster(setup.Scenario)
	fleet.hasAPI = setup.Offer.Has(deploy.API)
	driver := &workload.Driver{Needs: deploy.Need(deploy.Exclusive, deploy.LocalClient, deploy.SaltCommand), ReachesIntoSwarm: true, Plan: func(*workload.Submission, string) {}}
	var chosen []script
	for _, s := range scripts {
		named, lacking := slices.Contains(p.Of, s.name), s.onReal && len(fleet.real) == 0
		switch {
		case named && lacking:
			return nil, exit.Badf("the workload %s needs a group with kind: real for its %s", setup.Name, s.name)
		case len(p.Of) == 0 && s.name == "peer" && !setup.Offer.Has(deploy.ServePeers):
			driver.Note = "leaves out peer, which is known to hang Salt 3008 over TCP; of: [peer] shows that"
		case named || (len(p.Of) == 0 && !lacking):
			chosen, driver.Compares = append(chosen, s), append(driver.Compares, s.check)
			if s.needs != nil {
				driver.Needs = driver.Needs.With(s.needs(fleet))
			}
		}
	}
	slices.Sort(driver.Compares)
	driver.Compares = slices.Compact(driver.Compares)
	var turn sync.Mutex
	driver.Send = func(ctx context.Context, env *workload.Env, s *workload.Submission) workload.Ending {
		turn.Lock()
		defer turn.Unlock()
		t := &tour{Env: env, roster: fleet, setup: setup, ctx: ctx, submission: s.Submission, first: s.Turn == 0,
			master: env.Deployment.Masters()[0], patience: cmp.Or(setup.Timeout, defaultPatience)}
		return t.goThrough(chosen)
	}
	return driver, nil
}

// roster is the fleet's ids, in the scenario's order.
type roster struct {
	everyone, real, simulated []string
	// sample has two real minions and two simulated ones, as far as there are such.
	sample []string
	member map[string]bool
	hasAPI bool
}

func newRoster(scenario *scenarios.Scenario) *roster {
	r := &roster{member: map[string]bool{}}
	for _, group := range scenario.Minions {
		if r.everyone = append(r.everyone, group.IDs()...); group.Real() {
			r.real = append(r.real, group.IDs()...)
		} else {
			r.simulated = append(r.simulated, group.IDs()...)
		}
	}
	for _, id := range r.everyone {
		r.member[id] = true
	}
	r.sample = slices.Concat(first(r.real, 2), first(r.simulated, 2))
	return r
}

func first(ids []string, n int) []string { return slices.Clip(ids[:min(n, len(ids))]) }

// where lists the minions for which a condition holds, which is given each one's place in the fleet.
func (r *roster) where(holds func(place int, id string) bool) (ids []string) {
	for place, id := range r.everyone {
		if holds(place, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// members sorts ids, and leaves out strangers such as the minions that have joined.
func (r *roster) members(ids []string) []string {
	return slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !r.member[id] })))
}

// few is a real minion and the simulated ones, for a job that needs many returns and no more processes.
func (r *roster) few(most int) []string {
	return slices.Concat(first(r.real, 1), first(r.simulated, most))
}
