package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"brine/internal/exit"
	"brine/internal/host/atomicfile"
	"brine/internal/safetext"
	"brine/scenarios"
	"brine/sim/result"
)

const (
	shortestLoad = time.Second
	// ratingRuns is the fewest runs that the smallest scenario's failure rate rests on.
	ratingRuns = 5
)

type shrinking struct {
	*search
	sought failure
	best   *scenarios.Scenario
	// tried holds the text of each scenario that was run.
	tried map[string]bool
}

// Shrink writes to file the smallest scenario that it finds to fail as a run of this one
// did. Check names the failed check to keep, and may be empty for the first.
func Shrink(ctx context.Context, options Options, scenario *scenarios.Scenario, failed *result.Result, check, file string) error {
	failures := outcome{result: failed}.failures()
	if len(failures) == 0 {
		return exit.Badf("the run's verdict is %s, so it has no failure to keep", failed.Verdict)
	}
	i := slices.IndexFunc(failures, func(f failure) bool { return check == "" || f.check == check })
	if i < 0 {
		return exit.Badf("--check: the run did not fail %s, but %s", check, outcome{result: failed}.reason())
	}
	return newSearch(options).shrink(ctx, scenario, failures[i], file)
}

func (s *search) shrink(ctx context.Context, scenario *scenarios.Scenario, sought failure, file string) error {
	k := &shrinking{search: s, sought: sought, tried: map[string]bool{}}
	if named := withNames(scenario); named != nil {
		k.best = without(named, "checks", func(i int) bool { return named.Checks[i].Name != sought.check })
		if k.best == nil && slices.ContainsFunc(named.Checks, func(c scenarios.Check) bool { return c.Name == "all" }) {
			k.best = assign(named, "checks=["+sought.check+"]")
		}
	}
	if k.best == nil {
		return exit.Badf("the run's scenario has no check %s", sought.check)
	}
	s.progressf("Keeping %s, from %s", sought, sizeOf(scenario))
	runs := s.repeat(ctx, k.experiment("unchanged", k.best), func(runs series) bool { return runs.showing(sought) > 0 })
	switch last := runs[len(runs)-1]; {
	case ctx.Err() != nil:
		return &exit.Error{Code: exit.Inconclusive, Err: errors.New("interrupted before anything was taken away")}
	case last.err != nil:
		return last.err
	case !last.shows(sought):
		return &exit.Error{Code: exit.Inconclusive, Err: fmt.Errorf("%s did not fail again in %s; if it is rare, raise --repeat", sought, counted(len(runs), "run"))}
	}
	for before := (*scenarios.Scenario)(nil); before != k.best; {
		before = k.best
		// Minions go first, since they are most of what each later run costs.
		k.fewerMinions(ctx)
		k.fewerItems(ctx)
		k.lessTime(ctx)
	}
	return k.conclude(ctx, scenario, file)
}

func (k *shrinking) experiment(label string, scenario *scenarios.Scenario) experiment {
	return experiment{label: label, scenario: scenario.YAML(), options: k.Run}
}

// adopt keeps a smaller scenario if it fails twice. Once would let the search drift to one that hardly ever does.
func (k *shrinking) adopt(ctx context.Context, label string, smaller *scenarios.Scenario) bool {
	if smaller == nil || ctx.Err() != nil || k.tried[string(smaller.YAML())] {
		return false
	}
	k.tried[string(smaller.YAML())] = true
	need := min(2, max(k.Repeat, 1))
	runs := k.repeat(ctx, k.experiment(label, smaller), func(runs series) bool {
		shown := runs.showing(k.sought)
		return shown >= need || shown+k.Repeat-len(runs) < need
	})
	if runs.showing(k.sought) < need {
		return false
	}
	k.best = smaller
	k.progressf("Down to %s", sizeOf(smaller))
	return true
}

// fewerMinions tries one minion, and then bisects each group's size by ratio, to within a tenth.
func (k *shrinking) fewerMinions(ctx context.Context) {
	for i, group := range k.best.Minions {
		tooFew, enough := 0, group.Count
		for enough-tooFew > max(1, enough/10) {
			count := max(tooFew+1, int(math.Sqrt(float64(tooFew)*float64(enough))))
			if k.adopt(ctx, fmt.Sprintf("%d in %s", count, group.Name), assign(k.best, fmt.Sprintf("minions.%d.count=%d", i, count))) {
				enough = count
			} else {
				tooFew = count
			}
		}
	}
}

func (k *shrinking) fewerItems(ctx context.Context) {
	drop := func(list string, i int, name string) {
		k.adopt(ctx, "without "+name, without(k.best, list, func(j int) bool { return j == i }))
	}
	for i, f := range slices.Backward(k.best.Faults) {
		drop("faults", i, "fault "+f.Name)
	}
	for i, c := range slices.Backward(k.best.Checks) {
		drop("checks", i, "check "+c.Name)
	}
	for i, w := range slices.Backward(k.best.Workloads) {
		drop("workloads", i, "workload "+w.Name)
	}
	for i, group := range slices.Backward(k.best.Minions) {
		drop("minions", i, "group "+group.Name)
	}
}

// lessTime leaves the drain and the time-outs alone: with those short enough, anything fails.
func (k *shrinking) lessTime(ctx context.Context) {
	for shorter := true; shorter && halved(k.best.Duration) >= shortestLoad; {
		length := halved(k.best.Duration)
		shorter = k.adopt(ctx, fmt.Sprint("cut to ", length), cutShort(k.best)) || k.adopt(ctx, fmt.Sprint("squeezed to ", length), compressed(k.best))
	}
}

// conclude takes the failure rate from new runs, since those that chose the scenario were picked for failing.
func (k *shrinking) conclude(ctx context.Context, original *scenarios.Scenario, file string) error {
	var runs series
	t := k.experiment("smallest", k.best)
	for t.attempt = 1; t.attempt <= max(k.Repeat, ratingRuns) && ctx.Err() == nil; t.attempt++ {
		runs = append(runs, k.run(ctx, t))
	}
	shown := runs.showing(k.sought)
	rate := fmt.Sprintf("It fails %s in %d of %d runs.", k.sought, shown, len(runs))
	if ctx.Err() != nil {
		shown, rate = 0, fmt.Sprintf("It has failed %s. The search was interrupted, so it may not be the smallest.", k.sought)
	}
	summary := fmt.Sprintf("Shrunk from %s to %s.", sizeOf(original), sizeOf(k.best))
	// The failure's name comes from a file, so it is kept from ending the comment.
	header := fmt.Sprintf("# %s\n# %s\n", summary, safetext.Line(rate))
	if err := atomicfile.Write(file, append([]byte(header), k.best.YAML()...), 0o644); err != nil {
		return err
	}
	err := k.answer(summary, rate, "  "+k.command(file))
	if shown == 0 {
		return cmp.Or(err, exit.Silently(exit.Inconclusive))
	}
	return err
}
