package capacity

import (
	"context"
	"fmt"
	"path"
	"time"

	"brine/internal/py/value"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/result"
)

// Each kind of request is measured in a run of its own, with the scenario's master, pillar and
// grains. A closed loop gives any master as much as it can take, and the warm-up leaves out
// the modules that each of Salt's workers loads for its first request.
const (
	costMinions = 200
	costLoad    = 6 * time.Second
	costWarmUp  = 2 * time.Second
)

// costWorkloads are by the kind of request that they make.
var costWorkloads = []struct{ kind, workload string }{
	{"pillar", "{kind: pillar, concurrency: 8}"},
	{"file", "{kind: file, concurrency: 8, size: 4KiB}"},
	{"return", "{kind: job, concurrency: 1, function: test.ping}"},
}

// spending is CPU time, and the requests that it went on.
type spending struct {
	cpu      time.Duration
	requests int64
}

func (s spending) cost(kind, problem string) result.RequestCost {
	switch {
	case s.requests > 0 && s.cpu > 0:
		return result.RequestCost{Kind: kind, Requests: s.requests, CPUMS: float64(s.cpu) / float64(s.requests) / float64(time.Millisecond)}
	case problem == "":
		problem = "the master finished too few requests"
	}
	return result.RequestCost{Kind: kind, Problem: problem}
}

func (u *usage) masterCPU(s span) time.Duration {
	return time.Duration(u.masterCores(s) * float64(s.length()))
}

func (u *usage) steadySpending(kind string) spending {
	steady := u.within(span{u.phases[history.PhaseLoad] + costWarmUp, u.phases[history.PhaseDrain]})
	ends := u.succeeded
	if kind == "return" {
		ends = u.returned
	}
	spent := spending{cpu: u.masterCPU(steady)}
	for _, at := range ends {
		if steady.from <= at && at < steady.to {
			spent.requests++
		}
	}
	return spent
}

// measureCosts finds the master's CPU time for a sign-in, a pillar, a file and a return.
func (s *search) measureCosts(ctx context.Context, dir string, settings []string, group *scenarios.Group) []result.RequestCost {
	fleet, err := value.ToJSON(value.NewMap(
		"name", group.Name, "count", costMinions, "ids", group.IDStyle, "skip_first_pillar", true, "skip_own_jobs", true,
		"grains", value.NewMap().Update(group.Grains), "varied_grains", value.NewMap().Update(group.VariedGrains)))
	if err != nil {
		return []result.RequestCost{{Kind: "sign-in", Problem: err.Error()}}
	}
	var costs []result.RequestCost
	var signIns spending
	for _, each := range costWorkloads {
		if !hasTime(ctx, costLoad) {
			break
		}
		s.sayf("measuring the master's CPU per %s", each.kind)
		run := s.run(ctx, path.Join(dir, "cost-"+each.kind), settings, []string{
			"minions=[" + string(fleet) + "]", "workloads=[" + each.workload + "]", "faults=[]", "checks=[{error-rate: {max: 0%}}]",
			fmt.Sprint("duration=", costLoad), "drain=1m", "master.count=1", "master.api=none", fmt.Sprint("minions.0.count=", costMinions),
		})
		if ctx.Err() != nil {
			break
		} else if !run.passed() {
			costs = append(costs, spending{}.cost(each.kind, run.reasons()[0]))
			continue
		}
		costs = append(costs, run.usage.steadySpending(each.kind).cost(each.kind, ""))
		signIns.cpu += run.usage.masterCPU(span{run.usage.phases[history.PhaseFleet], run.usage.phases[history.PhaseLoad]})
		signIns.requests += int64(run.result.Minions.Planned)
	}
	return append([]result.RequestCost{signIns.cost("sign-in", "no run came to a pass")}, costs...)
}
