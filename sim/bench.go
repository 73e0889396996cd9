package sim

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"brine/internal/exit"
	"brine/internal/host/proc"
	"brine/internal/salt/realsalt"
	"brine/scenarios"
	"brine/sim/internal/bench"
	"brine/sim/internal/run"
	"brine/sim/result"
)

// BenchSide is one of the two that Bench compares.
type BenchSide struct {
	Name string
	// Scenario is nil on both sides to measure each kind of request. Otherwise the two may differ only in the daemons' options and trees.
	Scenario *scenarios.Scenario
	// Sets are changes to the scenario that stands in for a nil one, each as PATH=VALUE.
	Sets    []string
	Options Options
}

// BenchOptions describe a comparison.
type BenchOptions struct {
	Base, Head BenchSide
	// Dir gets a run folder for each start of each side.
	Dir string
	// Only, if set, names the one figure to measure.
	Only string
	// Budget is how long to go on. It leaves out installing Salt, and the profile.
	Budget time.Duration
	// Tolerance and LatencyTolerance are shares: 0.03 allows 3%.
	Tolerance, LatencyTolerance float64
	Profile                     bool
	// Progress may be nil.
	Progress io.Writer
}

// Bench puts two Salts or configurations under the same load at the same time, and says which costs more.
func Bench(ctx context.Context, options BenchOptions) (*result.Bench, error) {
	if !proc.Observable {
		return nil, exit.Badf("bench needs Linux, to measure the daemons' processes")
	}
	if entries, _ := os.ReadDir(options.Dir); len(entries) > 0 {
		return nil, exit.Badf("%s is not empty, and brine does not write over it; give --out another folder", options.Dir)
	}
	progress := &sharedWriter{out: cmp.Or(options.Progress, io.Discard)}
	sides, names := [2]BenchSide{options.Base, options.Head}, [2]string{"base", "head"}
	for i := range sides {
		if err := sides[i].prepare(ctx, progress); err != nil {
			return nil, fmt.Errorf("the %s: %w", names[i], err)
		}
	}
	if !sameLoad(sides[0].Scenario, sides[1].Scenario) {
		return nil, exit.Badf("both sides must have the same minions and workloads; --base-set and --head-set are for the daemons' options and trees")
	}
	found, err := bench.Compare(ctx, bench.Config{
		Scenario: sides[0].Scenario, EachAlone: options.Base.Scenario == nil, Seed: options.Base.Options.Seed, Only: options.Only,
		Budget: options.Budget, Tolerance: options.Tolerance, LatencyTolerance: options.LatencyTolerance, Profile: options.Profile, Progress: progress,
		CompiledSince: realsalt.CompiledSince,
		Run: func(ctx context.Context, side, start int, conduct func(*run.Stage)) (*result.Result, error) {
			o := sides[side].Options
			o.Dir, o.conduct = filepath.Join(options.Dir, fmt.Sprintf("%s-%d", names[side], start)), conduct
			if o.Profile = options.Profile && o.Target.Salt != ""; start == 1 {
				o.Notices = progress
			}
			judged, _, err := Run(ctx, sides[side].Scenario, o)
			return judged, err
		},
	})
	if err != nil {
		return nil, err
	}
	found.Base.Name, found.Head.Name = options.Base.Name, options.Head.Name
	return found, nil
}

// prepare installs the side's Salt, and gives it a scenario whose only check needs nothing of the load.
func (s *BenchSide) prepare(ctx context.Context, notices io.Writer) (err error) {
	text := bench.Requests
	if s.Scenario != nil {
		text, s.Sets = s.Scenario.YAML(), nil
	}
	if s.Scenario, err = scenarios.Parse("the scenario", text, Kinds(), append(slices.Clone(s.Sets), "checks=[intact]")...); err != nil {
		return err
	}
	if s.Options.Target.Attached() {
		return exit.Badf("bench starts masters of its own")
	}
	s.Options.Target.KeepBytecode = true
	_, _, err = resolve(ctx, s.Options, notices)
	return err
}

func sameLoad(a, b *scenarios.Scenario) bool {
	return a.Duration == b.Duration && len(a.Faults) == len(b.Faults) && reflect.DeepEqual(a.Workloads, b.Workloads) &&
		slices.EqualFunc(a.Minions, b.Minions, func(g, h scenarios.Group) bool { return g.Name == h.Name && g.Count == h.Count && g.Real() == h.Real() })
}

// sharedWriter lets both sides write, and leaves out what the other has said already.
type sharedWriter struct {
	mu   sync.Mutex
	out  io.Writer
	said []string
}

func (w *sharedWriter) Write(text []byte) (int, error) {
	const remembered = 100
	w.mu.Lock()
	defer w.mu.Unlock()
	if slices.Contains(w.said, string(text)) {
		return len(text), nil
	}
	w.said = append(w.said[max(len(w.said)-remembered, 0):], string(text))
	return w.out.Write(text)
}
