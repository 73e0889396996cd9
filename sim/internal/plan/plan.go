// Package plan turns a scenario and a seed into the time and minion of every
// send. It is pure, so the same seed always gives the same load.
package plan

import (
	"hash/fnv"
	"iter"
	"math"
	"math/rand/v2"
	"time"

	"brine/scenarios"
)

// Send is one planned submission.
type Send struct {
	// At counts from the start of the load.
	At time.Duration
	// Workload is an index into the scenario's workloads.
	Workload int
	// Turn counts the workload's submissions from 0.
	Turn int
}

// Random returns the random source of one named part of a run. Each part has
// its own, so that taking one out of a scenario leaves the others as they were.
func Random(seed int64, part string) *rand.Rand {
	name := fnv.New64a()
	name.Write([]byte(part))
	return rand.New(rand.NewPCG(uint64(seed), name.Sum64()))
}

// Members returns the order in which a workload takes turns among count minions.
func Members(seed int64, w scenarios.Workload, count int) []int {
	return Random(seed, "members of "+w.Name).Perm(count)
}

// Count returns how many sends a workload plans, or 0 for a closed loop.
func Count(seed int64, w scenarios.Workload) (count int64) {
	for range times(seed, w) {
		count++
	}
	return count
}

// Sends yields the sends of all open-loop workloads in order of time.
func Sends(seed int64, workloads []scenarios.Workload) iter.Seq[Send] {
	return func(yield func(Send) bool) {
		type stream struct {
			head Send
			live bool
			next func() (time.Duration, bool)
		}
		streams := make([]stream, len(workloads))
		for i, w := range workloads {
			next, stop := iter.Pull(times(seed, w))
			defer stop()
			at, live := next()
			streams[i] = stream{Send{At: at, Workload: i}, live, next}
		}
		for {
			var first *stream
			for i := range streams {
				if s := &streams[i]; s.live && (first == nil || s.head.At < first.head.At) {
					first = s
				}
			}
			if first == nil || !yield(first.head) {
				return
			}
			first.head.Turn++
			first.head.At, first.live = first.next()
		}
	}
}

func times(seed int64, w scenarios.Workload) iter.Seq[time.Duration] {
	if w.Rate > 0 {
		return paced(w, Random(seed, "arrivals of "+w.Name))
	}
	return func(yield func(time.Duration) bool) {
		for at := time.Duration(0); w.Burst > 0 && at < w.For; at += w.Every {
			for range w.Burst {
				if !yield(w.At + at) {
					return
				}
			}
			if w.Every == 0 {
				return
			}
		}
	}
}

// paced sends whenever the area under the rate has grown by one, or for
// Poisson arrivals by an exponential draw.
func paced(w scenarios.Workload, random *rand.Rand) iter.Seq[time.Duration] {
	rate, slope := float64(w.Rate), 0.0
	if w.RampTo > 0 {
		slope = float64(w.RampTo-w.Rate) / w.For.Seconds()
	}
	step, area := func() float64 { return 1 }, 0.0
	if w.Arrivals == "poisson" {
		step, area = random.ExpFloat64, random.ExpFloat64()
	}
	return func(yield func(time.Duration) bool) {
		for ; ; area += step() {
			// This solves rate*t + slope*t²/2 = area, in the form that stays exact as slope nears 0.
			at := math.Round(2 * area / (rate + math.Sqrt(rate*rate+2*slope*area)) * float64(time.Second))
			if math.IsNaN(at) || at >= float64(w.For) || !yield(w.At+time.Duration(at)) {
				return
			}
		}
	}
}
