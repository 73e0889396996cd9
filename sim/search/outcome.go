package search

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"brine/sim/result"
)

// notRun is the verdict of a run that has none.
const notRun result.Verdict = "not run"

// failure is one way to fail. Two runs that share one fail for the same reason.
type failure struct{ check, workload, cause string }

func (f failure) String() string {
	text := strings.TrimSpace(f.check + " " + f.workload)
	if f.cause != "" {
		text += " (" + f.cause + ")"
	}
	return text
}

// outcome is a run that has ended, with an error or else a result.
type outcome struct {
	dir    string
	result *result.Result
	err    error
}

func (o outcome) verdict() result.Verdict {
	if o.err != nil {
		return notRun
	}
	return o.result.Verdict
}

// failures lists each failed check with each of its causes, the commonest first.
func (o outcome) failures() (all []failure) {
	if o.err != nil {
		return nil
	}
	for _, check := range o.result.Checks {
		if check.Verdict != result.Fail {
			continue
		}
		causes := slices.SortedFunc(maps.Keys(check.Causes), func(a, b string) int {
			return cmp.Or(cmp.Compare(check.Causes[b], check.Causes[a]), cmp.Compare(a, b))
		})
		if len(causes) == 0 {
			causes = []string{""}
		}
		for _, cause := range causes {
			all = append(all, failure{check.Name, check.Workload, cause})
		}
	}
	return all
}

func (o outcome) shows(f failure) bool { return slices.Contains(o.failures(), f) }

// reason says why the run did not pass.
func (o outcome) reason() string {
	if o.err != nil {
		line, _, _ := strings.Cut(o.err.Error(), "\n")
		return line
	}
	var reasons []string
	for _, f := range o.failures() {
		reasons = append(reasons, f.String())
	}
	if o.verdict() == result.Inconclusive {
		reasons = slices.Clone(o.result.Doubts)
		for _, check := range o.result.Checks {
			if check.Verdict == result.Inconclusive && len(o.result.Doubts) == 0 {
				reasons = append(reasons, check.Name+" could not decide")
			}
		}
	}
	return strings.Join(reasons, ", ")
}

func (o outcome) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %s", o.verdict(), o.reason()), ": ")
}

// series is the repeats of one experiment.
type series []outcome

// repeat makes an experiment up to Repeat times, until enough is known or it cannot be run.
func (s *search) repeat(ctx context.Context, t experiment, enough func(series) bool) (runs series) {
	for len(runs) < max(s.Repeat, 1) {
		t.attempt++
		runs = append(runs, s.run(ctx, t))
		if runs[len(runs)-1].err != nil || enough(runs) {
			break
		}
	}
	return runs
}

func never(series) bool { return false }

// worst is the run that speaks for all: a series passes only if every run does.
func (runs series) worst() outcome {
	order := []result.Verdict{result.Pass, result.Inconclusive, notRun, result.Fail}
	return slices.MaxFunc(runs, func(a, b outcome) int {
		return cmp.Compare(slices.Index(order, a.verdict()), slices.Index(order, b.verdict()))
	})
}

func (runs series) count(holds func(outcome) bool) (n int) {
	for _, o := range runs {
		if holds(o) {
			n++
		}
	}
	return n
}

func (runs series) showing(f failure) int {
	return runs.count(func(o outcome) bool { return o.shows(f) })
}
