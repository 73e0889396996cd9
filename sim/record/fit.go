package record

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
)

// sample sums up values of any number in bounded memory.
type sample struct {
	count, sum, squares, most float64
	// logs is the sum of the logarithms, each of a value no less than tiny.
	logs float64
}

const tiny = 1e-3

func (s *sample) add(v float64) {
	s.count++
	s.sum += v
	s.squares += v * v
	s.logs += math.Log(max(v, tiny))
	s.most = max(s.most, v)
}

// distribution words a spread with the sample's mean, less an offset, in a scenario's terms.
func (s *sample) distribution(offset float64, unit func(float64) string) string {
	const (
		normalP99 = 2.3263
		// Beyond this, the cut in a scenario's log-normal tail would lower the mean.
		widestSigma = 1.8
	)
	mean := s.sum / s.count
	// This is half the width of a uniform range with the sample's variance.
	reach := math.Sqrt(3 * max(s.squares/s.count-mean*mean, 0))
	sigma := min(math.Sqrt(2*max(math.Log(mean)-s.logs/s.count, 0)), widestSigma)
	mean = max(mean-offset, 0)
	switch {
	case mean == 0 || reach < mean/20:
		return unit(mean)
	case reach <= mean && s.most-offset <= mean+1.2*reach:
		return fmt.Sprintf("{min: %s, max: %s}", unit(mean-reach), unit(mean+reach))
	}
	p99 := func() float64 { return mean * math.Exp(normalP99*sigma-sigma*sigma/2) }
	// Many values near zero must not make for a tail that was never seen.
	for sigma > 0.01 && p99() > s.most {
		sigma *= 0.95
	}
	return fmt.Sprintf("{median: %s, p99: %s}", unit(mean/math.Exp(sigma*sigma/2)), unit(p99()))
}

func inBytes(n float64) string { return fmt.Sprintf("%.0fB", min(max(n, 1), 1<<30)) }

func inSeconds(seconds float64) string { return rounded(time.Duration(seconds * 1e9)).String() }

func rounded(d time.Duration) time.Duration { return max(d.Round(time.Millisecond), time.Millisecond) }

// pace returns the keys that send as many jobs over the same time, and when the last has gone. The times are sorted.
func pace(times []time.Duration) (keys string, end time.Duration) {
	const largestBurst = 100_000
	n, first := len(times), times[0].Truncate(time.Millisecond)
	span := times[n-1] - times[0]
	if n == 1 || span < 100*time.Millisecond && n <= largestBurst {
		return fmt.Sprintf("burst: %d, at: %v", n, first), first + time.Second
	}
	meanGap := span / time.Duration(n-1)
	gaps := make([]time.Duration, n-1)
	var spread sample
	starts := []time.Duration{times[0]}
	for i := range gaps {
		gaps[i] = times[i+1] - times[i]
		if spread.add(gaps[i].Seconds()); gaps[i] > meanGap {
			starts = append(starts, times[i+1])
		}
	}
	slices.Sort(gaps)
	// Half the gaps of Poisson arrivals are above 0.69 of the mean.
	if burst := (n + len(starts)/2) / len(starts); gaps[(n-2)/2] < meanGap/5 && len(starts) > 1 && burst <= largestBurst {
		bursts := max((n+burst/2)/burst, 2)
		every := rounded((starts[len(starts)-1] - starts[0]) / time.Duration(bursts-1))
		length := every * time.Duration(bursts)
		return fmt.Sprintf("burst: %d, every: %v, at: %v, for: %v", burst, every, first, length), first + length
	}
	keys = "rate: " + strconv.FormatFloat(significant(1/meanGap.Seconds()), 'f', -1, 64) + "/s"
	length := rounded(span + meanGap/2)
	if mean := meanGap.Seconds(); spread.squares/spread.count > 1.4*mean*mean {
		keys, length = keys+", arrivals: poisson", rounded(span+meanGap)
	}
	return fmt.Sprintf("%s, at: %v, for: %v", keys, first, length), first + length
}

// significant keeps five digits.
func significant(v float64) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 5, 64), 64)
	return short
}
