package check

import (
	"slices"

	"brine/scenarios"
	"brine/sim/result"
)

// mostFailed is the share of a workload's submissions above which their failure is trouble by any standard.
const mostFailed = 0.5

// LookFurther adds the checks that were not asked for, and that need no threshold and nothing special of the run.
func (p *Panel) LookFurther(asked []scenarios.Check) {
	allowed := allowedIn(asked)
	layout := p.facts.layout
	asked = Expand(asked, layout)
	for _, kind := range Kinds() {
		switch options := kind.New(); options.(type) {
		case *all, *bounded, *agreement, *noStuckMinion, *authBudget, *latency, *errorRate, *noStarvation, *presence, *eventCount, *Command:
		default:
			if !isListed(asked, kind.Name) {
				p.add(scenarios.Check{Name: kind.Name, Options: options, Allow: allowed}, &finding{unasked: true})
			}
		}
	}
	for _, workload := range layout.Workloads {
		name := scenarios.WorkloadName(workload.Name)
		if !slices.ContainsFunc(asked, func(c scenarios.Check) bool {
			rate, ok := c.Options.(*errorRate)
			return ok && (rate.Workload == "" || rate.Workload == name)
		}) {
			p.add(scenarios.Check{Name: "error-rate", Options: &errorRate{scope{name}, mostFailed}, Allow: allowed}, &finding{unasked: true})
		}
	}
}

// AlsoSeen returns, after Finish, the findings of those checks that have a violation, allowed or not.
func (p *Panel) AlsoSeen() (seen []result.Check) {
	for i, found := range p.findings {
		if found.unasked && (found.Violations > 0 || len(found.Allowed) > 0) {
			seen = append(seen, found.conclude(p.examinations[i].unit))
		}
	}
	return seen
}
