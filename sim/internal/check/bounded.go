package check

import (
	"fmt"
	"slices"
	"time"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/history"
)

type bounded struct {
	Growth scenarios.Percent `yaml:"growth" doc:"How much a series may grow from the middle of the load to its end."`
}

func (bounded) need(needs *Needs) { needs.Samples = true }

var seriesNames = [...]string{"memory", "descriptors", "processes", "cache-files"}

// sampling is one daemon at one moment, with a figure for each of seriesNames.
type sampling struct {
	at      time.Duration
	figures [len(seriesNames)]int64
	// fileMemory is a part of the first figure.
	fileMemory int64
}

// steadyFileMemory gives every sampling the usual amount. A daemon's share of its program's
// pages moves as other runs come and go, which could feign or hide a leak.
func steadyFileMemory(samplings []sampling) {
	amounts := make([]int64, len(samplings))
	for i, s := range samplings {
		amounts[i] = s.fileMemory
	}
	usual := median(amounts)
	for i := range samplings {
		samplings[i].figures[0] += usual - samplings[i].fileMemory
	}
}

func (b bounded) start(facts *facts, found *finding) examination {
	daemons := map[string][]sampling{}
	// A leak follows the load, and so seems to level off if brine falls behind with that.
	mostDelay := facts.layout.Duration / 20
	var delays []span
	return examination{
		unit: "series",
		observe: func(e event.Event, s *submission) {
			if _, sent := e.(*event.Sent); sent && s != nil && s.sent-s.due > mostDelay {
				delays = append(delays, span{s.due, s.sent})
			}
			sample, ok := e.(*event.Sampled)
			if !ok || sample.Usage.Role == history.RoleGenerator {
				return
			}
			own := daemons[sample.Daemon]
			if len(own) == 0 || own[len(own)-1].at != sample.At {
				own = append(own, sampling{at: sample.At})
			}
			own[len(own)-1].fileMemory += sample.Usage.FileMemory
			for i, figure := range []int64{sample.Usage.Memory, int64(sample.Usage.Descriptors), 1, int64(sample.Usage.CacheFiles)} {
				own[len(own)-1].figures[i] += figure
			}
			daemons[sample.Daemon] = own
		},
		finish: func() {
			load := span{facts.phases[history.PhaseLoad], facts.phases[history.PhaseLoad] + facts.layout.Duration}
			for name, samplings := range daemons {
				steadyFileMemory(samplings)
				b.judge(found, name, samplings, load)
			}
			if slices.ContainsFunc(delays, func(delay span) bool {
				return delay.to > load.from+load.length()/2 && facts.stalled.within(delay) > mostDelay
			}) {
				found.doubt("brine stalled and fell behind with the load, which could hide a leak")
			}
		},
	}
}

func (b bounded) judge(found *finding, daemon string, samplings []sampling, load span) {
	for i, series := range seriesNames {
		t, known := trendOf(load, func(window span) []int64 { return figuresIn(samplings, window, i) })
		if !known {
			found.doubt("the load was too short, or the samples too few, to show a trend")
			continue
		}
		found.Examined++
		limit := float64(t.before) * float64(b.Growth)
		switch {
		case t.reaches(limit):
			found.violated(violation{at: load.to, cause: series}, "the %s of %s had grown from %s to %s over the second half of the load, and the limit is %v",
				series, daemon, figure(series, t.before), figure(series, t.after), b.Growth)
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
