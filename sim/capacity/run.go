package capacity

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"brine/internal/exit"
	"brine/internal/proc"
	"brine/sim/result"
)

// stopGrace is how long an interrupted run has to take its keys off a running master.
const stopGrace = 2 * time.Minute

// outcome is a run that has ended. It has either an error, or a result with its usage.
type outcome struct {
	err    error
	result *result.Result
	usage  *usage
	// machine is the CPU time of all programs, on the history's clock.
	machine meter
}

func (o outcome) passed() bool { return o.err == nil && o.result.Verdict == result.Pass }

// reasons says why a run did not pass.
func (o outcome) reasons() []string {
	if o.err != nil {
		return []string{o.err.Error()}
	}
	var reasons []string
	if o.result.Verdict == result.Inconclusive {
		reasons = slices.Clone(o.result.Doubts)
	}
	for _, check := range o.result.Checks {
		name := strings.TrimSpace(check.Name + " " + check.Workload)
		switch {
		case check.Verdict != o.result.Verdict || check.Verdict == result.Pass:
		case check.Verdict == result.Fail:
			reasons = append(reasons, name)
		case len(o.result.Doubts) == 0:
			reasons = append(reasons, strings.Join(append([]string{name + " was inconclusive"}, check.Notes...), ": "))
		}
	}
	return reasons
}

// run makes one run in a process of its own, so that what it measures of the generator is its own too.
func (s *search) run(ctx context.Context, name string, assignments ...[]string) outcome {
	dir := filepath.Join(s.Dir, name)
	argv := append(slices.Clone(s.Run), "--out", dir)
	for _, assignment := range slices.Concat(assignments...) {
		argv = append(argv, "--set", assignment)
	}
	began := time.Now()
	machine, err := execute(ctx, argv, dir+".log", began)
	if err != nil {
		return outcome{err: err}
	}
	o := outcome{machine: machine}
	if o.result, o.err = result.Load(dir); o.err == nil {
		o.usage, o.err = readUsage(dir)
	}
	for i := 0; o.err == nil && i < len(machine); i++ {
		machine[i].at -= o.result.Started.Sub(began)
	}
	return o
}

// execute returns an error unless brine ends with a verdict.
func execute(ctx context.Context, argv []string, log string, began time.Time) (meter, error) {
	if err := os.MkdirAll(filepath.Dir(log), 0o755); err != nil {
		return nil, err
	}
	tree, err := proc.Start(proc.Spec{Argv: argv, Log: log})
	if err != nil {
		return nil, err
	}
	var machine meter
	ticker := time.NewTicker(time.Second / 2)
	defer ticker.Stop()
	for running := true; running; {
		if cpu, known := proc.MachineCPU(); known {
			machine.add(time.Since(began), cpu)
		}
		select {
		case <-ticker.C:
		case <-tree.Done():
			running = false
		case <-ctx.Done():
			running = false
		}
	}
	tree.Stop(stopGrace)
	switch ended := tree.Exit(); exit.Code(ended.Code) {
	case exit.Pass, exit.Fail, exit.Inconclusive:
		return machine, nil
	case exit.BadInput:
		return nil, exit.Badf("%w", complaint(log, ended))
	default:
		return nil, complaint(log, ended)
	}
}

// complaint is the error that brine printed as it ended.
func complaint(log string, ended proc.Exit) error {
	if _, said, found := strings.Cut("\n"+proc.Tail(log, 40), "\nbrine: "); found {
		return errors.New(strings.TrimSpace(said))
	}
	return fmt.Errorf("the run ended with %w; see %s", ended, log)
}
