package capacity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"brine/sim/result"
)

const (
	// full is the share of a resource from which it counts as used up.
	full = 0.85
	// fairShare is the most of the busy cores, or of the time, that the generator or other programs may take if a failure is to be the master's.
	fairShare = 0.2
)

// strain is the state of a run at its worst. CPU is in cores.
type strain struct {
	cores, master, generator float64
	// others is what other programs used, or 0 if that is not known.
	others float64
	// stalled is the share of the time for which brine did not get to run.
	stalled float64
	// kinds has the master's processes by title, the busiest first, and hottest its busiest single process.
	kinds   []processKind
	hottest processKind
	// inFlight is the mean number of requests that waited for a reply.
	inFlight         float64
	workers          int
	shed             int64
	outOfDescriptors bool
	// memory is the share of the machine's that the master had at its peak.
	memory float64
}

type processKind struct {
	title string
	count int
	cores float64
}

func strainOf(u *usage, judged *result.Result, machine meter) strain {
	worst, layout := u.strained(), u.header.Layout
	s := strain{
		cores: cmp.Or(u.header.Repeat.CPUQuota, float64(u.header.Repeat.Cores)), master: u.masterCores(worst), generator: u.generatorCores(worst),
		stalled: meanOverlap(u.stalls, worst), inFlight: meanOverlap(u.requests, worst), workers: layout.Workers * layout.Masters,
		shed: u.shed, outOfDescriptors: u.outOfDescriptors,
	}
	s.others = max(machine.cores(worst)-s.master-s.generator, 0)
	if total := u.header.Repeat.MemoryBytes; total > 0 {
		s.memory = float64(judged.Master.PeakMemoryBytes) / float64(total)
	}
	kinds := map[string]processKind{}
	for _, p := range u.processes {
		cores, title := p.cores(worst), strings.TrimRight(p.title, "-0123456789")
		if cores == 0 {
			continue
		}
		kinds[title] = processKind{title, kinds[title].count + 1, kinds[title].cores + cores}
		if cores > s.hottest.cores {
			s.hottest = processKind{p.title, 1, cores}
		}
	}
	s.kinds = slices.SortedFunc(maps.Values(kinds), func(a, b processKind) int {
		return cmp.Or(cmp.Compare(b.cores, a.cores), cmp.Compare(a.title, b.title))
	})
	return s
}

// saturation looks at the generator first, so that its limit is never taken for the master's.
func (s strain) saturation() *result.Saturation {
	say := func(resource result.Resource, format string, args ...any) *result.Saturation {
		return &result.Saturation{Resource: resource, Text: fmt.Sprintf(format, args...)}
	}
	coresFull := s.master+s.generator+s.others >= full*s.cores
	switch {
	case s.shed > 0:
		return say(result.ResourceGenerator, "the generator: it could not send %d submissions", s.shed)
	case coresFull && s.others > fairShare*s.cores:
		return say(result.ResourceOthers, "the cores, through other programs, which used %.2f: %s", s.others, s.shares())
	case coresFull && s.generator > fairShare*(s.master+s.generator):
		return say(result.ResourceGenerator, "the cores, of which the generator took too much to blame the master: %s", s.shares())
	case s.stalled > fairShare:
		return say(result.ResourceGenerator, "the generator: it was stalled for %.0f%% of the time; %s", 100*s.stalled, s.shares())
	case s.outOfDescriptors:
		return say(result.ResourceDescriptors, "open files: a daemon logged that it had too many; raise ulimit -n")
	case s.memory >= full:
		return say(result.ResourceMemory, "memory: the master had %.0f%% of the machine's", 100*s.memory)
	case coresFull:
		return say(result.ResourceCores, "the cores: %s%s", s.shares(), s.busiest())
	case len(s.kinds) > 1 && s.hottest.cores >= full:
		// A master that is one process has threads, and is not held to one core.
		return say(result.ResourceProcess, "one process: %s used %.0f%% of a core; %s", s.hottest.title, 100*s.hottest.cores, s.shares())
	case s.workers > 0 && s.inFlight >= float64(s.workers):
		return say(result.ResourceWorkers, "the workers: %.0f requests were in flight for %d of them, with cores to spare; %s%s", s.inFlight, s.workers, s.shares(), s.busiest())
	}
	return say(result.ResourceUnknown, "nothing that brine measures: %s", s.shares())
}

func (s strain) shares() string {
	if len(s.kinds) == 0 {
		return fmt.Sprintf("of %.3g cores the generator used %.2f, and no use by the master was seen", s.cores, s.generator)
	}
	return fmt.Sprintf("of %.3g cores the master used %.2f and the generator %.2f", s.cores, s.master, s.generator)
}

func (s strain) busiest() string {
	if len(s.kinds) < 2 {
		return ""
	}
	var parts []string
	for _, kind := range s.kinds[:min(len(s.kinds), 3)] {
		parts = append(parts, fmt.Sprintf("%d × %s %.2f", kind.count, kind.title, kind.cores))
	}
	return " (" + strings.Join(parts, ", ") + ")"
}
