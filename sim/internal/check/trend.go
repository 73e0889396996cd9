package check

import (
	"math"
	"slices"
	"time"
)

// leastSamples is how many samplings it takes for their median to shrug off a spike.
const leastSamples = 3

// trend is how a series moved over the second half of a load, and how well its samples show that.
type trend struct {
	// before and after are the medians at the middle of the load and at its end.
	before, after int64
	// floorRose is how much higher the lowest figure was at the end.
	floorRose int64
	// noise is the standard error of their difference.
	noise float64
	// stretch takes a growth between the two medians to one over the whole half, which is
	// longer, since the last window lies wholly before the load's end.
	stretch float64
}

func trendOf(load span, figuresIn func(span) []int64) (t trend, known bool) {
	width := max(load.length()/10, (leastSamples+1)*time.Second)
	half := load.length() / 2
	early, late := span{load.to - half - width/2, load.to - half + width/2}, span{load.to - width, load.to}
	before, after := figuresIn(early), figuresIn(late)
	count := min(len(before), len(after))
	if count < leastSamples || early.to > late.from {
		return t, false
	}
	// For normal scatter, the median's error is 1.25 times the mean's. Two medians add their variances.
	noise := 1.25 * scatter(figuresIn(span{early.from, late.to})) * math.Sqrt(2/float64(count))
	return trend{before: median(before), after: median(after), floorRose: slices.Min(after) - slices.Min(before), noise: noise, stretch: float64(half) / float64(half-width/2)}, true
}

// reaches says that the series grew by the limit, and by more than chance would make it.
func (t trend) reaches(limit float64) bool {
	growth := float64(t.after - t.before)
	return growth >= limit && growth > 3*t.noise
}

// mayReach says that the samples do not rule out a growth by the limit.
func (t trend) mayReach(limit float64) bool {
	most := (float64(t.after-t.before) + 2*t.noise) * t.stretch
	return most >= limit && most > 0
}

// scatter estimates the standard deviation of figures about their course. It goes by the steps
// between them, so that neither a steady leak nor a single spike counts as scatter.
func scatter(figures []int64) float64 {
	steps := stepsOf(figures)
	usual := median(steps)
	for i, step := range steps {
		steps[i] = max(step-usual, usual-step)
	}
	// A standard deviation is 1.48 median deviations, and a step holds the variance of two figures.
	return float64(median(steps)) * 1.48 / math.Sqrt2
}

func median(figures []int64) int64 {
	slices.Sort(figures)
	return figures[len(figures)/2]
}

func stepsOf(figures []int64) []int64 {
	steps := make([]int64, len(figures)-1)
	for i := range steps {
		steps[i] = figures[i+1] - figures[i]
	}
	return steps
}
