package bench

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"brine/sim/result"
)

// confidence is that with which no figure of a comparison shows a change that is not there.
const confidence = 0.95

// passLevel is the confidence of an interval's high end. It need not allow for the number of figures: any one of
// them can raise a false alarm, but a false pass needs the very figure that grew to be wrong.
const passLevel = 0.99

// A request stalls if it takes longer than its twin on the other side by both stallTime and stallShare.
const stallTime, stallShare = 100 * time.Millisecond, 0.25

// stallTolerance is the share of the requests by which the head may stall more often.
const stallTolerance = 0.01

type measure int

const (
	masterCPU measure = iota
	minionCPU
	latency
	stalls
	memory
)

// luckOfStart is the least standard deviation of a ratio between two starts of the same Salt, which no number of rounds takes away.
var luckOfStart = map[measure]float64{masterCPU: 0.007, minionCPU: 0.007, latency: 0.02, memory: 0.005}

// figure collects one cost of both sides.
type figure struct {
	name    string
	measure measure
	// load is nil for memory, and workload is that of latency and stalls.
	load      *load
	workload  int
	tolerance float64
	readings  []reading
}

// reading is what count units cost on each side in one round.
type reading struct {
	sitting int
	cost    [2]float64
	count   float64
}

func (f *figure) take(sitting int, r *round) {
	// Stalls are rare, so they are counted in the rounds for CPU too.
	waits := r.waits[f.workload]
	if (r.load != f.load && f.measure != stalls) || (len(waits) == 0 && (f.measure == latency || f.measure == stalls)) {
		return
	}
	taken := reading{sitting: sitting, count: 1}
	for side := range taken.cost {
		switch f.measure {
		case masterCPU:
			taken.cost[side], taken.count = milliseconds(r.masterCPU[side]), float64(r.submissions*r.load.each)
		case minionCPU:
			taken.cost[side], taken.count = milliseconds(r.minionCPU[side]), float64(r.submissions*r.load.each)
		case latency:
			taken.cost[side] = median(waits, side)
		case stalls:
			taken.cost[side], taken.count = stalled(waits, side), float64(len(waits)*r.load.each)
		case memory:
			taken.cost[side] = float64(r.memory[side])
		}
	}
	f.readings = append(f.readings, taken)
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func median(waits [][2]time.Duration, side int) float64 {
	sorted := make([]float64, len(waits))
	for i, both := range waits {
		sorted[i] = milliseconds(both[side])
	}
	slices.Sort(sorted)
	return stat.Quantile(0.5, stat.Empirical, sorted, nil)
}

func stalled(waits [][2]time.Duration, side int) (count float64) {
	for _, both := range waits {
		if twin := both[1-side]; both[side]-twin > max(stallTime, time.Duration(stallShare*float64(twin))) {
			count++
		}
	}
	return count
}

// estimate sums up the readings as one of so many figures, and as if each sitting had been repeated that often.
func (f *figure) estimate(figures, repeats int) result.Figure {
	e := result.Figure{Name: f.name, Unit: "ms", Tolerance: f.tolerance, Rounds: len(f.readings), Finding: result.Undecided}
	sum, sittings := total(f.readings), bySitting(f.readings)
	if sum.count == 0 {
		return e
	}
	e.Base, e.Head = sum.cost[base]/sum.count, sum.cost[head]/sum.count
	// Bonferroni's bound shares the chance of a wrong interval among the figures, and between its two ends.
	level := 1 - (1-confidence)/float64(2*figures)
	surelyLess := false
	switch {
	case f.measure == stalls:
		// At passLevel, this interval would be too narrow where no request stalled.
		e.Unit, e.Change, e.Interval = "share", e.Head-e.Base, excess(sum, float64(repeats), level)
		surelyLess = e.Interval[1] < 0
	case e.Base > 0 && e.Head > 0:
		e.Ratio, e.Change = e.Head/e.Base, e.Head/e.Base-1
		if below, ok := f.spread(e.Ratio, sittings, level); ok {
			above, _ := f.spread(e.Ratio, sittings, min(level, passLevel))
			end := func(spread float64) float64 { return e.Ratio*math.Exp(spread/math.Sqrt(float64(repeats))) - 1 }
			e.Interval, surelyLess = &[2]float64{end(-below), end(above)}, end(below) < 0
		}
	}
	if f.measure == memory {
		e.Unit = "bytes"
	}
	if e.Interval != nil && len(sittings)*repeats >= leastSittings {
		e.Finding = findingOf(e, surelyLess)
	}
	return e
}

func square(x float64) float64 { return x * x }

func total(readings []reading) (sum reading) {
	for _, r := range readings {
		sum.cost[base], sum.cost[head], sum.count = sum.cost[base]+r.cost[base], sum.cost[head]+r.cost[head], sum.count+r.count
	}
	return sum
}

func bySitting(readings []reading) (sittings [][]reading) {
	for i, r := range readings {
		if i == 0 || r.sitting != readings[i-1].sitting {
			sittings = append(sittings, nil)
		}
		sittings[len(sittings)-1] = append(sittings[len(sittings)-1], r)
	}
	return sittings
}

// excess is the interval of Agresti and Min for a difference between paired shares.
func excess(sum reading, repeats, level float64) *[2]float64 {
	more, either, n := (sum.cost[head]-sum.cost[base])*repeats, (sum.cost[head]+sum.cost[base])*repeats+1, sum.count*repeats+2
	spread := distuv.UnitNormal.Quantile(level) * math.Sqrt(either-more*more/n) / n
	return &[2]float64{more/n - spread, more/n + spread}
}

// spread is half the interval of the ratio's logarithm. Rounds differ, and so do sittings: the
// variance is the greater of what the sittings show, and of the rounds' own with the luck of a start.
func (f *figure) spread(ratio float64, sittings [][]reading, level float64) (float64, bool) {
	whole := total(f.readings).cost[head]
	var ofRounds, ofSittings, weights float64
	for _, readings := range sittings {
		sum := total(readings)
		ofSittings += square((sum.cost[head] - ratio*sum.cost[base]) / whole)
		weights += square(sum.cost[head] / whole)
		for _, r := range readings {
			ofRounds += square((r.cost[head] - ratio*r.cost[base]) / whole)
		}
	}
	n, normal := float64(len(f.readings)), distuv.UnitNormal.Quantile(level)
	if len(sittings) > 1 {
		ofSittings /= 1 - weights
	}
	luck := weights * square(luckOfStart[f.measure])
	if f.measure == memory {
		return normal * math.Sqrt(max(ofSittings, luck)), true
	}
	if n < leastRounds {
		return 0, false
	}
	student := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(level)
	return math.Sqrt(max(student*student*ofRounds*n/(n-1)+normal*normal*luck, normal*normal*ofSittings)), true
}

// findingOf calls a figure a regression if it is over the tolerance and surely over nothing, and within it only if it surely is.
func findingOf(e result.Figure, surelyLess bool) result.Finding {
	switch low, high := e.Interval[0], e.Interval[1]; {
	case e.Change > e.Tolerance && low > 0:
		return result.Regression
	case e.Change < -e.Tolerance && surelyLess:
		return result.Better
	case high < e.Tolerance:
		return result.WithinTolerance
	}
	return result.Undecided
}

// isClear asks more of a regression than findingOf does, since a comparison that stopped at the first excuse would find too many.
func isClear(e result.Figure) bool {
	return e.Finding != result.Undecided && (e.Finding != result.Regression || e.Interval[0] > e.Tolerance*2/3)
}
