package capacity

import (
	"cmp"
	"math"

	"brine/sim/result"
)

// ladder chooses the loads of a search: it doubles or halves until it has one that
// holds and one that does not, and then bisects between them.
type ladder struct {
	from, least, most float64
	// precision is how far above the answer, as a share of it, the next load may be.
	precision float64
	whole     bool
}

// next returns the load to try after these trials, or false if the search is over.
func (l ladder) next(answer *result.Answer) (float64, bool) {
	if len(answer.Trials) == 0 {
		return l.from, true
	}
	if last := answer.Trials[len(answer.Trials)-1]; last.Verdict != result.Pass && limitOf(&last) == result.LimitUndecided && attempts(answer, last.Load) == 1 {
		// A moment's trouble on the machine should not cap the search.
		return last.Load, true
	}
	ceiling := answer.Ceiling()
	switch {
	case ceiling == nil:
		return min(l.round(2*answer.Holds), l.most), answer.Holds < l.most
	case answer.Holds == 0:
		return max(l.round(ceiling.Load/2), l.least), ceiling.Load > l.least
	}
	middle := l.round(math.Sqrt(answer.Holds * ceiling.Load))
	return middle, ceiling.Load > answer.Holds*(1+l.precision) && answer.Holds < middle && middle < ceiling.Load
}

// round keeps three digits, which is more than a measurement of this kind can tell apart.
func (l ladder) round(load float64) float64 {
	digits := 2 - int(math.Floor(math.Log10(load)))
	if l.whole {
		digits = min(digits, 0)
	}
	if digits < 0 {
		return math.Round(load/math.Pow10(-digits)) * math.Pow10(-digits)
	}
	return math.Round(load*math.Pow10(digits)) / math.Pow10(digits)
}

func attempts(answer *result.Answer, load float64) (n int) {
	for _, trial := range answer.Trials {
		if trial.Load == load {
			n++
		}
	}
	return n
}

// climb runs trials until the ladder ends, or until try has no more to give.
func (l ladder) climb(try func(load float64) (result.Trial, bool)) result.Answer {
	answer := result.Answer{Trials: []result.Trial{}}
	load, more := l.next(&answer)
	for ; more; load, more = l.next(&answer) {
		trial, ran := try(load)
		if !ran {
			break
		}
		answer.Trials = append(answer.Trials, trial)
		if trial.Verdict == result.Pass {
			answer.Holds = load
		} else if limitOf(&trial) == result.LimitMaster {
			answer.Breaks = load
		}
	}
	ceiling := answer.Ceiling()
	if ceiling != nil {
		answer.Saturated = ceiling.Saturated
	}
	switch {
	case more:
		answer.Limit = result.LimitTime
	case ceiling == nil:
		answer.Limit = result.LimitRange
	default:
		answer.Limit = limitOf(ceiling)
	}
	return answer
}

// limitOf says whom a trial that did not pass counts against.
func limitOf(trial *result.Trial) result.Limit {
	switch resource := cmp.Or(trial.Saturated, &result.Saturation{}).Resource; {
	case resource == result.ResourceGenerator:
		return result.LimitGenerator
	case trial.Verdict == result.Fail && resource != result.ResourceOthers:
		return result.LimitMaster
	}
	return result.LimitUndecided
}

// project returns the load at which the master's mean CPU would fill the cores, or 0 where that says nothing.
func (l ladder) project(answer *result.Answer, cores int) float64 {
	if answer.Limit != result.LimitGenerator {
		return 0
	}
	for _, trial := range answer.Trials {
		if trial.Load != answer.Holds || trial.Verdict != result.Pass || trial.MasterCores == 0 {
			continue
		}
		if projected := l.round(trial.Load * float64(cores) / trial.MasterCores); answer.Breaks == 0 || projected < answer.Breaks {
			return projected
		}
	}
	return 0
}
