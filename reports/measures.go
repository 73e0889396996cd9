package reports

import (
	"fmt"
	"math"
	"slices"

	"github.com/HdrHistogram/hdrhistogram-go"

	"brine/internal/event"
	"brine/sim/history"
	"brine/sim/result"
)

// z sets the width of a noise band: a normal variable stays within z deviations 99 times in 100.
const z = 2.576

// A difference below these floors is noise whatever the samples say, since runs on one idle machine differ as much.
const (
	cpuFloorSeconds = 0.2
	memoryFloor     = 32 << 20
)

// runNoise is the share by which CPU time, throughput and the median latency of one run may be off either way.
// Fewer than enoughRuns cannot show it. The higher percentiles of two runs differ far more.
const runNoise, enoughRuns = 0.15, 3

const enoughSubmissions = 30

var noiseOfPercentile = map[float64]float64{50: runNoise, 90: 0.3, 99: 1}

// estimate is a figure with the band that chance alone would keep it in.
type estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

const masterCPU = "master CPU"

// measure is one figure of a run.
type measure struct {
	name, unit string
	estimate
	floor float64
	// noise widens the band of a side with few runs.
	noise        float64
	moreIsBetter bool
	// sparse marks a latency of so few submissions that two runs of one Salt would seldom agree within a tolerance.
	sparse bool
}

func (m measure) format(value float64) string {
	switch m.unit {
	case "ms":
		return millis(value)
	case "bytes":
		return size(int64(value))
	case "percent":
		return fmt.Sprintf("%.2f%%", value)
	case "per second":
		return fmt.Sprintf("%.1f/s", value)
	}
	return seconds(value)
}

// measuresOf reads a run's history for the spread of its latencies.
func measuresOf(run Run, latencyFloorMS float64) ([]measure, error) {
	latencies := map[string]*hdrhistogram.Histogram{}
	var duration float64
	err := run.replay(func(header history.Header) func(event.Event) {
		duration = header.Layout.Duration.Seconds()
		for _, workload := range header.Layout.Workloads {
			latencies[workload.Name] = newHistogram(3)
		}
		return func(e event.Event) {
			if done, ok := e.(*event.Done); ok && done.Outcome != history.Shed && latencies[done.Workload] != nil {
				recordLatency(latencies[done.Workload], done.Latency)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	var measures []measure
	for _, w := range run.Result.Workloads {
		if h := latencies[w.Name]; h != nil && duration > 0 {
			measures = append(measures, workloadMeasures(w, h, duration, latencyFloorMS)...)
		}
	}
	if master := run.Result.Master; master != (result.Usage{}) {
		cpu, memory := master.LoadCPUSeconds, float64(master.PeakMemoryBytes)
		measures = append(measures,
			measure{name: masterCPU, unit: "seconds", estimate: estimate{cpu, cpu, cpu}, floor: cpuFloorSeconds, noise: runNoise},
			measure{name: "master peak memory", unit: "bytes", estimate: estimate{memory, memory, memory}, floor: memoryFloor})
	}
	return measures, nil
}

// workloadMeasures always has the throughput, which shows a workload that came to a halt.
func workloadMeasures(w result.Workload, latencies *hdrhistogram.Histogram, duration, latencyFloorMS float64) []measure {
	var measures []measure
	for _, percent := range []float64{50, 90, 99} {
		if latencies.TotalCount() > 0 {
			measures = append(measures, measure{name: fmt.Sprintf("%s p%g", w.Name, percent), unit: "ms", estimate: quantile(latencies, percent/100), floor: latencyFloorMS, noise: noiseOfPercentile[percent], sparse: latencies.TotalCount() < enoughSubmissions})
		}
	}
	ok := float64(w.OK)
	wobble := z * math.Sqrt(ok)
	measures = append(measures,
		measure{name: w.Name + " throughput", unit: "per second", moreIsBetter: true, noise: runNoise, estimate: estimate{ok / duration, max(ok-wobble, 0) / duration, (ok + wobble) / duration}})
	if ended := w.OK + w.Failed; ended > 0 {
		measures = append(measures, measure{name: w.Name + " errors", unit: "percent", estimate: share(float64(w.Failed), float64(ended))})
	}
	return measures
}

// quantile takes its band from the ranks between which the true quantile lies, which assumes nothing of the distribution.
func quantile(latencies *hdrhistogram.Histogram, q float64) estimate {
	n := float64(latencies.TotalCount())
	wobble := z * math.Sqrt(n*q*(1-q))
	low, high := n*q-wobble, n*q+wobble+1
	e := estimate{percentileMS(latencies, 100*q), atRank(latencies, low), atRank(latencies, high)}
	// Too few values leave a side of the band open. Taken strictly, no slowdown could then be told
	// from noise, however great, so that side is put beyond the values by a margin that shrinks with their number.
	margin := 1 + 2/math.Sqrt(n)
	if low < 1 {
		e.Low /= margin
	}
	if high > n {
		e.High *= margin
	}
	return e
}

// share is in percent, with Wilson's interval.
func share(some, of float64) estimate {
	p := some / of
	middle := (p + z*z/(2*of)) / (1 + z*z/of)
	half := z * math.Sqrt(p*(1-p)/of+z*z/(4*of*of)) / (1 + z*z/of)
	return estimate{100 * p, 100 * max(middle-half, 0), 100 * min(middle+half, 1)}
}

// pooled gives each measure the median of repeated runs, and a band that covers them all.
func pooled(runs []Run, latencyFloorMS float64) ([]measure, error) {
	var measures []measure
	values := map[string][]float64{}
	for _, run := range runs {
		own, err := measuresOf(run, latencyFloorMS)
		if err != nil {
			return nil, err
		}
		for _, m := range own {
			values[m.name] = append(values[m.name], m.Value)
			if i := indexOfMeasure(measures, m.name); i >= 0 {
				measures[i].Low, measures[i].High = min(measures[i].Low, m.Low), max(measures[i].High, m.High)
			} else {
				measures = append(measures, m)
			}
		}
	}
	for i, m := range measures {
		sorted := slices.Sorted(slices.Values(values[m.name]))
		measures[i].Value = (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
		if len(runs) < enoughRuns {
			measures[i].Low, measures[i].High = min(m.Low, sorted[0]/(1+m.noise)), max(m.High, sorted[len(sorted)-1]*(1+m.noise))
		}
	}
	return measures, nil
}

func indexOfMeasure(measures []measure, name string) int {
	return slices.IndexFunc(measures, func(m measure) bool { return m.name == name })
}
