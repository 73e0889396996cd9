package check

import (
	"slices"
	"time"

	"brine/scenarios"
	"brine/sim/history"
)

// leastSoak is the shortest load in which a daemon's warming up can be told from a leak.
const leastSoak = 2 * time.Minute

// all stands for other checks, and Expand puts those in its place.
type all struct{}

func (all) start(*facts, *finding) examination { return examination{} }

// Expand replaces "all" with the checks that suit a run, less those that are listed by name.
// With or without it, a workload brings the checks that it makes comparisons for, or a wrong result would pass.
func Expand(checks []scenarios.Check, layout history.Layout) []scenarios.Check {
	isAll := func(c scenarios.Check) bool { return c.Name == "all" }
	at := slices.IndexFunc(checks, isAll)
	var implied []scenarios.Check
	for _, kind := range Kinds() {
		if options := kind.New(); !isListed(checks, kind.Name) && (at >= 0 && suits(options, layout) || isCompared(layout, kind.Name)) {
			implied = append(implied, scenarios.Check{Name: kind.Name, Options: options, Allow: allowedIn(checks)})
		}
	}
	if at < 0 {
		at = len(checks)
	}
	return slices.DeleteFunc(slices.Concat(checks[:at], implied, checks[at:]), isAll)
}

// allowedIn returns the scenario's known defects, which each of its checks carries.
func allowedIn(checks []scenarios.Check) *[]scenarios.Pattern {
	if len(checks) == 0 {
		return nil
	}
	return checks[0].Allow
}

// suits reports whether a check needs no threshold, and the run may give it something to examine.
func suits(options any, layout history.Layout) bool {
	switch options.(type) {
	case *latency, *errorRate, *noStarvation, *compared, *eventCount, *Command:
		return false
	case *healthy:
		return !layout.Unwatched
	case *bounded:
		return !layout.Unwatched && layout.Duration >= leastSoak
	case *presence:
		return layout.Presence && !layout.Cluster
	case *agreement:
		return layout.Masters > 1
	case *noStuckMinion:
		return len(layout.Faults) > 0
	}
	return true
}

func isListed(checks []scenarios.Check, name string) bool {
	return slices.ContainsFunc(checks, func(c scenarios.Check) bool { return c.Name == name })
}

func isCompared(layout history.Layout, name string) bool {
	return slices.ContainsFunc(layout.Workloads, func(w history.Workload) bool { return w.Compares != nil && slices.Contains(*w.Compares, name) })
}
