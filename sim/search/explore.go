package search

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"brine/internal/exit"
	"brine/sim"
	"brine/sim/result"
)

// hopelessRuns is after how many runs, none of which could be made, the target is given up.
const hopelessRuns = 3

// finding is a distinct failure, with the first run that showed it.
type finding struct {
	failure
	dir  string
	runs int
}

// Explore runs scenarios drawn from the seed until the budget is spent, and prints each distinct failure.
func Explore(ctx context.Context, options Options, budget time.Duration) error {
	deadline := time.Now().Add(budget)
	return newSearch(options).explore(ctx, func() bool { return time.Now().Before(deadline) })
}

func (s *search) explore(ctx context.Context, timeLeft func() bool) error {
	var findings []finding
	var undecided []string
	verdicts := map[result.Verdict]int{}
	made := 0
	for made == 0 || timeLeft() && ctx.Err() == nil {
		name, scenario := draw(s.Run.Seed, made)
		made++
		o := s.run(ctx, experiment{label: fmt.Sprintf("%04d %s", made, name), attempt: 1, scenario: scenario, options: s.Run})
		if verdicts[o.verdict()]++; made == hopelessRuns && verdicts[notRun] == made {
			return o.err
		}
		if o.err != nil || o.verdict() == result.Inconclusive {
			undecided = append(undecided, fmt.Sprintf("%s: %s", o.dir, o))
		}
		findings = note(findings, o)
	}
	lines := []string{fmt.Sprintf("%s: %d passed, %d failed, %d were inconclusive and %d could not run.",
		counted(made, "run"), verdicts[result.Pass], verdicts[result.Fail], verdicts[result.Inconclusive], verdicts[notRun])}
	if made < len(themes()) {
		lines = append(lines, fmt.Sprintf("It takes %d runs to try each kind of provocation once.", len(themes())))
	}
	lines = append(lines, undecided...)
	for _, f := range findings {
		lines = append(lines, "", fmt.Sprintf("%s, in %s, first %s", f.failure, counted(f.runs, "run"), f.dir), "  "+s.command(filepath.Join(f.dir, sim.ScenarioFile)))
	}
	code := exit.Pass
	switch {
	case len(findings) > 0:
		code = exit.Fail
	case ctx.Err() != nil || verdicts[notRun] > 0 || verdicts[result.Pass] <= verdicts[result.Inconclusive]:
		code = exit.Inconclusive
	}
	return cmp.Or(s.answer(lines...), exit.Silently(code))
}

// note tells failures apart by check and cause alone, since the workloads differ from run to run.
func note(findings []finding, o outcome) []finding {
	seen := map[failure]bool{}
	for _, f := range o.failures() {
		if f.workload = ""; seen[f] {
			continue
		}
		seen[f] = true
		if i := slices.IndexFunc(findings, func(known finding) bool { return known.failure == f }); i >= 0 {
			findings[i].runs++
		} else {
			findings = append(findings, finding{f, o.dir, 1})
		}
	}
	return findings
}
