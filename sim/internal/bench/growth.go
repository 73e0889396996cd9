package bench

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"brine/internal/event"
	"brine/sim/result"
)

const (
	// A function has grown if its samples differ by leastScore standard deviations. Of those, maxGrown are named.
	leastScore, maxGrown = 3, 8
	// scaleError is how far off the worth of a sample may be on one side, however many there are.
	scaleError = 0.05
)

// className is what Python puts before a method's name, from 3.11 on.
var className = regexp.MustCompile(`(^|;)[^ ;]+\.`)

// nameAlike takes the classes out of one side's names if the other's Python gives none, lest every method seem new.
func nameAlike(stacks [2][]*event.Profiled) {
	hasClass := func(stack *event.Profiled) bool { return className.MatchString(stack.Frames) }
	if slices.ContainsFunc(stacks[base], hasClass) != slices.ContainsFunc(stacks[head], hasClass) {
		for _, stack := range slices.Concat(stacks[:]...) {
			stack.Frames = className.ReplaceAllString(stack.Frames, "$1")
		}
	}
}

func isSalts(function string) bool { return strings.Contains(function, "(salt/") }

// tally is one function's samples on each side.
type tally struct {
	// own also has those in what it calls outside Salt, so that a library's time goes to whoever asked for it.
	own, total [2]float64
	// owners has the head's samples in it, by the function whose own they are.
	owners map[*tally]float64
}

func tallies(stacks [2][]*event.Profiled) map[string]*tally {
	byFunction := map[string]*tally{}
	for side := range stacks {
		for _, stack := range stacks[side] {
			frames := strings.Split(stack.Frames, ";")
			owner := frames[len(frames)-1]
			for _, frame := range frames {
				if byFunction[frame] == nil {
					byFunction[frame] = &tally{owners: map[*tally]float64{}}
				}
				if isSalts(frame) {
					owner = frame
				}
			}
			byFunction[owner].own[side] += float64(stack.Count)
			slices.Sort(frames)
			for _, frame := range slices.Compact(frames) {
				byFunction[frame].total[side] += float64(stack.Count)
				if side == head {
					byFunction[frame].owners[byFunction[owner]] += float64(stack.Count)
				}
			}
		}
	}
	for _, t := range byFunction {
		t.inherit()
	}
	return byFunction
}

// inherit gives a new function the base's samples of those that now run mostly under it, since it is their caller under another name.
func (t *tally) inherit() {
	const mostly = 0.8
	if t.total[base] > 0 {
		return
	}
	for owner, under := range t.owners {
		if under >= mostly*owner.own[head] {
			t.total[base] += owner.own[base]
		}
	}
}

// grown ranks by how sure the growth is. That puts a function ahead of its callers, in whose larger time the same growth is less sure.
func grown(stacks [2][]*event.Profiled, worth [2]float64) []result.Growth {
	// This is the signed root of a likelihood ratio, which unlike a difference over its error does justice to a function that is new.
	score := func(samples [2]float64) float64 {
		all, share := samples[base]+samples[head], (1+scaleError)*worth[base]/((1+scaleError)*worth[base]+worth[head])
		if samples[head] <= share*all {
			return 0
		}
		return math.Sqrt(2 * all * stat.KullbackLeibler([]float64{samples[head] / all, samples[base] / all}, []float64{share, 1 - share}))
	}
	scores, grew := map[string]float64{}, []result.Growth{}
	for name, t := range tallies(stacks) {
		if scores[name] = max(score(t.own), score(t.total)); scores[name] >= leastScore && t.total[head]*worth[head] > t.total[base]*worth[base] {
			grew = append(grew, result.Growth{Function: name, BaseMS: t.total[base] * worth[base], HeadMS: t.total[head] * worth[head]})
		}
	}
	grew = withoutMereCallers(grew, stacks[head])
	slices.SortFunc(grew, func(a, b result.Growth) int {
		return cmp.Or(cmp.Compare(scores[b.Function], scores[a.Function]), cmp.Compare(a.Function, b.Function))
	})
	return grew[:min(len(grew), maxGrown)]
}

// withoutMereCallers leaves out a function that grew mostly through one of Salt's that it calls, and by a lesser factor than that did.
// After a large change, every caller up to the main program has surely grown. A library's event loop goes for any such callee.
func withoutMereCallers(grew []result.Growth, stacks []*event.Profiled) []result.Growth {
	const most = 2.0 / 3
	byName, mere := map[string]result.Growth{}, map[string]bool{}
	for _, g := range grew {
		byName[g.Function] = g
	}
	for _, stack := range stacks {
		var callers []result.Growth
		for frame := range strings.SplitSeq(stack.Frames, ";") {
			callee, ok := byName[frame]
			if !ok {
				continue
			}
			for _, caller := range callers {
				explains := !isSalts(caller.Function) || callee.HeadMS-callee.BaseMS >= most*(caller.HeadMS-caller.BaseMS)
				if isSalts(frame) && explains && callee.HeadMS*caller.BaseMS > caller.HeadMS*callee.BaseMS {
					mere[caller.Function] = true
				}
			}
			callers = append(callers, callee)
		}
	}
	return slices.DeleteFunc(grew, func(g result.Growth) bool { return mere[g.Function] })
}
