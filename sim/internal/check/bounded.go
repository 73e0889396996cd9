package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/history"
)

type bounded struct {
	Growth     scenarios.Percent `yaml:"growth" doc:"How much a series may grow from the middle of the load to its end."`
	Leak       scenarios.Size    `yaml:"leak" min:"1B" doc:"The steady growth of a process's memory, for each request, that counts as a leak."`
	Resolution scenarios.Size    `yaml:"resolution" min:"1B" doc:"The check is undecided if a master or minion has too few requests to show a leak of this much for each."`
	Daemon     string            `yaml:"daemon" enum:"master,api,minion,syndic" doc:"Judges only daemons of this kind."`
	Resource   string            `yaml:"resource" enum:"memory,descriptors,processes,cache-files,cpu,job-cache" doc:"Judges only this."`
}

func (b bounded) covers(daemon, resource string) bool {
	return (b.Daemon == "" || b.Daemon == roleOf(daemon)) && (b.Resource == "" || b.Resource == resource)
}

func (bounded) need(needs *Needs) { needs.Samples = true }

var seriesNames = [...]string{"memory", "descriptors", "processes", "cache-files"}

// sampling is one daemon at one moment, with a figure for each of seriesNames.
type sampling struct {
	at      time.Duration
	figures [len(seriesNames)]int64
	// shares is the part of the first figure that depends on who else holds the same pages.
	shares int64
}

// passingSamplings is how many a job's process can be in before it counts towards its daemon. Those of quick jobs come and go with the machine's speed.
const passingSamplings = 4

// add counts a process.
func (s *sampling) add(usage *history.Usage, p *process) {
	if !p.lasting && p.samplings <= passingSamplings {
		return
	}
	if p.lasting && usage.Heap > 0 {
		s.shares += usage.Memory - usage.Heap
	} else {
		s.shares += usage.FileMemory
	}
	for i, figure := range []int64{usage.Memory, int64(usage.Descriptors), 1, int64(usage.CacheFiles)} {
		s.figures[i] += figure
	}
}

// steadyShares gives every sampling the usual amount. A daemon's share of its program's pages moves as other runs come
// and go, and that of a forked process's as Python's collector writes to them. Either could feign or hide a leak.
func steadyShares(samplings []sampling) {
	amounts := make([]int64, len(samplings))
	for i, s := range samplings {
		amounts[i] = s.shares
	}
	usual := median(amounts)
	for i := range samplings {
		samplings[i].figures[0] += usual - samplings[i].shares
	}
}

func (b bounded) start(facts *facts, found *finding) examination {
	found.Scope = strings.TrimSpace(b.Daemon + " " + b.Resource)
	daemons := map[string][]sampling{}
	// A leak follows the load, and so seems to level off if brine falls behind with that.
	mostDelay := facts.layout.Duration / 20
	var delays []span
	leaks, retention := newLeakExam(b, facts, found), &retentionExam{facts, found, map[int]bool{}}
	return examination{
		unit: "series",
		observe: func(e event.Event, s *submission) {
			p := leaks.observe(e, s)
			if b.covers("master", "job-cache") {
				retention.observe(e)
			}
			if _, sent := e.(*event.Sent); sent && s != nil && s.sent-s.due > mostDelay {
				delays = append(delays, span{s.due, s.sent})
			}
			sample, ok := e.(*event.Sampled)
			if !ok || p == nil {
				return
			}
			own := daemons[sample.Daemon]
			if len(own) == 0 || own[len(own)-1].at != sample.At {
				own = append(own, sampling{at: sample.At})
			}
			own[len(own)-1].add(sample.Usage, p)
			daemons[sample.Daemon] = own
		},
		finish: func() {
			load := span{facts.phases[history.PhaseLoad], facts.phases[history.PhaseLoad] + facts.layout.Duration}
			for name, samplings := range daemons {
				steadyShares(samplings)
				b.judge(leaks, name, samplings, load, facts.keptDown(leaks.census.daemons[name].Subject, load))
			}
			leaks.finish(load)
			if slices.ContainsFunc(delays, func(delay span) bool {
				return delay.to > load.from+load.length()/2 && facts.stalled.within(delay) > mostDelay
			}) {
				found.doubt("brine stalled and fell behind with the load, which could hide a leak")
			}
		},
	}
}

// keptDown reports whether a fault had a daemon down in the part of the load that is compared.
func (f *facts) keptDown(daemon event.Subject, load span) bool {
	return slices.ContainsFunc(f.outages, func(o outage) bool {
		kind := f.faultKinds[o.fault]
		return o.touches(span{load.from + load.length()/3, load.to}) &&
			((kind == "master-down" && daemon.Minion == "" && o.master == daemon.Master) || (kind == "minion-down" && o.cuts(daemon.Minion, o.master) && daemon.Minion != ""))
	})
}

func (b bounded) judge(leaks *leakExam, daemon string, samplings []sampling, load span, keptDown bool) {
	found := leaks.found
	for i, series := range seriesNames {
		if !b.covers(daemon, series) {
			continue
		}
		t, known := trendOf(load, func(window span) []int64 { return figuresIn(samplings, window, i) })
		if !known && keptDown {
			found.excuse("a fault kept the daemon down")
			continue
		} else if !known {
			found.doubt("the load was too short, or the samples too few, to show a trend")
			continue
		}
		found.Examined++
		limit := float64(t.before) * float64(b.Growth)
		switch {
		case (series == "descriptors" || series == "cache-files") && float64(t.floorRose) < max(limit/2, leastDescriptorGrowth):
			// Requests under way hold some, and give them back.
		case t.reaches(limit):
			found.violated(violation{at: load.to, cause: series}, "the %s of %s had grown from %s to %s over the second half of the load, and the limit is %v%s",
				series, daemon, figure(series, t.before), figure(series, t.after), b.Growth, leaks.blame(daemon, series, load))
		case t.mayReach(limit):
			found.doubt(fmt.Sprintf("the %s of %s went from %s to %s, and a longer load is needed to tell whether it keeps under the limit of %v",
				series, daemon, figure(series, t.before), figure(series, t.after), b.Growth))
		}
	}
}

func figuresIn(samplings []sampling, window span, series int) (figures []int64) {
	for _, s := range samplings {
		if window.from <= s.at && s.at <= window.to && s.figures[series] != history.NotCounted {
			figures = append(figures, s.figures[series])
		}
	}
	return figures
}

func figure(series string, n int64) string {
	if series == "memory" {
		return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20))
	}
	return fmt.Sprint(n)
}
