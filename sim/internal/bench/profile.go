package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"brine/internal/event"
	"brine/sim/history"
	"brine/sim/internal/observe"
	"brine/sim/result"
)

const (
	// profileFor is shared among the figures that are explained, of which there are at most maxExplained.
	profileFor, maxExplained    = 30 * time.Second, 3
	profileRate, profileCallers = 100, 3
)

// profile explains the regressions, or else the CPU that changed the most. It comes after the last round, which py-spy would disturb.
func (c *comparison) profile(ctx context.Context, p *pair) {
	chosen := c.toExplain()
	for _, f := range chosen {
		fmt.Fprintf(c.Progress, "Profiling %s\n", f.name)
		diff, err := c.explain(ctx, p, f, f.profileLength()/time.Duration(len(chosen)))
		if err != nil {
			c.found.Notes = append(c.found.Notes, fmt.Sprintf("There is no profile of %s: %v", f.name, err))
			continue
		}
		c.found.Profiles = append(c.found.Profiles, diff)
	}
}

// profileLength is less for a large change, which fewer samples show.
func (f *figure) profileLength() time.Duration {
	const small, leastShare = 0.1, 0.25
	return time.Duration(float64(profileFor) * max(small/max(f.estimate(1, 1).Change, small), leastShare))
}

func (c *comparison) toExplain() (chosen []*figure) {
	estimates := map[*figure]result.Figure{}
	for _, f := range c.figures {
		// A job's process has mostly ended by the time that py-spy finds it.
		if e := f.estimate(len(c.figures), 1); f.load != nil && (f.measure != minionCPU || e.Finding == result.Regression) {
			estimates[f] = e
		}
	}
	// CPU comes first, since more of it also explains a longer wait.
	ranked := slices.SortedFunc(maps.Keys(estimates), func(a, b *figure) int {
		return cmp.Or(cmp.Compare(a.measure/latency, b.measure/latency), cmp.Compare(estimates[b].Change, estimates[a].Change))
	})
	for _, f := range ranked {
		if estimates[f].Finding == result.Regression && len(chosen) < maxExplained && !slices.ContainsFunc(chosen, func(other *figure) bool { return other.load.name == f.load.name && !c.waitsLonger(other, f) }) {
			chosen = append(chosen, f)
		}
	}
	if len(chosen) == 0 {
		return ranked[:min(len(ranked), 1)]
	}
	return chosen
}

// waitsLonger reports whether a wait grew by much more than the CPU did, so that a profile of the CPU would not explain it.
func (c *comparison) waitsLonger(cpu, wait *figure) bool {
	spent, waited := cpu.estimate(1, 1), wait.estimate(1, 1)
	grown := waited.Head - waited.Base
	if wait.measure == stalls {
		grown *= milliseconds(stallTime) * float64(wait.load.each)
	}
	return cpu.measure < latency && wait.measure >= latency && grown > 2*(spent.Head-spent.Base)*float64(cpu.load.each)
}

func (c *comparison) explain(ctx context.Context, p *pair, f *figure, length time.Duration) (result.ProfileDiff, error) {
	diff := result.ProfileDiff{Figure: f.name, Waiting: f.measure >= latency}
	// On one core, threads would be seen mostly where they had to give it up.
	free := *f.load
	if free.oneCore {
		// With more callers, each look finds more threads at work.
		free.oneCore, free.slices = false, []slice{{length: scenarioRound, callers: slices.Repeat(free.slices[0].callers, profileCallers)}}
	}
	roles, err := p.busyUnder(ctx, &free)
	if err != nil {
		return diff, err
	}
	if f.measure == minionCPU {
		roles = minions
	}
	var samplings [2]*observe.Sampling
	onBoth(func(side int) {
		samplings[side] = p.stages[side].Profiler().Sample(ctx, profileRate, diff.Waiting, roles...)
	})
	spent, began := &figure{measure: min(f.measure, minionCPU), load: &free}, time.Now()
	for err == nil && time.Since(began) < length {
		var played *round
		if played, err = p.play(ctx, &free); err == nil {
			spent.take(0, played)
		}
	}
	var stacks [2][]*event.Profiled
	var problems [2]error
	onBoth(func(side int) { stacks[side], problems[side] = samplings[side].Stop() })
	if err = cmp.Or(err, problems[base], problems[head]); err != nil || len(stacks[base]) == 0 || len(stacks[head]) == 0 {
		return diff, cmp.Or(err, errors.New("a side has no Python to sample"))
	}
	// The samples of a side stand for its CPU time, or else for the time that passed in each of its threads.
	sum, worth := total(spent.readings), [2]float64{}
	for side := range worth {
		if worth[side] = sum.cost[side] / samplesIn(stacks[side]) / sum.count; diff.Waiting {
			worth[side] = milliseconds(time.Since(began)) / ticksIn(stacks[side]) / sum.count
		}
	}
	nameAlike(stacks)
	diff.Grew, diff.Stacks = grown(stacks, worth), stackCosts(stacks, worth)
	return diff, nil
}

// busyUnder leaves out the daemons that a load does not reach, whose threads would only slow py-spy down.
func (p *pair) busyUnder(ctx context.Context, l *load) (roles []history.Role, err error) {
	const leastShare = 0.05
	if err := p.warmUp(ctx, l); err != nil {
		return nil, err
	}
	spent, all := make([]time.Duration, len(masters)), -p.cpu(masters)[head]
	for i := range masters {
		spent[i] = -p.cpu(masters[i : i+1])[head]
	}
	_, err = p.play(ctx, l)
	all += p.cpu(masters)[head]
	for i, role := range masters {
		if spent[i] += p.cpu(masters[i : i+1])[head]; role == history.RoleMaster || spent[i].Seconds() > leastShare*all.Seconds() {
			roles = append(roles, role)
		}
	}
	return roles, err
}

func onBoth(do func(side int)) {
	var both sync.WaitGroup
	both.Go(func() { do(base) })
	do(head)
	both.Wait()
}

func samplesIn(stacks []*event.Profiled) (samples float64) {
	for _, stack := range stacks {
		samples += float64(stack.Count)
	}
	return samples
}

// ticksIn is how often py-spy looked, which on a busy machine is less often than it was asked to.
// Each look finds every main thread, and most roles have one process.
func ticksIn(stacks []*event.Profiled) float64 {
	ofMainThreads := map[string]float64{}
	for _, stack := range stacks {
		if strings.HasPrefix(stack.Frames, "<module> ") {
			ofMainThreads[stack.Role] += float64(stack.Count)
		}
	}
	if counts := slices.Sorted(maps.Values(ofMainThreads)); len(counts) > 0 {
		return counts[len(counts)/2]
	}
	return float64(stacks[0].Count)
}

func stackCosts(stacks [2][]*event.Profiled, worth [2]float64) map[string][]result.StackCost {
	byRole := map[string][]result.StackCost{}
	for side := range stacks {
		for _, stack := range stacks[side] {
			var cost [2]float64
			cost[side] = float64(stack.Count) * worth[side]
			byRole[stack.Role] = append(byRole[stack.Role], result.StackCost{Frames: strings.Split(stack.Frames, ";"), Base: cost[base], Head: cost[head]})
		}
	}
	return byRole
}
