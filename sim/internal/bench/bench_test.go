package bench

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/result"
)

// figures is as many as a comparison of each kind of request has.
const figures = 26

// cpuFigure has rounds that scatter by noise, in sittings that have the luck of a start.
func cpuFigure(random *rand.Rand, ratio, noise float64, sittings, rounds int) *figure {
	f := &figure{measure: masterCPU, tolerance: 0.03}
	for sitting := range sittings {
		luck := 1 + luckOfStart[masterCPU]*random.NormFloat64()
		for range rounds {
			machine := 1 + random.Float64()
			f.readings = append(f.readings, reading{sitting, [2]float64{machine, machine * ratio * luck * (1 + noise*random.NormFloat64())}, 1})
		}
	}
	return f
}

func TestFindingsOfSeededComparisons(t *testing.T) {
	const draws = 400
	for name, c := range map[string]struct {
		ratio, noise     float64
		sittings, rounds int
		finding          result.Finding
		least, most      int
	}{
		"the same is no regression":      {1, 0.03, 2, 10, result.Regression, 0, 1},
		"and is mostly shown to be":      {1, 0.015, 3, 10, result.WithinTolerance, 380, draws},
		"5% more is flagged":             {1.05, 0.015, 2, 10, result.Regression, 390, draws},
		"and never passes, in any noise": {1.05, 0.15, 2, 5, result.WithinTolerance, 0, 1},
		"nor in the noise of few rounds": {1.05, 0.03, 2, 5, result.WithinTolerance, 0, 1},
		"the same is not better":         {1, 0.1, 2, 10, result.Better, 0, 1},
		"much noise decides nothing":     {1, 0.3, 2, 5, result.Undecided, 380, draws},
		"nor does one sitting":           {1.5, 0.01, 1, 50, result.Undecided, draws, draws},
		"10% less is better":             {0.9, 0.015, 2, 10, result.Better, 390, draws},
	} {
		random, found := rand.New(rand.NewPCG(1, 2)), 0
		for range draws {
			if cpuFigure(random, c.ratio, c.noise, c.sittings, c.rounds).estimate(figures, 1).Finding == c.finding {
				found++
			}
		}
		if found < c.least || found > c.most {
			t.Errorf("%s: %d of %d were %s", name, found, draws, c.finding)
		}
	}
}

func TestSittingsThatDisagreeDecideNothing(t *testing.T) {
	f := cpuFigure(rand.New(rand.NewPCG(1, 2)), 1, 0.001, 2, 50)
	for i := range f.readings {
		f.readings[i].cost[head] *= []float64{0.92, 1.08}[f.readings[i].sitting]
	}
	if e := f.estimate(figures, 1); e.Finding != result.Undecided {
		t.Errorf("got %+v", e)
	}
}

func TestStallsAreToldFromWhatBothSidesMeet(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		requests int
		rare     [2]time.Duration
		want     result.Finding
	}{
		"the head's alone": {800, [2]time.Duration{5 * ms, 155 * ms}, result.Regression},
		"both sides'":      {800, [2]time.Duration{300 * ms, 320 * ms}, result.WithinTolerance},
		"too few to tell":  {40, [2]time.Duration{5 * ms, 5 * ms}, result.Undecided},
	} {
		free, confined := &load{each: 1}, &load{each: 1, oneCore: true}
		f := &figure{measure: stalls, load: free, tolerance: stallTolerance}
		for i := range c.requests {
			waits := map[bool][2]time.Duration{true: c.rare, false: {5 * ms, 6 * ms}}[i%50 == 0]
			f.take(2*i/c.requests, &round{load: []*load{confined, free}[i%2], waits: map[int][][2]time.Duration{0: {waits}}})
		}
		if e := f.estimate(figures, 1); e.Finding != c.want {
			t.Errorf("%s: got %+v", name, e)
		}
	}
}

func TestTheFunctionThatGrewComesBeforeItsCallersAndCallees(t *testing.T) {
	const serve = "main (salt/a.py);serve (salt/a.py)"
	usual := []*event.Profiled{{Frames: serve, Count: 100}, {Frames: serve + ";store (salt/b.py)", Count: 2000}}
	for want, more := range map[string]string{
		"audit (salt/c.py)": serve + ";audit (salt/c.py);deepcopy (copy.py)",
		"serve (salt/a.py)": serve,
	} {
		grew := grown([2][]*event.Profiled{usual, append(slices.Clone(usual), &event.Profiled{Frames: more, Count: 100})}, [2]float64{1, 1})
		if len(grew) == 0 || grew[0].Function != want || grew[0].HeadMS-grew[0].BaseMS != 100 {
			t.Errorf("want %s, got %+v", want, grew)
		}
	}
	slower := []*event.Profiled{{Frames: serve, Count: 200}, {Frames: serve + ";store (salt/b.py)", Count: 4000}, {Frames: serve + ";audit (salt/c.py)", Count: 6000}}
	if grew := grown([2][]*event.Profiled{usual, slower}, [2]float64{1, 1}); len(grew) == 0 || grew[0].Function != "audit (salt/c.py)" {
		t.Errorf("when all is slower and one function is new, got %+v", grew)
	}
	if grew := grown([2][]*event.Profiled{usual, usual}, [2]float64{1, 1.04}); len(grew) > 0 {
		t.Errorf("with the same stacks, these grew: %+v", grew)
	}
}

func TestAFunctionUnderAnotherNameHasNotGrown(t *testing.T) {
	for _, renamed := range []string{"main (salt/a.py);answer (salt/a.py);store (salt/b.py)", "main (salt/a.py);Server.serve (salt/a.py);Cache.put.<locals>.store (salt/b.py)"} {
		stacks := [2][]*event.Profiled{{{Frames: "main (salt/a.py);serve (salt/a.py);store (salt/b.py)", Count: 2000}}, {{Frames: renamed, Count: 2000}}}
		if nameAlike(stacks); len(grown(stacks, [2]float64{1, 1})) > 0 {
			t.Errorf("got %+v", grown(stacks, [2]float64{1, 1}))
		}
	}
}

func TestAPlanIsCutWithoutItsIdleStretches(t *testing.T) {
	parts, err := cut(1, &scenarios.Scenario{Duration: time.Minute, Workloads: []scenarios.Workload{
		{Burst: 3, At: 1500 * time.Millisecond, Every: 30 * time.Second, For: 58 * time.Second},
		{Concurrency: 2, At: 31 * time.Second, For: 2 * time.Second},
	}})
	if err != nil || len(parts) != 3 || len(parts[0].sends) != 3 || parts[0].sends[0].At != time.Second/2 || len(parts[1].sends) != 3 ||
		!slices.Equal(parts[1].callers, []int{1, 1}) || len(parts[2].sends) != 0 {
		t.Errorf("got %+v, %v", parts, err)
	}
}
