package reports

import (
	"math"
	"strconv"
	"time"
)

// maxBins bounds the points of a chart, however long the run.
const maxBins = 300

// grid cuts a run into equal bins.
type grid struct {
	step time.Duration
	bins int
}

func newGrid(length time.Duration) grid {
	step := max((length/maxBins + time.Second).Truncate(time.Second), time.Second)
	// Finer bins would draw a steady rate of one a second as a saw.
	if length < 8*time.Second {
		step = time.Second / 2
	}
	return grid{step, int(length/step) + 1}
}

func (g grid) bin(at time.Duration) int { return min(max(int(at/g.step), 0), g.bins-1) }

// points are the values of a series, in which NaN is a gap.
type points []float64

func (g grid) zeros() points { return make(points, g.bins) }

func (g grid) gaps() points {
	p := g.zeros()
	for i := range p {
		p[i] = math.NaN()
	}
	return p
}

// times gives the middle of each bin, in seconds.
func (g grid) times() points {
	p := g.zeros()
	for i := range p {
		p[i] = (float64(i) + 0.5) * g.step.Seconds()
	}
	return p
}

// raise keeps the greatest value of each bin.
func (p points) raise(bin int, value float64) {
	if math.IsNaN(p[bin]) || value > p[bin] {
		p[bin] = value
	}
}

// spread adds a level that held for a span to the mean of each bin that the span touches.
func (g grid) spread(p points, from, to time.Duration, level float64) {
	for i := g.bin(from); i <= g.bin(to) && from < to; i++ {
		start := time.Duration(i) * g.step
		if math.IsNaN(p[i]) {
			p[i] = 0
		}
		p[i] += level * float64(max(min(to, start+g.step)-max(from, start), 0)) / float64(g.step)
	}
}

func (p points) sum() float64 {
	total := 0.0
	for _, value := range p {
		if !math.IsNaN(value) {
			total += value
		}
	}
	return total
}

// MarshalJSON keeps six digits, which is all that a chart can use.
func (p points) MarshalJSON() ([]byte, error) {
	out := []byte{'['}
	for i, value := range p {
		if i > 0 {
			out = append(out, ',')
		}
		if math.IsNaN(value) || math.IsInf(value, 0) {
			out = append(out, "null"...)
		} else {
			out = strconv.AppendFloat(out, value, 'g', 6, 64)
		}
	}
	return append(out, ']'), nil
}
