package judge

import (
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"brine/internal/event"
	"brine/sim/history"
	"brine/sim/result"
)

const (
	longestLatency    = 48 * time.Hour
	significantDigits = 3
)

// tally sums up ended submissions. Its histogram is in microseconds.
type tally struct {
	ok, failed int64
	longest    time.Duration
	latencies  *hdrhistogram.Histogram
}

func (t *tally) add(done *event.Done) {
	if done.Outcome == history.OK {
		t.ok++
	} else {
		t.failed++
	}
	if done.Outcome == history.Shed {
		return
	}
	if t.latencies == nil {
		t.latencies = hdrhistogram.New(1, longestLatency.Microseconds(), significantDigits)
	}
	t.longest = max(t.longest, done.Latency)
	_ = t.latencies.RecordValue(min(max(done.Latency, 0), longestLatency).Microseconds()) // In range, so it cannot fail.
}

func (t *tally) percentile(percent float64) time.Duration {
	if t.latencies == nil {
		return 0
	}
	return min(time.Duration(t.latencies.ValueAtPercentile(percent))*time.Microsecond, t.longest)
}

func (t *tally) result() result.Tally {
	return result.Tally{OK: t.ok, Failed: t.failed, Latency: result.Latency{
		P50: milliseconds(t.percentile(50)), P90: milliseconds(t.percentile(90)), P99: milliseconds(t.percentile(99)), Max: milliseconds(t.longest),
	}}
}
