package reports

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"brine/internal/event"
	"brine/sim/history"
)

// notInTag matches what a tag of an interval log cannot hold.
var notInTag = regexp.MustCompile(`[^A-Za-z0-9_.-]`)

// hdrLog writes an interval log of nanoseconds, the unit that HdrHistogram's own tools assume.
type hdrLog struct {
	out       *bufio.Writer
	workloads []history.Workload
	latencies map[string]*hdrhistogram.Histogram
	second    time.Duration
	err       error
}

// writeHDR gives, for each second and workload, the latencies of the submissions that ended in it.
func writeHDR(out io.Writer, run Run) error {
	log := &hdrLog{out: bufio.NewWriter(out), latencies: map[string]*hdrhistogram.Histogram{}}
	if err := run.replay(log.begin); err != nil {
		return err
	}
	log.endInterval()
	return errors.Join(log.err, log.out.Flush())
}

func (l *hdrLog) begin(header history.Header) func(event.Event) {
	l.workloads = header.Layout.Workloads
	for _, workload := range l.workloads {
		l.latencies[workload.Name] = hdrhistogram.New(1, longestLatency.Nanoseconds(), 3)
	}
	started := float64(header.Started.UnixMilli()) / 1000
	fmt.Fprintf(l.out, "#[Histogram log format version 1.3]\n#[StartTime: %.3f (seconds since epoch), %s]\n#[BaseTime: %.3[1]f (seconds since epoch)]\n",
		started, header.Started.Format(time.RFC3339))
	fmt.Fprintln(l.out, `"StartTimestamp","Interval_Length","Interval_Max","Interval_Compressed_Histogram"`)
	return l.observe
}

func (l *hdrLog) observe(e event.Event) {
	done, ok := e.(*event.Done)
	if !ok || done.Outcome == history.Shed || l.latencies[done.Workload] == nil {
		return
	}
	if second := done.At.Truncate(time.Second); second > l.second {
		l.endInterval()
		l.second = second
	}
	_ = l.latencies[done.Workload].RecordValue(min(max(done.Latency, 0), longestLatency).Nanoseconds()) // In range, so it cannot fail.
}

func (l *hdrLog) endInterval() {
	for _, workload := range l.workloads {
		latencies := l.latencies[workload.Name]
		if latencies.TotalCount() == 0 {
			continue
		}
		encoded, err := latencies.Encode(hdrhistogram.V2CompressedEncodingCookieBase)
		l.err = cmp.Or(l.err, err)
		fmt.Fprintf(l.out, "Tag=%s,%.3f,1.000,%.3f,%s\n", notInTag.ReplaceAllString(workload.Name, "_"), l.second.Seconds(), float64(latencies.Max())/1e6, encoded)
		latencies.Reset()
	}
}
