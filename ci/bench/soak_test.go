package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/internal/event/eventtest"
	"brine/sim/history"
	"brine/sim/result"
)

const soakLoad = `duration: %v
drain: 2m
master:
  config: {keep_jobs_seconds: 120, loop_interval: 10}
minions:
  - {name: web, count: %d}
  - {name: far, count: %d}
workloads:
  - {name: pings, kind: job, minions: web, rate: 1/m, timeout: 2m}
  - {name: echoes, kind: job, minions: far, rate: 12/m, function: test.echo, size: 1KiB, timeout: 2m}
  - {name: states, kind: state, minions: web, rate: 12/m, spread: true, timeout: 2m}
  - {name: fetches, kind: file, minions: web, rate: 20/s, size: 16KiB}
  - {name: renders, kind: pillar, minions: web, rate: 5/s}
  - {name: events, kind: events, minions: web, rate: 10/s}
checks: [unique-jid, run-once, intact, no-lost-return, no-lost-event, no-stuck-minion: {within: 2m}, bounded]
faults:
`

// soakFaults leaves out a restart of the master, which would hide a leak.
func soakFaults() []string {
	return []string{
		"kind: rotate-key", "kind: slow-worker", "kind: kill-worker, every: 2s", "kind: slow-pillar, delay: 2s",
		"kind: master-down, how: freeze", "kind: minion-down, minions: far", "kind: minion-down, minions: far, how: freeze",
		"kind: reset, minions: far", "kind: blackhole, minions: far", "kind: latency, minions: far, delay: 1s",
		"kind: drop, minions: far, probability: 10%", "kind: duplicate, minions: far", "kind: slow-reader, of: events",
	}
}

// BenchmarkSoak keeps 5,000 minions under load for half an hour, with a seeded fault in each half minute.
// Nothing may be lost, and the master and the generator must level off.
func BenchmarkSoak(b *testing.B) {
	const step, mostGrowth = 30 * time.Second, 10
	length := time.Duration(sized(1800)) * time.Second
	var scenario strings.Builder
	fmt.Fprintf(&scenario, soakLoad, length, sized(4800), sized(200))
	random, faults := rand.New(rand.NewPCG(1, 1)), soakFaults()
	for at := step / 2; at < length; at += step {
		fmt.Fprintf(&scenario, "  - {%s, at: %v, for: %ds}\n", faults[random.IntN(len(faults))], at, 6+random.IntN(8))
	}
	path := filepath.Join(b.TempDir(), "soak.yaml")
	if err := os.WriteFile(path, []byte(scenario.String()), 0o644); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		var verdict result.Result
		dir := brine(b, &verdict, "run", path)
		for _, c := range verdict.Checks {
			b.Logf("%s: %d examined, %d excused", c.Name, c.Examined, c.Excused)
		}
		for name, figures := range loadedSeries(b, dir) {
			fifth := len(figures) / 5
			middle, end := median(figures[2*fifth:3*fifth]), median(figures[4*fifth:])
			growth := 100 * (float64(end)/float64(middle) - 1)
			b.ReportMetric(growth, "%-growth/"+name)
			b.ReportMetric(float64(end), name)
			if growth >= mostGrowth {
				b.Errorf("%s grew from %d in the middle fifth of the load to %d in the last", name, middle, end)
			}
		}
	}
}

// loadedSeries returns each figure that was sampled during the load, in order.
func loadedSeries(b *testing.B, dir string) map[string][]int64 {
	b.Helper()
	series, loaded := map[string][]int64{}, false
	eventtest.EachRecord(b, dir, func(record history.Record) {
		if record.Kind == history.PhaseBegan {
			loaded = record.Name == history.PhaseLoad
		}
		if usage := record.Usage; loaded && usage != nil && usage.Goroutines > 0 {
			for name, figure := range map[string]int64{"MiB": usage.Memory >> 20, "goroutines": int64(usage.Goroutines), "descriptors": int64(usage.Descriptors)} {
				name = string(usage.Role) + "-" + name
				series[name] = append(series[name], figure)
			}
		}
	})
	if len(series) != 6 {
		b.Fatalf("want three series each of the master and the generator, got %d", len(series))
	}
	return series
}

func median(figures []int64) int64 { return slices.Sorted(slices.Values(figures))[len(figures)/2] }
