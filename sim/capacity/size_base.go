package capacity

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"brine/scenarios"
	"brine/sim/history"
)

const (
	smallFleet = 6
	// startBudget bounds the time that the larger fleet takes to come up.
	startBudget = 30 * time.Second
	// The master is left alone until probeFrom, with maintenance in short rounds, and then sent one ping at a time.
	idleFrom, probeFrom, probeFor = time.Second, 9 * time.Second, 6 * time.Second
	shortRound                    = 2 * time.Second
)

// The names of the processes that are told apart. The whole is the master with its API.
const (
	whole       = ""
	workers     = "MWorker"
	maintenance = "Maintenance"
	publisher   = "PubServerChannel"
	// soleWorker is one that does the work of the whole pool, as in Salt 3008 over TCP.
	soleWorker = "MWorker (one serves all requests)"
)

// cost is CPU seconds, of the whole and of each kind of process.
type cost map[string]float64

func (c cost) plus(other cost, factor float64) cost {
	sum := cost{}
	maps.Copy(sum, c)
	for name, seconds := range other {
		sum[name] = max(sum[name]+factor*seconds, 0)
	}
	return sum
}

func (c cost) times(factor float64) cost { return cost{}.plus(c, factor) }

// kindOf names a process by the role that Salt puts at the end of its title.
func kindOf(title string) string {
	name := title[strings.LastIndexByte(title, ' ')+1:]
	name, _, _ = strings.Cut(name, ".")
	if name, _, _ = strings.Cut(name, "("); strings.HasPrefix(name, workers+"-") {
		return workers
	}
	return cmp.Or(name, "unnamed")
}

func (u *usage) costOver(s span) cost {
	c, busiestWorker, pool := cost{whole: u.masterCPU(s).Seconds()}, 0.0, 0
	for _, p := range u.processes {
		seconds := p.cores(s) * s.length().Seconds()
		if c[kindOf(p.title)] += seconds; kindOf(p.title) == workers {
			busiestWorker, pool = max(busiestWorker, seconds), pool+1
		}
	}
	const nearlyAll, enoughToTell = 0.9, 0.5
	if pool > 1 && busiestWorker > nearlyAll*c[workers] && busiestWorker > enoughToTell {
		c[soleWorker] = busiestWorker
	}
	return c
}

func (u *usage) workerMemory() float64 {
	var sum, pool float64
	for _, p := range u.processes {
		if kindOf(p.title) == workers {
			sum, pool = sum+float64(p.memory), pool+1
		}
	}
	return sum / max(pool, 1)
}

// holding is what the processes of one kind have at most.
type holding struct{ memory, descriptors float64 }

func (u *usage) holdings() map[string]holding {
	all := map[string]holding{}
	for _, p := range u.processes {
		sum := all[kindOf(p.title)]
		all[kindOf(p.title)] = holding{sum.memory + float64(p.memory), sum.descriptors + float64(p.descriptors)}
	}
	return all
}

// line is a figure that grows with the fleet.
type line struct{ minions, figure, slope float64 }

func (l line) at(minions float64) float64 { return max(l.figure+l.slope*(minions-l.minions), 0) }

// base is what a master takes for a fleet that asks for nothing, from runs with two sizes of it.
type base struct {
	large outcome
	// idle is for each second, without maintenance, and start for one minion to come up.
	idle, start cost
	// maintenance is in cores. Descriptors are those of the process that has most.
	maintenance, memory, descriptors line
	// broadcast is the CPU seconds to send one job to one more subscriber.
	broadcast float64
	workers   int
	retention time.Duration
	// withoutPillar is set if the fleet skips the first pillar, which these runs have and which leaves workers larger.
	withoutPillar bool
}

func (s *sizing) measureBase(ctx context.Context) (*base, error) {
	run := func(minions int) (outcome, error) {
		s.sayf("measuring a master at rest, with %d minions", minions)
		assignments := []string{
			fmt.Sprint("duration=", probeFrom+probeFor), fmt.Sprint("master.config.loop_interval=", shortRound.Seconds()),
			fmt.Sprint("master.absent_keys=", s.full.Count("")+s.full.Master.AbsentKeys-minions),
			fmt.Sprintf("workloads=[{kind: job, minions: %s, spread: true, concurrency: 1, every: 25ms, at: %v}]", s.full.Minions[0].Name, probeFrom),
		}
		for _, group := range s.full.Minions {
			assignments = append(assignments, "minions."+group.Name+".skip_first_pillar=false")
		}
		return s.measure(ctx, "at-rest", minions, assignments...)
	}
	const leastRatio = 4
	small, err := run(max(min(smallFleet, s.upTo/leastRatio), len(s.full.Minions)))
	if err != nil {
		return nil, err
	}
	few := small.result.Minions
	affordable := int(startBudget.Seconds() / max(few.ReadySeconds, 0.001) * float64(few.Planned))
	large, err := run(min(s.upTo, max(affordable, leastRatio*few.Planned)))
	if err != nil {
		return nil, err
	}
	round := time.Minute
	if seconds, given := s.full.Master.Config.Int("loop_interval"); given {
		round = time.Duration(seconds) * time.Second
	}
	b := fitBase(small, large, round)
	b.withoutPillar = !slices.ContainsFunc(s.full.Minions, func(g scenarios.Group) bool { return !g.SkipFirstPillar })
	return b, nil
}

// fitBase takes maintenance to come once in each round, unless an overlay kept the runs from shortening that.
func fitBase(small, large outcome, round time.Duration) *base {
	few, many := float64(small.result.Minions.Planned), float64(large.result.Minions.Planned)
	fit := func(figure func(*usage) float64) line {
		l := line{minions: many, figure: figure(large.usage)}
		if many > few {
			l.slope = max(l.figure-figure(small.usage), 0) / (many - few)
		}
		return l
	}
	layout := large.usage.header.Layout
	b := &base{large: large, workers: layout.Workers, retention: retentionOf(large.usage.header)}
	b.idle = small.usage.atRest().plus(large.usage.atRest(), 1).times(0.5)
	b.idle[whole], b.idle[maintenance] = max(b.idle[whole]-b.idle[maintenance], 0), 0
	shortened := 1.0
	if layout.Upkeep.Round == shortRound {
		shortened = shortRound.Seconds() / max(round.Seconds(), 1)
	}
	b.maintenance = fit(func(u *usage) float64 { return shortened * u.atRest()[maintenance] })
	b.broadcast = fit((*usage).costOfSending).slope

	// The first minions also pay for each worker's first pillar.
	if b.start = large.usage.costOfStart().times(1 / many); many >= 2*few {
		b.start = large.usage.costOfStart().plus(small.usage.costOfStart(), -1).times(1 / (many - few))
	}
	b.memory = line{minions: many, figure: float64(large.result.Master.PeakMemoryBytes)}
	for kind := range large.usage.holdings() {
		descriptors := fit(func(u *usage) float64 { return u.holdings()[kind].descriptors })
		// The memory of the others differs between two runs for other reasons than the fleet.
		if descriptors.slope >= 0.5 {
			b.memory.slope += fit(func(u *usage) float64 { return u.holdings()[kind].memory }).slope
		}
		if descriptors.slope > b.descriptors.slope || b.descriptors == (line{}) {
			b.descriptors = descriptors
		}
	}
	return b
}

func (u *usage) atRest() cost {
	began := u.phases[history.PhaseLoad]
	rest := u.within(span{began + idleFrom, began + probeFrom})
	return u.costOver(rest).times(1 / rest.length().Seconds())
}

func (u *usage) costOfStart() cost {
	return u.costOver(span{u.phases[history.PhaseFleet], u.phases[history.PhaseLoad]})
}

// costOfSending is what a ping cost the publisher, or the whole of a master that has none of its own.
func (u *usage) costOfSending() float64 {
	spent := u.costOver(span{u.phases[history.PhaseLoad] + probeFrom - time.Second, u.phases[history.PhaseStop]})
	seconds, apart := spent[publisher]
	if !apart {
		seconds = spent[whole]
	}
	return seconds / float64(max(len(u.succeeded), 1))
}

func retentionOf(header history.Header) time.Duration {
	for _, option := range header.Options {
		var hours float64
		if option.Of == "master" && option.Name == "keep_jobs" && json.Unmarshal(option.Value, &hours) == nil && hours > 0 {
			return time.Duration(hours * float64(time.Hour))
		}
	}
	return cmp.Or(header.Layout.Upkeep.JobRetention, 24*time.Hour)
}
