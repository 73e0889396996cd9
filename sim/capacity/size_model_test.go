package capacity

import (
	"math"
	"testing"
	"time"

	"brine/sim/history"
	"brine/sim/result"
)

func TestASizeAddsUpItsLoadsAndFitsWhatGrowsFaster(t *testing.T) {
	m := &model{minions: 6000, burstWithin: 15 * time.Minute, base: &base{
		large: outcome{usage: newUsage(history.Header{})}, workers: 5, retention: time.Hour, broadcast: 10e-6,
		idle: cost{whole: 0.01}, start: cost{whole: 0.15, workers: 0.14, "EventPublisher": 0.001},
		maintenance: line{100, 0.001, 1e-5}, memory: line{100, 300e6, 1e5}, descriptors: line{100, 150, 1},
	}, loads: []load{
		{
			demand: demand{name: "highstates", perSecond: 6000.0 / 1800, growsWithFleet: true, appliesStates: true}, cost: cost{whole: 1, workers: 0.95, "PoolRouter": 0.05},
			workerMemory: 50e6, jobCacheBytes: 30e3, ranOn: 24, parts: []result.RequestShare{{Name: "(returns)", MasterSeconds: 0.5}, {Name: "nginx", MasterSeconds: 0.3}, {Name: "(pillar)", MasterSeconds: 0.2}},
		},
		{demand: demand{name: "pings", perSecond: 10, growsWithFleet: true}, cost: cost{whole: 0.01, workers: 0.01}, publishes: 1, ranOn: 0},
	}}
	size := &result.Size{}
	m.project(size)
	// At rest, highstates, pings, and sending each of those to 6,000.
	if want := 0.07 + 3.3333 + 0.1 + 0.6; math.Abs(size.MeanCores-want) > 0.001 || size.Ranges.MeanCores[0] > 0.85*want || size.Ranges.MeanCores[1] < 1.15*want {
		t.Errorf("the mean is %v within %v, not %v", size.MeanCores, size.Ranges.MeanCores, want)
	}
	if want := (result.Needs{Cores: 11, WorkerThreads: 17, MemoryBytes: 890e6 + 12*50e6, OpenFiles: 24576}); size.Steady.Cores != 7 || size.Needs != want || size.JobCacheBytes != 360e6 {
		t.Errorf("it needs %+v, %+v with bursts, and %d on disk", size.Steady, size.Needs, size.JobCacheBytes)
	}
	// The publisher's work is the square of the fleet: 0.6 of a core at 6,000.
	if first := size.FirstToSaturate; first.Process != publisher || first.FullAtMinions != 7746 {
		t.Errorf("the first to saturate is %+v", first)
	}
	if b := size.Bursts; len(b) != 2 || b[1].CPUSeconds != 6000 || b[1].LeastSeconds != 300 || len(size.CostliestParts) != 2 || size.CostliestParts[0].Name != "nginx" {
		t.Errorf("the bursts are %+v, and the parts %+v", b, size.CostliestParts)
	}
}
