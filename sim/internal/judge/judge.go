// Package judge computes a run's result from its history.
package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/check"
	"brine/sim/result"
)

// History reads a history once and returns its result under the given checks.
func History(reader *history.Reader, checks []scenarios.Check) (*result.Result, error) {
	header := reader.Header
	checks = ForTarget(checks, header)
	panel := check.NewPanel(header.Layout, checks)
	panel.LookFurther(checks)
	course, load, cost := newCourse(header.Layout), newLoad(header.Layout), newCost()
	asked, stacks := newRequests(header.Layout), profile{}
	err := event.Each(reader, func(e event.Event) {
		stacks.observe(e)
		if course.observe(e); course.halted {
			return
		}
		panel.Observe(e)
		load.observe(e)
		cost.observe(e)
		asked.observe(e)
	})
	if err != nil {
		return nil, err
	}
	r := &result.Result{
		Format: result.Format, Scenario: header.Scenario, Summary: header.Summary, Seed: header.Seed,
		Started: header.Started, Target: header.Target, Options: header.Options, Caveats: header.Caveats, Repeat: header.Repeat, Doubts: []string{},
	}
	checked, doubts := panel.Finish()
	r.Checks, r.AlsoSeen, r.Doubts = checked, panel.AlsoSeen(), append(r.Doubts, doubts...)
	course.report(r)
	load.report(r)
	cost.report(r)
	asked.report(r)
	stacks.report(r)
	r.Verdict = verdict(r)
	return r, nil
}

// ForTarget leaves the checks only the known defects of the run's release and transport, so that they need read neither.
func ForTarget(checks []scenarios.Check, header history.Header) []scenarios.Check {
	transport := "zeromq"
	for _, option := range header.Options {
		if option.Of == "master" && option.Name == "transport" {
			transport = strings.Trim(string(option.Value), `"`)
		}
	}
	checks = slices.Clone(checks)
	for i, c := range checks {
		if c.Allow == nil {
			continue
		}
		checks[i].Allow = new([]scenarios.Pattern)
		for _, pattern := range *c.Allow {
			if expression, holds := pattern.On(header.Target.Version, transport); holds {
				*checks[i].Allow = append(*checks[i].Allow, expression)
			}
		}
	}
	return checks
}

// verdict lets a proven violation stand whatever else went wrong, and nothing doubtful pass.
func verdict(r *result.Result) result.Verdict {
	passed := 0
	for _, c := range r.Checks {
		switch c.Verdict {
		case result.Fail:
			return result.Fail
		case result.Pass:
			passed++
		}
	}
	if passed == 0 || passed < len(r.Checks) || len(r.Doubts) > 0 {
		return result.Inconclusive
	}
	return result.Pass
}

func doubt(r *result.Result, format string, args ...any) {
	r.Doubts = append(r.Doubts, fmt.Sprintf(format, args...))
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
