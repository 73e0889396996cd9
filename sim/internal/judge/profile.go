package judge

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"brine/internal/event"
	"brine/sim/result"
)

// costliest is how many functions a result names for each role.
const costliest = 10

// profile sums the sampled stacks by role.
type profile map[string]*roleSamples

type roleSamples struct {
	all        int64
	own, total map[string]int64
}

func (p profile) observe(e event.Event) {
	stack, ok := e.(*event.Profiled)
	if !ok || stack.Count <= 0 {
		return
	}
	if p[stack.Role] == nil {
		p[stack.Role] = &roleSamples{own: map[string]int64{}, total: map[string]int64{}}
	}
	role, frames := p[stack.Role], strings.Split(stack.Frames, ";")
	role.all += stack.Count
	role.own[frames[len(frames)-1]] += stack.Count
	slices.Sort(frames)
	for _, function := range slices.Compact(frames) {
		role.total[function] += stack.Count
	}
}

func (p profile) report(r *result.Result) {
	for name, role := range p {
		functions := slices.SortedFunc(maps.Keys(role.own), func(a, b string) int { return cmp.Or(cmp.Compare(role.own[b], role.own[a]), cmp.Compare(a, b)) })
		summed := result.RoleProfile{Role: name, Samples: role.all}
		for _, f := range functions[:min(len(functions), costliest)] {
			summed.Functions = append(summed.Functions, result.FunctionCost{Name: f, Own: float64(role.own[f]) / float64(role.all), Total: float64(role.total[f]) / float64(role.all)})
		}
		r.Profile = append(r.Profile, summed)
	}
	slices.SortFunc(r.Profile, func(a, b result.RoleProfile) int {
		return cmp.Or(cmp.Compare(b.Samples, a.Samples), cmp.Compare(a.Role, b.Role))
	})
}
