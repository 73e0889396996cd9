package capacity

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"brine/internal/exit"
	"brine/internal/salt/match"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/result"
)

const (
	// A costly request is measured on so few minions that each has a turn or two, which keeps the mix.
	fewMinions = 24
	// warmUp lets each worker load its modules, and the measurement starts a pause after it.
	warmUp, measuredFrom = 3 * time.Second, 6 * time.Second
	measuredFor          = 16 * time.Second
	// A load is measured at the whole fleet's pace, within these bounds on its units a second.
	slowestPace, fastestPace = 5, 150
	// noSchedule is in the error of a member that the workload schedule finds nothing to run on.
	noSchedule = "has no schedule"
)

// demand is one part of the whole fleet's load. Its unit is one request or job of one minion.
type demand struct {
	name, kind string
	// workload is YAML, whose pace is to be replaced.
	workload string
	groups   scenarios.GroupName
	// perSecond is the steady rate, and once is the number that come at once and not again.
	perSecond, once float64
	// growsWithFleet is false of a rate that is the same for any fleet.
	growsWithFleet bool
	// fansOut is set if each submission goes to a whole group, and costly if each unit has a pillar rendered.
	fansOut, costly, appliesStates bool
}

func demandOf(s *scenarios.Scenario, i int) (demand, error) {
	w := s.Workloads[i]
	d := demand{name: w.Name, kind: w.Kind, workload: s.WorkloadYAML(i), groups: w.Minions, costly: w.Kind == "pillar" || w.Kind == "schedule"}
	if job, is := w.Options.(interface {
		Calls() string
		FansOut() bool
	}); is {
		d.appliesStates = w.Kind == "state" || strings.HasPrefix(job.Calls(), "state.")
		d.costly, d.fansOut = d.appliesStates || strings.Contains(job.Calls(), "pillar"), job.FansOut()
	}
	d.fansOut = (d.fansOut && w.EveryMinion == 0) || w.Kind == "batch"
	d.growsWithFleet = d.fansOut || w.EveryMinion > 0
	switch {
	case w.Kind == "promises":
		return d, exit.Badf("the workload %s tests Salt's promises, which is no load to size for", w.Name)
	case w.Rate > 0:
		d.perSecond = float64(w.Rate+cmp.Or(w.RampTo, w.Rate)) / 2
	case w.Every > 0:
		d.perSecond = float64(w.Burst+w.Concurrency) / w.Every.Seconds()
	case w.Burst > 0:
		d.once = float64(w.Burst)
	default:
		return d, exit.Badf("the workload %s sends as fast as the master answers, so no master is large enough; give it every, or a rate", w.Name)
	}
	if d.perSecond *= w.For.Seconds() / s.Duration.Seconds(); d.fansOut {
		members := float64(s.Count(w.Minions))
		d.perSecond, d.once = d.perSecond*members, d.once*members
	}
	return d, nil
}

// highstateOf is there for the burst in which everyone applies.
func highstateOf(s *scenarios.Scenario) demand {
	var names []string
	for _, group := range s.Minions {
		names = append(names, group.Name)
	}
	return demand{name: "highstate", kind: "state", workload: "{kind: state, sls: highstate}", groups: scenarios.GroupName(strings.Join(names, ",")), fansOut: true, costly: true, appliesStates: true}
}

// ownJobs is what minions run unasked, as those of the largest run showed it.
func (s *sizing) ownJobs(b *base) demand {
	d := demand{name: "own-jobs", kind: "schedule", workload: "{kind: schedule}", growsWithFleet: true, costly: true}
	var names []string
	for _, group := range b.large.usage.header.Layout.Groups {
		var perSecond float64
		for _, id := range group.IDs {
			perSecond += b.large.usage.scheduled[id]
		}
		if whole := s.full.Group(scenarios.GroupName(group.Name)); perSecond > 0 && !whole.SkipOwnJobs {
			names, d.perSecond = append(names, group.Name), d.perSecond+perSecond*float64(whole.Count)/float64(len(group.IDs))
		}
	}
	d.groups = scenarios.GroupName(strings.Join(names, ","))
	return d
}

// load is a demand, and what one unit of it costs.
type load struct {
	demand
	cost
	measured int64
	// publishes is how many jobs each unit sends to every subscriber, and ranOn how many subscribers there were.
	publishes, ranOn float64
	// busy is the seconds for which it holds a worker, also while that waits.
	busy          float64
	jobCacheBytes float64
	parts         []result.RequestShare
	// memory is the master's most, and workerMemory that of one worker.
	memory, workerMemory float64
}

func (s *sizing) measureDemand(ctx context.Context, d demand, b *base) (load, error) {
	if d.kind == "join" {
		return load{demand: d, cost: b.start, measured: int64(b.large.result.Minions.Planned)}, nil
	}
	minions := min(fewMinions, s.upTo)
	if d.fansOut && !d.costly {
		minions = b.large.result.Minions.Planned
	}
	s.sayf("measuring %s, with %d minions", d.name, minions)
	run, err := s.measure(ctx, d.name, minions, s.assignmentsFor(d, minions)...)
	if err != nil {
		return load{}, err
	}
	var all int64
	l := load{demand: d, ranOn: float64(run.result.Minions.Planned), memory: float64(run.result.Master.PeakMemoryBytes)}
	for _, w := range run.result.Workloads {
		l.measured = cmp.Or(w.EachMinion, &w.Tally).OK
		all += l.measured
	}
	if l.measured == 0 {
		return l, &exit.Error{Code: exit.Inconclusive, Err: fmt.Errorf("no submission of %s got through", d.name)}
	}
	u := run.usage
	if last := len(u.header.Layout.Workloads) - 1; u.header.Layout.Workloads[last].Publishes {
		l.publishes = float64(run.result.Workloads[last].OK) / float64(l.measured)
	}
	during := span{u.phases[history.PhaseLoad], u.phases[history.PhaseStop]}
	if !d.costly {
		during.from += measuredFrom - time.Second
	}
	l.cost = u.costOver(during).plus(b.idle, -during.length().Seconds()).times(1 / float64(l.measured))
	l.jobCacheBytes, l.workerMemory = float64(u.jobCacheBytes)/float64(all), u.workerMemory()
	for _, part := range cmp.Or(run.result.Requests, &result.Requests{}).ByPart {
		part.MasterSeconds /= float64(all)
		l.parts = append(l.parts, part)
	}
	// Requests that go one at a time wait in no queue.
	if !d.fansOut || d.appliesStates {
		l.busy = meanOverlap(u.requests, during) * during.length().Seconds() / float64(l.measured)
	}
	return l, nil
}

// assignmentsFor gives the demand one caller, who keeps to the whole fleet's pace as far as the machine allows.
func (s *sizing) assignmentsFor(d demand, minions int) []string {
	fansOut, stepNames := d.fansOut && !d.appliesStates, []string{"warm-up", "measured"}
	if d.costly { // The pillars at the start have warmed the workers.
		stepNames = stepNames[1:]
	}
	assignments := []string{"workloads=[" + strings.Repeat("{}, ", len(stepNames)) + "]"}
	set := func(prefix string, settings ...string) {
		for _, setting := range settings {
			assignments = append(assignments, prefix+setting)
		}
	}
	every := time.Duration(float64(time.Second) / min(max(d.perSecond, slowestPace), fastestPace))
	if fansOut {
		every = min(every*time.Duration(minions), measuredFor/4)
	} else if !d.fansOut {
		set("master.absent_keys=", fmt.Sprint(s.full.Count("")+s.full.Master.AbsentKeys-minions))
	}
	for i, name := range stepNames {
		prefix := fmt.Sprintf("workloads.%d", i)
		set(prefix, "="+d.workload, ".name="+name, ".minions=["+string(d.groups)+"]", ".concurrency=1", ".timeout=")
		set(prefix, ".rate=", ".ramp_to=", ".arrivals=", ".burst=", ".every_minion=", ".every=", ".at=", ".for=")
		switch {
		case name == "warm-up":
			set(prefix, fmt.Sprint(".for=", warmUp))
		case d.costly:
			set("duration=", fmt.Sprint(measuredFrom+measuredFor))
			set(prefix, fmt.Sprint(".every=", every))
		default:
			set("duration=", fmt.Sprint(measuredFrom+measuredFor))
			set(prefix, fmt.Sprint(".every=", every), fmt.Sprint(".at=", measuredFrom))
		}
		if d.fansOut && d.appliesStates { // One at a time, and without a publish for each.
			set(prefix, ".via=schedule", ".absent=")
		} else if !d.fansOut && (d.kind == "job" || d.kind == "state") { // Its pace may have said so.
			set(prefix, ".spread=true")
		}
	}
	for _, group := range s.full.Minions {
		set("minions."+group.Name, fmt.Sprint(".skip_first_pillar=", !d.costly && fansOut))
		set("minions."+group.Name+".behaviour", withoutDelay(group, d)...)
	}
	return assignments
}

// withoutDelay takes out a group's own run times and failures, which cost a master nothing.
func withoutDelay(group scenarios.Group, d demand) (settings []string) {
	coversStates := false
	for _, pattern := range slices.Sorted(maps.Keys(group.Behaviour)) {
		settings, coversStates = append(settings, "."+pattern+".time=1ms", "."+pattern+".fail=0%"), coversStates || match.Glob(pattern, "state.apply")
	}
	if !coversStates && (d.appliesStates || (d.kind == "schedule" && len(settings) == 0)) {
		return []string{"={state.*: {time: 1ms}}"}
	}
	return settings
}
