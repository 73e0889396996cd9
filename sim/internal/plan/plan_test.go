package plan

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"brine/scenarios"
)

func TestTimes(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		workload scenarios.Workload
		want     []time.Duration
	}{
		"even":          {scenarios.Workload{Rate: 2, For: 2 * s}, []time.Duration{0, s / 2, s, 3 * s / 2}},
		"per minute":    {scenarios.Workload{Rate: 10.0 / 60, At: s, For: 18 * s}, []time.Duration{s, 7 * s, 13 * s}},
		"one burst":     {scenarios.Workload{Burst: 2, At: s, For: 9 * s}, []time.Duration{s, s}},
		"many bursts":   {scenarios.Workload{Burst: 2, Every: s, For: 2 * s}, []time.Duration{0, 0, s, s}},
		"a closed loop": {scenarios.Workload{Concurrency: 3, For: s}, nil},
	} {
		if got := slices.Collect(times(1, c.workload)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestRampsSendTheAreaUnderTheRate(t *testing.T) {
	for _, c := range []struct{ from, to, firstHalf int }{{10, 30, 75}, {30, 10, 125}} {
		all := slices.Collect(times(1, scenarios.Workload{Rate: scenarios.Rate(c.from), RampTo: scenarios.Rate(c.to), For: 10 * time.Second}))
		firstHalf, _ := slices.BinarySearch(all, 5*time.Second)
		if len(all) != 200 || firstHalf != c.firstHalf {
			t.Errorf("%d/s to %d/s: %d sends, %d in the first half", c.from, c.to, len(all), firstHalf)
		}
	}
}

func TestThePlanFollowsTheSeedAlone(t *testing.T) {
	workloads := []scenarios.Workload{
		{Name: "a", Rate: 100, Arrivals: "poisson", For: 100 * time.Second},
		{Name: "b", Rate: 7, For: 100 * time.Second},
	}
	sends := slices.Collect(Sends(1, workloads))
	if !slices.Equal(sends, slices.Collect(Sends(1, workloads))) || slices.Equal(sends, slices.Collect(Sends(2, workloads))) {
		t.Error("the plan must change with the seed, and only with it")
	}
	if !slices.IsSortedFunc(sends, func(a, b Send) int { return cmp.Compare(a.At, b.At) }) {
		t.Error("the sends are out of order")
	}
	poisson := Count(1, workloads[0])
	if poisson < 9600 || poisson > 10400 || int64(len(sends)) != poisson+700 {
		t.Errorf("%d Poisson sends of %d", poisson, len(sends))
	}
}
