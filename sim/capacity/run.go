package capacity

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"brine/internal/host/machine"
	"brine/internal/wait"
	"brine/sim/result"
	"brine/sim/trial"
)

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
	t := trial.Trial{Command: slices.Clone(s.Run), Dir: filepath.Join(s.Dir, name)}
	for _, assignment := range slices.Concat(assignments...) {
		t.Command = append(t.Command, "--set", assignment)
	}
	began := time.Now()
	stopWatching := watchMachine(began)
	judged, err := t.Run(ctx)
	machine := stopWatching()
	if err != nil {
		return outcome{err: err}
	}
	o := outcome{result: judged, machine: machine}
	o.usage, o.err = readUsage(t.Dir)
	for i := 0; o.err == nil && i < len(machine); i++ {
		machine[i].at -= o.result.Started.Sub(began)
	}
	return o
}

// watchMachine reads the CPU time of all programs until stop is called.
func watchMachine(began time.Time) (stop func() meter) {
	ctx, cancel := context.WithCancel(context.Background())
	readings := make(chan meter)
	go func() {
		var busy meter
		for more := true; more; more = wait.For(ctx, time.Second/2) == nil {
			if cpu, known := machine.CPU(); known {
				busy.add(time.Since(began), cpu)
			}
		}
		readings <- busy
	}()
	return func() meter {
		cancel()
		return <-readings
	}
}
