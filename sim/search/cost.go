package search

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"brine/scenarios"
	"brine/sim"
	"brine/sim/result"
)

// goodCloneFolder is where the good end of a range of commits stays checked out.
const goodCloneFolder = "good-salt"

// costing turns a comparison with the good end into a verdict: a candidate fails if it costs more.
type costing struct {
	*bisection
	options  sim.BenchOptions
	scenario *scenarios.Scenario
	// good is a release, or a commit of checkout. Ratio is that of the bad end, once it is known.
	good, checkout string
	ratio          float64
}

// BisectCost finds the release, and then the commit, at which the figure that bench.Only names grew the most. Scenario may be nil.
func BisectCost(ctx context.Context, options Options, scenario *scenarios.Scenario, within Range, bench sim.BenchOptions) error {
	options.Repeat = 1
	b := &bisection{search: newSearch(options)}
	c := &costing{bisection: b, options: bench, scenario: scenario, good: within.Good, checkout: within.Checkout}
	b.run, b.cost = c.compare, bench.Only
	defer os.RemoveAll(filepath.Join(options.Run.Dir, goodCloneFolder))
	return b.answerFor(ctx, within)
}

func (c *costing) compare(ctx context.Context, t experiment) outcome {
	base, isGood, err := c.base(ctx, t)
	if err != nil || isGood {
		return outcome{result: &result.Result{Verdict: result.Pass}, err: err}
	}
	o := c.options
	o.Dir = filepath.Join(c.Run.Dir, t.folder())
	o.Base.Name, o.Base.Scenario, o.Base.Options = c.good, c.scenario, base.options
	o.Head = sim.BenchSide{Name: t.label, Scenario: c.scenario, Sets: o.Base.Sets, Options: t.options}
	// Halfway to the bad end's cost, the search follows the greater part of a growth that came in several steps.
	if c.ratio > 0 {
		o.Tolerance = math.Sqrt(c.ratio) - 1
		o.LatencyTolerance = o.Tolerance
	}
	if err := os.RemoveAll(o.Dir); err != nil {
		return outcome{err: err}
	}
	found, err := sim.Bench(ctx, o)
	if err == nil && len(found.Problems) > 0 {
		err = errors.New(found.Problems[0])
	}
	if err != nil {
		return outcome{err: err}
	}
	figure := found.Figures[0]
	if c.ratio == 0 {
		c.ratio = figure.Ratio
	}
	c.progressf("%s: %s is %+.1f%% against %s (%s), after %.0f s", t.label, figure.Name, 100*figure.Change, c.good, figure.Finding, found.Seconds)
	return outcome{dir: o.Dir, result: &result.Result{
		Verdict: found.Verdict, Checks: []result.Check{{Name: figure.Name, Verdict: found.Verdict}},
	}}
}

// base is the good end: the release, or else a clone of its own that stays at that commit.
func (c *costing) base(ctx context.Context, t experiment) (_ experiment, isGood bool, _ error) {
	if t.commit == "" {
		return c.trialOn(c.good, nil), strings.TrimPrefix(c.good, "v") == t.label, nil
	}
	commit, err := commitOf(ctx, c.checkout, c.good)
	if err != nil {
		return t, false, err
	}
	clone, err := c.clone(ctx, c.checkout, goodCloneFolder)
	if err == nil {
		_, err = git(ctx, clone, "checkout", "--quiet", "--force", "--detach", commit)
	}
	if err != nil {
		return t, false, fmt.Errorf("checking out %s: %w", c.good, err)
	}
	return c.trialAt(clone, commit), commit == t.commit, nil
}
