package fault_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"brine/internal/salt/realsalt/salttest"
	"brine/scenarios"
	"brine/sim"
	"brine/sim/history"
	"brine/sim/result"
)

// A trial is a whole run that has ended.
type trial struct {
	*result.Result
	records []history.Record
}

func (*trial) Begin(history.Header)            {}
func (r *trial) Observe(record history.Record) { r.records = append(r.records, record) }

func (r *trial) String() string {
	text, _ := json.Marshal(map[string]any{"doubts": r.Doubts, "checks": r.Checks, "workloads": r.Workloads})
	return string(text)
}

// try runs the text of a scenario, changed as by --set, in this process, where the race detector sees the faults.
func try(t *testing.T, text string, target sim.Target, changes ...string) *trial {
	t.Helper()
	return tryWith(t, text, sim.Options{Target: target}, changes...)
}

// tryWith runs again if a busy machine stalled brine so that a check could not decide, or a fault was undone too late. Neither says anything of the fault.
func tryWith(t *testing.T, text string, options sim.Options, changes ...string) *trial {
	t.Helper()
	const attempts = 3
	scenario, err := scenarios.Parse("trial.yaml", []byte(text), sim.Kinds(), changes...)
	if err != nil {
		t.Fatal(err)
	}
	options.Target.Executable = salttest.Brine(t)
	for attempt := 1; ; attempt++ {
		r := &trial{}
		options.Dir, options.Observers = filepath.Join(t.TempDir(), "run"), []sim.Observer{r}
		if r.Result, _, err = sim.Run(t.Context(), scenario, options); err != nil {
			t.Fatal(err)
		}
		if attempt == attempts || !r.stalled() && !r.healedLate(scenario) {
			return r
		}
	}
}

func (r *trial) stalled() bool {
	for _, check := range r.Checks {
		if check.Verdict == result.Inconclusive && strings.Contains(strings.Join(check.Notes, " "), "brine itself stalled") {
			return true
		}
	}
	return false
}

// healedLate reports whether a fault was still being undone when the workload "after" began, which was planned for when it is over.
func (r *trial) healedLate(scenario *scenarios.Scenario) bool {
	after := slices.IndexFunc(scenario.Workloads, func(w scenarios.Workload) bool { return w.Name == "after" })
	if after < 0 {
		return false
	}
	due, began := scenario.Workloads[after].At, time.Duration(0)
	for _, record := range r.records {
		if record.Kind == history.PhaseBegan && record.Name == history.PhaseLoad {
			began = record.At
		}
		plannedBefore := func(f scenarios.Fault) bool { return f.Name == record.Name && f.At+f.For < due }
		if record.Kind == history.FaultEnded && record.At-began > due && slices.ContainsFunc(scenario.Faults, plannedBefore) {
			return true
		}
	}
	return false
}

func (r *trial) count(match func(history.Record) bool) (n int) {
	for _, record := range r.records {
		if match(record) {
			n++
		}
	}
	return n
}

// together runs subtests at once. They mostly wait, so -parallel, which goes by cores, would only make them slow.
func together[T any](t *testing.T, cases map[string]T, test func(*testing.T, T)) {
	t.Helper()
	places := make(chan struct{}, 8)
	var all sync.WaitGroup
	for name, c := range cases {
		places <- struct{}{}
		all.Go(func() {
			defer func() { <-places }()
			t.Run(name, func(t *testing.T) { test(t, c) })
		})
	}
	all.Wait()
}
