package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"brine/internal/event"
	"brine/sim/history"
)

const (
	// maxFollowed bounds the series that are gathered for each role, and maxDrawn those on one chart.
	maxFollowed = 1000
	maxDrawn    = 40
	// maxRemembered bounds the processes whose last CPU time is kept, as real minions fork for every job.
	maxRemembered = 100_000
)

// processes gathers a series for each process of a master or API, and one for each other daemon as a whole.
type processes struct {
	grid
	series map[history.Role]map[processKey]*processSeries
	last   map[processKey]cpuReading
	// first is the time of the first sample.
	first time.Duration
}

type processKey struct {
	daemon string
	pid    int
}

type cpuReading struct{ at, cpu time.Duration }

type processSeries struct {
	processKey
	title               string
	memory, descriptors points
	// busy is the CPU used in each bin, and watched the share of the bin that samples cover.
	busy, watched points
	// The latest sampling, as far as it has been read.
	at     time.Duration
	sample history.Usage
}

func newProcesses(g grid) *processes {
	return &processes{grid: g, series: map[history.Role]map[processKey]*processSeries{}, last: map[processKey]cpuReading{}}
}

func (p *processes) observe(e event.Event) {
	sampled, ok := e.(*event.Sampled)
	if !ok {
		return
	}
	p.first = cmp.Or(p.first, sampled.At)
	usage, process := sampled.Usage, processKey{sampled.Daemon, sampled.Usage.PID}
	s := p.seriesOf(usage.Role, process)
	if s == nil {
		return
	}
	if s.at != sampled.At {
		if s.at != 0 {
			p.spread(s.watched, s.at, sampled.At, 1)
		}
		s.at, s.sample = sampled.At, history.Usage{}
	}
	s.title = usage.Title
	s.sample.Memory += usage.Memory
	s.sample.Descriptors += usage.Descriptors
	s.memory.raise(p.bin(sampled.At), float64(s.sample.Memory))
	s.descriptors.raise(p.bin(sampled.At), float64(s.sample.Descriptors))
	if last, ok := p.last[process]; ok && usage.CPU >= last.cpu && sampled.At > last.at {
		p.spread(s.busy, last.at, sampled.At, 100*float64(usage.CPU-last.cpu)/float64(sampled.At-last.at))
	}
	if len(p.last) >= maxRemembered {
		clear(p.last)
	}
	p.last[process] = cpuReading{sampled.At, usage.CPU}
}

func (p *processes) seriesOf(role history.Role, key processKey) *processSeries {
	switch role {
	case history.RoleMaster, history.RoleAPI:
	case history.RoleSyndic, history.RoleMinion, history.RoleGenerator:
		key.pid = 0
	default:
		return nil
	}
	if p.series[role] == nil {
		p.series[role] = map[processKey]*processSeries{}
	}
	s := p.series[role][key]
	if s == nil && len(p.series[role]) < maxFollowed {
		s = &processSeries{processKey: key, memory: p.gaps(), descriptors: p.gaps(), busy: p.gaps(), watched: p.gaps()}
		p.series[role][key] = s
	}
	return s
}

// busiest returns those of a role's series that used the most CPU, in the order of their names, and how many there are in all.
func (p *processes) busiest(role history.Role) (drawn []*processSeries, total int) {
	byName := func(a, b *processSeries) int {
		return cmp.Or(cmp.Compare(a.daemon, b.daemon), cmp.Compare(a.pid, b.pid))
	}
	all := slices.SortedFunc(maps.Values(p.series[role]), byName)
	slices.SortStableFunc(all, func(a, b *processSeries) int { return cmp.Compare(b.busy.sum(), a.busy.sum()) })
	drawn = all[:min(len(all), maxDrawn)]
	slices.SortFunc(drawn, byName)
	return drawn, len(all)
}

// cpu is in percent of one core.
func (s *processSeries) cpu() points {
	cpu := slices.Clone(s.busy)
	for i := range cpu {
		cpu[i] /= s.watched[i]
	}
	return cpu
}

// label ends with the last word of the title, which is where Salt puts a process's role.
func (s *processSeries) label(oneDaemon bool) string {
	if s.pid == 0 {
		return s.daemon
	}
	if words := strings.Fields(s.title); len(words) > 0 && !strings.ContainsAny(words[len(words)-1], "/=") {
		role, _, _ := strings.Cut(words[len(words)-1], "._")
		if oneDaemon {
			return fmt.Sprintf("%s (%d)", role, s.pid)
		}
		return fmt.Sprintf("%s %s (%d)", s.daemon, role, s.pid)
	}
	return fmt.Sprintf("%s (%d)", s.daemon, s.pid)
}
