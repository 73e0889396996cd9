package record

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// stateOverhead is the size of a simulated state run's return, with one file, before the drawn size is added.
const stateOverhead = 330

func (t *traffic) scenario() []byte {
	var behaviours, workloads strings.Builder
	var duration time.Duration
	var patience time.Duration
	for _, f := range t.functions {
		// A drawn time can be ten times the p99, and must not look like a lost return.
		timeout := min(time.Duration(30+10*f.times.most)*time.Second, 24*time.Hour)
		patience = max(patience, timeout)
		behaviours.WriteString(f.behaviour())
		toAll, toOne := f.split(t.began, len(t.minions))
		for _, part := range []struct {
			suffix, keys string
			times        []time.Duration
		}{{"", "", toAll}, {"-single", ", spread: true", toOne}} {
			if len(part.times) == 0 {
				continue
			}
			keys, end := pace(part.times)
			duration = max(duration, end)
			fmt.Fprintf(&workloads, "  - {name: %s%s, %s%s, %s, timeout: %v}\n", f.name, part.suffix, f.call(), part.keys, keys, timeout)
		}
	}
	var text strings.Builder
	fmt.Fprintf(&text, "name: recorded\nsummary: A load like the %d jobs that brine record heard.\n", t.jobs)
	fmt.Fprintf(&text, "duration: %v\ndrain: %v\nminions:\n  - name: fleet\n    count: %d\n", min(duration, 720*time.Hour), patience, len(t.minions))
	if behaviours.Len() > 0 {
		text.WriteString("    behaviour:\n" + behaviours.String())
	}
	text.WriteString("workloads:\n" + workloads.String() + "checks: [unique-jid, intact, no-lost-return, return-once]\n")
	return []byte(text.String())
}

// standIn is the function that the scenario calls. Most real ones would need the arguments, which are not kept.
func (f *function) standIn() string {
	if f.name == stateRun {
		return "state.apply"
	}
	return "recorded." + strings.ReplaceAll(f.name, "-", "_")
}

func (f *function) call() string {
	switch f.name {
	case ping:
		return "kind: job, function: test.ping"
	case stateRun:
		return "kind: state, files: 1, queue: true"
	}
	return "kind: job, function: " + f.standIn()
}

func (f *function) behaviour() string {
	if f.name == ping {
		return ""
	}
	var keys []string
	if f.times.count > 0 {
		keys = append(keys, "time: "+f.times.distribution(0, inSeconds))
	}
	if f.sizes.count > 0 {
		overhead := 0.0
		if f.name == stateRun {
			overhead = stateOverhead
		}
		keys = append(keys, "size: "+f.sizes.distribution(overhead, inBytes))
	}
	if share := float64(f.failed) / float64(max(f.returns, 1)); share >= 0.0001 {
		keys = append(keys, fmt.Sprintf("fail: %.2f%%", 100*share))
	}
	return fmt.Sprintf("      %s: {%s}\n", f.standIn(), strings.Join(keys, ", "))
}

// split makes each job one to the whole fleet or one to a single minion, which is all that a workload
// can do. Jobs to part of the fleet are dealt to both, so that the number of returns stays the same.
func (f *function) split(began time.Time, fleet int) (toAll, toOne []time.Duration) {
	slices.SortFunc(f.jobs, func(a, b job) int { return a.at.Compare(b.at) })
	owed := 0
	for _, j := range f.jobs {
		if owed += j.targets - 1; 2*owed >= fleet-1 {
			owed -= fleet - 1
			toAll = append(toAll, j.at.Sub(began))
		} else {
			toOne = append(toOne, j.at.Sub(began))
		}
	}
	return toAll, toOne
}
