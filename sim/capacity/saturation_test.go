package capacity

import (
	"math"
	"strings"
	"testing"
	"time"

	"brine/internal/event"
	"brine/sim/history"
	"brine/sim/result"
)

// busyRun is 30 s on two cores with two workers. From 10 s to 20 s a submission
// waits, while the generator and each of the master's processes use these cores.
func busyRun(generator float64, processes ...float64) *usage {
	u := newUsage(history.Header{
		Repeat: history.Repeat{Cores: 2, MemoryBytes: 1 << 30},
		Layout: history.Layout{Masters: 1, Workers: 2, Workloads: []history.Workload{{Name: "pings", Publishes: true}}},
	})
	for second := range 31 {
		at, busy := time.Duration(second)*time.Second, float64(min(max(second-10, 0), 10))*float64(time.Second)
		sample := func(name string, usage history.Usage) {
			u.observe(event.Of(&history.Record{At: at, Kind: history.Sampled, Name: name, Usage: &usage}))
		}
		sample("brine", history.Usage{Role: history.RoleGenerator, CPU: time.Duration(generator * busy), ChildCPU: at})
		for i, cores := range processes {
			sample("master-0", history.Usage{Role: history.RoleMaster, PID: i, Title: []string{"MWorker-0", "MWorker-1", "EventPublisher"}[i], CPU: time.Duration(cores * busy)})
		}
	}
	u.observe(event.Of(&history.Record{At: 20 * time.Second, Kind: history.Done, Name: "pings", Took: 10 * time.Second, Outcome: history.OK}))
	return u
}

func TestWhatSaturatedIsToldFromTheSlowestWait(t *testing.T) {
	wait := history.Record{At: 20 * time.Second, Kind: "requested", Took: 10 * time.Second}
	for _, c := range []struct {
		run     *usage
		records []history.Record
		machine meter
		want    result.Resource
		says    string
	}{
		{run: busyRun(0.05, 0.8, 0.8, 0.2), want: result.ResourceCores, says: "2 × MWorker 1.60"},
		{run: busyRun(0.05, 0.4, 0.4), machine: meter{{0, 0}, {time.Minute, 2 * time.Minute}}, want: result.ResourceOthers, says: "which used 1.15"},
		{run: busyRun(0.9, 1), want: result.ResourceGenerator, says: "the generator 0.90"},
		{run: busyRun(1.9), want: result.ResourceGenerator, says: "no use by the master was seen"},
		{run: busyRun(0.05, 0.1, 0.1, 0.95), want: result.ResourceProcess, says: "EventPublisher used 95%"},
		{run: busyRun(0.1, 0.1, 0.1), records: []history.Record{wait, wait, wait}, want: result.ResourceWorkers, says: "3 requests were in flight for 2"},
		{run: busyRun(0.05, 0.9, 0.9), records: []history.Record{{Kind: history.Done, Outcome: history.Shed}}, want: result.ResourceGenerator, says: "could not send 1"},
		{run: busyRun(0.05, 0.9, 0.9), records: []history.Record{{At: 15 * time.Second, Kind: history.Stalled, Took: 3 * time.Second}}, want: result.ResourceGenerator, says: "30% of the time"},
		{run: busyRun(0.1, 0.1), records: []history.Record{{Kind: history.Logged, Text: "[Errno 24] Too many open files"}}, want: result.ResourceDescriptors, says: "ulimit"},
		{run: busyRun(0.1, 0.9), want: result.ResourceUnknown, says: "the master used 0.90"},
	} {
		for _, record := range c.records {
			c.run.observe(event.Of(&record))
		}
		if got := strainOf(c.run, &result.Result{}, c.machine).saturation(); got.Resource != c.want || !strings.Contains(got.Text, c.says) {
			t.Errorf("got %+v, want %s and %q", got, c.want, c.says)
		}
	}
}

func TestARequestsCostLeavesOutTheWarmUp(t *testing.T) {
	u := busyRun(0.1, 0.5, 0.5)
	u.phases[history.PhaseLoad], u.phases[history.PhaseDrain] = 10*time.Second-costWarmUp, 20*time.Second
	for at := 10 * time.Second; at < 25*time.Second; at += 8 * time.Millisecond {
		u.observe(event.Of(&history.Record{At: at, Kind: history.OnBus}))
	}
	if cost := u.steadySpending("return").cost("return", ""); cost.Requests != 1250 || math.Abs(cost.CPUMS-8) > 0.01 {
		t.Errorf("got %+v, want 8 ms over 1250", cost)
	}
	if cost := u.steadySpending("pillar").cost("pillar", ""); cost.Problem == "" {
		t.Errorf("a cost without requests: %+v", cost)
	}
}
