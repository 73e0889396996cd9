package reports_test

import (
	"bytes"
	"flag"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"brine/internal/salt/realsalt/salttest"
)

var benchRecords = flag.Int("records", 10_000_000, "the length of the histories in BenchmarkReport")

// BenchmarkReport measures `brine report --format html`, which judges a history by eight checks and then draws it.
// What a record costs depends on the load: the checks remember every job and event, and no fetch.
func BenchmarkReport(b *testing.B) {
	for _, shape := range []struct {
		name string
		synthetic
	}{
		{"mixed", synthetic{broadcast: true, fetches: 500, jobs: 100, events: 100}},
		{"single-jobs", synthetic{jobs: 100}},
	} {
		b.Run(shape.name, func(b *testing.B) {
			shape.minions, shape.records, shape.loseEvery = 2000, *benchRecords, 1000
			brine, dir := salttest.Brine(b), shape.save(b)
			for b.Loop() {
				report := exec.Command(brine, "report", dir, "--format", "html")
				page, err := report.Output()
				if !bytes.Contains(page, []byte("Violations of no-lost-return")) {
					b.Fatalf("the page does not tell of the lost returns: %v", err)
				}
				peak := float64(report.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
				if runtime.GOOS == "linux" {
					peak *= 1024
				}
				b.ReportMetric((report.ProcessState.UserTime() + report.ProcessState.SystemTime()).Seconds(), "cpu-s")
				b.ReportMetric(peak/(1<<20), "peak-MiB")
				b.ReportMetric(float64(len(page))/1e6, "page-MB")
			}
		})
	}
}
