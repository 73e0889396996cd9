package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/history"
)

// Loss is a planned fault that can leave a request of a minion's without an answer.
type Loss struct {
	// Group is "" for every group.
	Group string
	// Until is the end of the fault's window.
	Until time.Duration
	// Request is the kind that it destroys, unless it is a Crash, which takes whatever the master held.
	Request event.Request
	Crash   bool
}

// Foresee warns of the timers and jobs in a scenario that can outlast its waits.
func Foresee(scenario *scenarios.Scenario, layout history.Layout, losses []Loss) (warnings []string) {
	warn := func(w watch, all []deadline) {
		if len(all) == 0 {
			return
		}
		if d := slices.MaxFunc(all, func(a, b deadline) int { return cmp.Compare(a.at, b.at) }); d.at > w.to {
			warnings = append(warnings, fmt.Sprintf("%s is %v, and after that %s: %s", w.wait, w.length(), d.what,
				d.advice(fmt.Sprintf("raise %s to %v", w.wait, wholeSeconds(d.at+leeway-w.from)))))
		}
	}
	calm := scenario.Duration
	if len(scenario.Faults) > 0 {
		last := slices.MaxFunc(scenario.Faults, func(a, b scenarios.Fault) int { return cmp.Compare(a.At+a.For, b.At+b.For) })
		calm = last.At + last.For
	}
	var awaited []deadline
	for _, c := range Expand(scenario.Checks, layout) {
		switch options := c.Options.(type) {
		case *noStuckMinion:
			var all []deadline
			for _, group := range layout.Groups {
				all = append(all, foreseenLosses(group, losses, ping)...)
			}
			warn(watch{span{calm, calm + options.within()}, Probe}, all)
		case *noLostReturn:
			awaited = append(awaited, options.foresee(scenario, layout, losses)...)
		case *terminates:
			awaited = append(awaited, foreseenCalls(scenario, layout)...)
		}
	}
	warn(watch{span{scenario.Duration, scenario.Duration + scenario.Drain}, Drain}, awaited)
	return warnings
}

func foreseenLosses(group history.Group, losses []Loss, waitedFor errand) (all []deadline) {
	for _, loss := range losses {
		switch {
		case !scenarios.GroupName(loss.Group).Includes(group.Name):
		case loss.Crash:
			all = append(all, afterCrash(loss.Until, group.Timers, waitedFor, false)...)
		default:
			all = append(all, afterLoss(loss.Request, loss.Until, group.Timers, waitedFor)...)
		}
	}
	return all
}

func (n noLostReturn) foresee(scenario *scenarios.Scenario, layout history.Layout, losses []Loss) (all []deadline) {
	for i, w := range layout.Workloads {
		switch sent := lastSend(scenario.Workloads[i]); {
		case !w.Publishes:
		case n.Deadline > 0:
			all = append(all, deadline{at: sent + n.Deadline, reason: ownLimit})
		default:
			all = append(all, deadline{at: sent + w.RunTime, reason: jobRuns})
			for _, group := range layout.Groups {
				if scenarios.GroupName(w.Group).Includes(group.Name) {
					all = append(all, foreseenLosses(group, losses, errandOf(&w))...)
				}
			}
		}
	}
	return all
}

// foreseenCalls takes any fault for one that may keep a minion from answering.
func foreseenCalls(scenario *scenarios.Scenario, layout history.Layout) (all []deadline) {
	for i, w := range layout.Workloads {
		if sent := lastSend(scenario.Workloads[i]); w.Publishes && w.Via != "client" {
			all = append(all, deadline{at: sent + w.RunTime, reason: jobRuns})
			if len(scenario.Faults) > 0 {
				all = append(all, deadline{at: sent + w.Timeout + layout.GatherTimeout, reason: callerWaits})
			}
		}
	}
	return all
}

func lastSend(w scenarios.Workload) time.Duration {
	if w.Burst > 0 && w.Every == 0 {
		return w.At
	}
	return w.At + w.For
}
