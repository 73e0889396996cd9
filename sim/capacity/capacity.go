// Package capacity finds the greatest load at which a scenario's checks hold.
package capacity

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"brine/internal/exit"
	"brine/internal/safetext"
	"brine/scenarios"
	"brine/sim"
	"brine/sim/result"
)

// Options describe a search.
type Options struct {
	// Run is the command line of `brine run` for the scenario and its target, to which each trial adds its own flags.
	Run []string
	// Load reads the same scenario, with further assignments as for --set.
	Load   func(assignments ...string) (*scenarios.Scenario, error)
	Target sim.Target
	// Vary is "minions", "minions.GROUP" or a workload's name.
	Vary string
	// Sweeps are of the form PATH=A,B,C. Each combination gets a search of its own.
	Sweeps []string
	// From is the first load, and Min and Max bound the others. Each has a default for 0.
	From, Min, Max float64
	// Precision is how far above the answer, as a share of it, the least load that did not hold may be.
	Precision float64
	// Budget, unless 0, is the time for all the searches together.
	Budget    time.Duration
	SkipCosts bool
	// Dir gets a folder for each run. It must be empty, or not yet there.
	Dir      string
	Progress io.Writer
}

// variant is the scenario under one setting of a sweep.
type variant struct {
	settings []string
	scenario *scenarios.Scenario
	knob     knob
	ladder   ladder
}

type search struct {
	Options
	found *result.Capacity
	// mostOthers is the most cores that other programs used over the load of any run.
	mostOthers float64
	// optionNotes say which options of any run may not have done what was meant.
	optionNotes []string
	// runCaveats has the latest of each name that any run had.
	runCaveats []result.Caveat
}

// Find searches. If ctx ends or a search cannot begin, it returns what it has found so far, if anything.
func Find(ctx context.Context, options Options) (*result.Capacity, error) {
	s := &search{Options: options}
	variants, err := s.plan()
	if err != nil {
		return nil, err
	}
	if entries, _ := os.ReadDir(s.Dir); len(entries) > 0 {
		return nil, exit.Badf("%s is not empty, and brine does not write over it; give --out another folder", s.Dir)
	}
	first := variants[0]
	s.found = &result.Capacity{Format: result.CapacityFormat, Scenario: first.scenario.Name, Vary: first.knob.path, Unit: first.knob.unit, Started: time.Now().UTC()}
	for i := 0; i < len(variants) && err == nil && ctx.Err() == nil; i++ {
		dir := "."
		if len(variants) > 1 {
			dir = "setting-" + strconv.Itoa(i+1)
			s.sayf("with %s", strings.Join(variants[i].settings, " "))
		}
		share, cancel := s.shareOfBudget(ctx, len(variants)-i)
		err = s.answer(share, dir, variants[i])
		cancel()
	}
	switch {
	case len(s.found.Answers) > 0:
	case err == nil && ctx.Err() == nil:
		return nil, &exit.Error{Code: exit.Inconclusive, Err: fmt.Errorf("the first run did not end within the budget of %v; raise --budget, or lower --from", s.Budget)}
	default:
		return nil, cmp.Or(err, exit.Silently(exit.Inconclusive))
	}
	s.found.Seconds, s.found.Caveats = time.Since(s.found.Started).Seconds(), s.caveats(variants)
	return s.found, err
}

// shareOfBudget ends a moment before one of the searches that are left has had its share, so that its last run can stop.
func (s *search) shareOfBudget(ctx context.Context, left int) (context.Context, context.CancelFunc) {
	if s.Budget == 0 {
		return context.WithCancel(ctx)
	}
	const stopping = 2 * time.Second
	share := (s.Budget - time.Since(s.found.Started)) / time.Duration(left)
	return context.WithTimeout(ctx, share-min(stopping, share/10))
}

// hasTime reports whether a run of that length would end before ctx does.
func hasTime(ctx context.Context, length time.Duration) bool {
	deadline, limited := ctx.Deadline()
	return ctx.Err() == nil && (!limited || time.Until(deadline) >= length)
}

// plan refuses whatever is wrong in any setting before the first run.
func (s *search) plan() ([]variant, error) {
	if s.attached() && s.Max == 0 {
		return nil, exit.Badf("a search raises the load until the master fails; on a running master, give --max, the most that it may try")
	}
	if err := s.Target.Validate(); err != nil {
		return nil, err
	}
	settings, err := settingsOf(s.Sweeps)
	if err != nil {
		return nil, err
	}
	variants := make([]variant, len(settings))
	for i, setting := range settings {
		v := &variants[i]
		v.settings = setting
		if v.scenario, err = s.Load(setting...); err != nil {
			return nil, err
		}
		if v.knob, err = findKnob(v.scenario, s.Vary); err != nil {
			return nil, err
		}
		if v.ladder, err = s.ladderFor(v.knob); err != nil {
			return nil, err
		}
	}
	return variants, nil
}

func (s *search) ladderFor(k knob) (ladder, error) {
	l := ladder{most: cmp.Or(s.Max, k.most), precision: s.Precision, whole: k.whole}
	for _, load := range []float64{s.From, s.Min, s.Max} {
		if !(load >= 0 && load <= k.most) || k.whole && load != math.Trunc(load) {
			return l, exit.Badf("--from, --min and --max count %s, up to %.0f, and %v is no such number", k.unit, k.most, load)
		}
	}
	if !(l.precision >= 0.01 && l.precision <= 1) {
		return l, exit.Badf("--precision must be from 1%% to 100%%")
	}
	l.from = cmp.Or(s.From, max(min(k.given, l.most), s.Min))
	// A check that still fails at a small part of the first load does not fail for the load.
	const deepestFall = 64
	if l.least = cmp.Or(s.Min, l.round(l.from/deepestFall)); k.whole {
		l.least = max(l.least, 1)
	}
	if l.least > l.from || l.from > l.most {
		return l, exit.Badf("--min, --from and --max must be in that order, and are %v, %v and %v", l.least, l.from, l.most)
	}
	return l, nil
}

// answer adds the answer for one setting. A run that cannot be made only caps the search, unless it is the first.
func (s *search) answer(ctx context.Context, dir string, v variant) (err error) {
	runs, quickest := 0, time.Duration(0)
	answer := v.ladder.climb(func(load float64) (result.Trial, bool) {
		if !hasTime(ctx, quickest) {
			return result.Trial{}, false
		}
		runs++
		amount := strconv.FormatFloat(load, 'f', -1, 64)
		name := path.Join(dir, fmt.Sprintf("%02d-%s", runs, amount))
		s.sayf("trying %s %s", amount, v.knob.unit)
		run := s.run(ctx, name, v.settings, v.knob.assignments(load))
		if ctx.Err() != nil {
			return result.Trial{}, false
		}
		if runs == 1 && run.err != nil {
			err = run.err
			return result.Trial{}, false
		}
		if run.err == nil {
			took := time.Duration(run.result.Seconds * float64(time.Second))
			quickest = min(cmp.Or(quickest, took), took)
		}
		trial := s.trialOf(run)
		trial.Load, trial.Dir = load, name
		s.sayf("  %s", strings.Join(append([]string{string(cmp.Or(trial.Verdict, "could not run"))}, trial.Reasons...), "; "))
		return trial, true
	})
	if len(answer.Trials) == 0 {
		return err
	}
	answer.Settings, answer.Costs = v.settings, []result.RequestCost{}
	answer.Projected = v.ladder.project(&answer, s.found.Repeat.Cores)
	if !s.SkipCosts && !s.attached() && hasTime(ctx, costLoad) {
		answer.Costs = s.measureCosts(ctx, dir, v.settings, &v.scenario.Groups(v.knob.group)[0])
	}
	s.found.Answers = append(s.found.Answers, answer)
	return nil
}

func (s *search) trialOf(run outcome) result.Trial {
	if run.err != nil {
		return result.Trial{Reasons: run.reasons()}
	}
	s.found.Target, s.found.Repeat = run.result.Target, run.result.Repeat
	for _, option := range run.result.Options {
		if note := "The option " + option.Name + " " + option.Note; option.Note != "" && !slices.Contains(s.optionNotes, note) {
			s.optionNotes = append(s.optionNotes, note)
		}
	}
	for _, caveat := range run.result.Caveats {
		s.runCaveats = append(slices.DeleteFunc(s.runCaveats, func(c result.Caveat) bool { return c.Name == caveat.Name }), result.Caveat(caveat))
	}
	loaded := run.usage.loaded()
	trial := result.Trial{
		Verdict: run.result.Verdict, Reasons: run.reasons(), Workloads: run.result.Workloads, MasterMemoryBytes: run.result.Master.PeakMemoryBytes,
		MasterCores: run.usage.masterCores(loaded), GeneratorCores: run.usage.generatorCores(loaded),
	}
	s.mostOthers = max(s.mostOthers, run.machine.cores(loaded)-trial.MasterCores-trial.GeneratorCores)
	if !run.passed() {
		trial.Saturated = strainOf(run.usage, run.result, run.machine).saturation()
	}
	return trial
}

func (s *search) sayf(format string, args ...any) {
	fmt.Fprintf(s.Progress, "%4.0f s  %s\n", time.Since(s.found.Started).Seconds(), safetext.Line(fmt.Sprintf(format, args...)))
}
