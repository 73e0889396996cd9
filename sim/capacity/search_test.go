package capacity

import (
	"math/rand/v2"
	"slices"
	"testing"

	"brine/sim/result"
)

var minions = ladder{from: 250, least: 4, most: 1e6, precision: 0.1, whole: true}

// master passes up to limit, and above it ends as beyond does.
func master(limit float64, beyond result.Trial) func(float64) (result.Trial, bool) {
	return func(load float64) (result.Trial, bool) {
		trial := beyond
		if load <= limit {
			trial = result.Trial{Verdict: result.Pass, MasterCores: load / 1000}
		}
		trial.Load = load
		return trial, true
	}
}

func failing(resource result.Resource) result.Trial {
	return result.Trial{Verdict: result.Fail, Saturated: &result.Saturation{Resource: resource}}
}

func loads(answer result.Answer) (loads []float64) {
	for _, trial := range answer.Trials {
		loads = append(loads, trial.Load)
	}
	return loads
}

func TestTheLadderDoublesAndThenBisects(t *testing.T) {
	answer := minions.climb(master(1300, failing(result.ResourceCores)))
	if want := []float64{250, 500, 1000, 2000, 1410, 1190, 1300}; !slices.Equal(loads(answer), want) {
		t.Errorf("tried %v, want %v", loads(answer), want)
	}
	if answer.Holds != 1300 || answer.Breaks != 1410 || answer.Limit != result.LimitMaster || answer.Saturated.Resource != result.ResourceCores {
		t.Errorf("got %+v", answer)
	}
	if projected := minions.project(&answer, 2); projected != 0 {
		t.Errorf("a measured limit was also projected, to %v", projected)
	}
}

func TestTheBracketHoldsTheLimitWhereverItLies(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		l := ladder{from: float64(1 + random.IntN(5000)), least: 1, most: 1e6, precision: 0.01 + random.Float64()/2, whole: random.IntN(2) == 0}
		limit := 1 + random.Float64()*[]float64{5, 500, 5e5}[random.IntN(3)]
		a := l.climb(master(limit, failing(result.ResourceCores)))
		narrow := a.Breaks <= a.Holds*(1+l.precision+0.02) || l.whole && a.Breaks == a.Holds+1
		if a.Holds > limit || a.Breaks <= limit || !narrow || len(a.Trials) > 30 || a.Limit != result.LimitMaster {
			t.Fatalf("%+v with a limit of %v: holds %v, breaks %v, after %v", l, limit, a.Holds, a.Breaks, loads(a))
		}
	}
}

func TestOnlyAProvenFailureIsTheMastersLimit(t *testing.T) {
	for name, c := range map[string]struct {
		beyond    result.Trial
		limit     result.Limit
		projected float64
	}{
		"the generator saturates": {failing(result.ResourceGenerator), result.LimitGenerator, 2000},
		"no verdict":              {result.Trial{Verdict: result.Inconclusive}, result.LimitUndecided, 0},
		"a busy machine":          {failing(result.ResourceOthers), result.LimitUndecided, 0},
		"no run":                  {result.Trial{}, result.LimitUndecided, 0},
	} {
		a := minions.climb(master(1000, c.beyond))
		if a.Holds != 1000 || a.Breaks != 0 || a.Limit != c.limit || minions.project(&a, 2) != c.projected {
			t.Errorf("%s: got %+v, projected to %v", name, a, minions.project(&a, 2))
		}
	}
}

func TestAnInconclusiveRunIsRepeatedOnce(t *testing.T) {
	stalled := false
	a := minions.climb(func(load float64) (result.Trial, bool) {
		if load == 500 && !stalled {
			stalled = true
			return result.Trial{Load: load, Verdict: result.Inconclusive}, true
		}
		return master(1000, failing(result.ResourceCores))(load)
	})
	if a.Holds != 1000 || a.Limit != result.LimitMaster || attempts(&a, 500) != 2 {
		t.Errorf("got %v after %v", a.Holds, loads(a))
	}
}

func TestTheSearchKeepsToItsBounds(t *testing.T) {
	capped := minions
	capped.most = 700
	if a := capped.climb(master(1e6, result.Trial{})); !slices.Equal(loads(a), []float64{250, 500, 700}) || a.Limit != result.LimitRange {
		t.Errorf("with a greatest load: %s after %v", a.Limit, loads(a))
	}
	if a := minions.climb(master(0, failing(result.ResourceUnknown))); a.Holds != 0 || a.Breaks != 4 || a.Limit != result.LimitMaster {
		t.Errorf("with no load that holds: %+v", a)
	}
	a := minions.climb(func(load float64) (result.Trial, bool) {
		return result.Trial{Load: load, Verdict: result.Pass}, load < 1000
	})
	if a.Holds != 500 || a.Limit != result.LimitTime {
		t.Errorf("when stopped: %+v", a)
	}
}
