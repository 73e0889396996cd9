// Package bench tells which of two sides costs more. It sends each request to both at the same
// moment, so that whatever else the machine is doing slows them alike.
package bench

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"brine/scenarios"
	"brine/sim/internal/run"
	"brine/sim/result"
)

// Requests is the scenario of a comparison that was given none.
//
//go:embed requests.yaml
var Requests []byte

// The two sides, as indices.
const (
	base = iota
	head
)

var sideNames = [2]string{"base", "head"}

const (
	// leastSittings keeps the luck of one start from passing for a difference.
	leastSittings = 2
	// sittingShare is the most of the budget that the rounds of one sitting may take, so that there is time for another.
	sittingShare = 0.3
	// leastRounds is how many rounds of a load a sitting has before it may call that settled.
	leastRounds = 5
	// suspectRounds is how many a load that looks like a regression has for each of the others'.
	suspectRounds = 3
)

// Config describes a comparison.
type Config struct {
	// Scenario gives the load. With EachAlone, each of its workloads is measured by itself.
	Scenario  *scenarios.Scenario
	EachAlone bool
	Seed      int64
	// Only, if set, names the one figure to measure.
	Only                        string
	Budget                      time.Duration
	Tolerance, LatencyTolerance float64
	Profile                     bool
	Progress                    io.Writer
	// CompiledSince reports whether a side's Python has had to compile a module.
	CompiledSince func(time.Time) bool
	// Run makes a side's run for one start of both, counted from 1, with conduct in place of its plan.
	Run func(ctx context.Context, side, start int, conduct func(*run.Stage)) (*result.Result, error)
}

type comparison struct {
	Config
	loads   []*load
	figures []*figure
	found   *result.Bench
	// setUp is how long the last sitting took to come to its first round.
	setUp time.Duration
	// starts counts the sittings and the rehearsal, if there was one.
	starts int
	// over is set by the last sitting.
	over bool
}

// Compare measures until every figure is clear or the budget ends. It returns an error only if it has nothing to show.
func Compare(ctx context.Context, config Config) (*result.Bench, error) {
	c := &comparison{Config: config, found: &result.Bench{
		Format: result.BenchFormat, Scenario: config.Scenario.Name, Started: time.Now().UTC(), Confidence: confidence, Problems: []string{}, Notes: []string{},
	}}
	if err := c.plan(); err != nil {
		return nil, err
	}
	var err error
	for !c.over && err == nil && ctx.Err() == nil {
		c.found.Sittings++
		c.starts++
		err = c.sit(ctx)
	}
	if _, turnedDown := errors.AsType[*failure](err); err != nil && !turnedDown && ctx.Err() == nil && c.found.Sittings == 1 {
		return nil, err
	}
	if ctx.Err() != nil {
		err = errors.New("it was interrupted")
	}
	c.conclude(err)
	return c.found, nil
}

func (c *comparison) left() time.Duration { return c.Budget - time.Since(c.found.Started) }

// measure gives rounds to the loads whose figures are not yet clear.
func (c *comparison) measure(ctx context.Context, p *pair, began time.Time) error {
	loads := slices.DeleteFunc(slices.Clone(c.loads), func(l *load) bool { return c.found.Sittings > leastSittings && !c.isOpen(l, 1) })
	for _, l := range loads {
		if err := p.warmUp(ctx, l); err != nil {
			return err
		}
	}
	// Compiling leaves a process's heap such that a file request costs 4% more for the rest of its life.
	if c.starts == 1 && c.CompiledSince(began) {
		fmt.Fprintln(c.Progress, "Python had to compile modules, so that start does not count")
		c.found.Sittings--
		return nil
	}
	c.setUp = time.Since(began)
	end := time.Now().Add(time.Duration(sittingShare * float64(c.Budget)))
	if spare := c.left() - time.Until(end); spare < 2*c.setUp && c.found.Sittings >= leastSittings {
		end, c.over = time.Now().Add(c.left()), true
	}
	// The first sitting need only go as far as a second like it would make clear.
	repeats := max(leastSittings-c.found.Sittings+1, 1)
	for n := 0; len(loads) > 0 && (n < 2 || time.Now().Before(end)); n++ {
		for _, l := range loads {
			if err := c.playTurn(ctx, p, l); err != nil {
				return err
			}
		}
		loads = slices.DeleteFunc(loads, func(l *load) bool { return n+1 >= leastRounds && !c.isOpen(l, repeats) })
	}
	memory := p.memory()
	for _, f := range c.figures {
		f.take(c.found.Sittings, &round{memory: memory})
	}
	c.over = c.over || c.left() < c.setUp || (c.found.Sittings >= leastSittings && !slices.ContainsFunc(c.figures, func(f *figure) bool { return !c.isClear(f, 1) }))
	return nil
}

// playTurn gives a load that looks like a regression more rounds than the others, since one that is proven decides the verdict.
func (c *comparison) playTurn(ctx context.Context, p *pair, l *load) error {
	rounds := 1
	if slices.ContainsFunc(c.figures, func(f *figure) bool {
		e := f.estimate(len(c.figures), 1)
		return f.load == l && e.Rounds >= leastRounds && e.Change > e.Tolerance
	}) {
		rounds = suspectRounds
	}
	for range rounds {
		played, err := p.play(ctx, l)
		if err != nil {
			return err
		}
		for _, f := range c.figures {
			f.take(c.found.Sittings, played)
		}
	}
	return nil
}

// isOpen reports whether a load needs more rounds, were all so far to be repeated that often.
func (c *comparison) isOpen(l *load, repeats int) bool {
	return slices.ContainsFunc(c.figures, func(f *figure) bool { return f.load == l && !c.isClear(f, repeats) })
}

func (c *comparison) isClear(f *figure, repeats int) bool {
	return (f.load == nil || f.load.covered()) && isClear(f.estimate(len(c.figures), repeats))
}

func (c *comparison) conclude(problem error) {
	found := c.found
	found.Seconds, found.Verdict = time.Since(found.Started).Seconds(), result.Pass
	for _, f := range c.figures {
		figure := f.estimate(len(c.figures), 1)
		if f.load != nil && !f.load.covered() {
			figure.Finding = result.Undecided
		}
		found.Figures = append(found.Figures, figure)
	}
	if slices.ContainsFunc(c.loads, func(l *load) bool { return !l.covered() }) && problem == nil {
		found.Notes = append(found.Notes, "The budget ended before the whole load had been sent once.")
	}
	has := func(finding result.Finding) bool {
		return slices.ContainsFunc(found.Figures, func(f result.Figure) bool { return f.Finding == finding })
	}
	if problem != nil {
		found.Problems = append(found.Problems, problem.Error())
	}
	switch turnedDown, _ := errors.AsType[*failure](problem); {
	case has(result.Regression), turnedDown != nil && turnedDown.side == head:
		found.Verdict = result.Fail
	case has(result.Undecided), problem != nil:
		found.Verdict = result.Inconclusive
	}
}

// failure is a request or a check that failed. The side is the head only if the base did not fail too.
type failure struct {
	side       int
	what, text string
}

func (f *failure) Error() string {
	return fmt.Sprintf("%s failed on the %s: %s", f.what, sideNames[f.side], f.text)
}

func failureOf(what string, problems [2]error) error {
	for side, problem := range problems {
		if problem != nil {
			return &failure{side, what, problem.Error()}
		}
	}
	return nil
}
