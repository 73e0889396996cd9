package sim

import (
	"path/filepath"

	"brine/internal/exit"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/check"
	"brine/sim/internal/fault"
	"brine/sim/internal/judge"
	"brine/sim/internal/promise"
	"brine/sim/internal/workload"
	"brine/sim/result"
)

// ScenarioFile is the name of the resolved scenario in a run folder.
const ScenarioFile = "scenario.yaml"

// Kinds lists the workloads, faults and checks that a scenario can name.
func Kinds() scenarios.Kinds {
	return scenarios.Kinds{Workloads: append(workload.Kinds(), promise.Kind()), Faults: fault.Kinds(), Checks: check.Kinds()}
}

// Judge computes the result of the run saved in dir. The checks must come from
// a scenario read with Kinds; with none, those of the run's own scenario apply.
func Judge(dir string, checks []scenarios.Check) (*result.Result, error) {
	file, err := history.Open(dir)
	if err != nil {
		return nil, exit.Badf("%s is not a run folder: %w", dir, err)
	}
	defer file.Close()
	if len(checks) == 0 {
		scenario, err := scenarios.Load(filepath.Join(dir, ScenarioFile), Kinds())
		if err != nil {
			return nil, err
		}
		checks = scenario.Checks
	}
	reader, err := history.NewReader(file)
	if err != nil {
		return nil, exit.Badf("%s: %w", filepath.Join(dir, history.FileName), err)
	}
	judged, err := judge.History(reader, checks)
	if err != nil {
		return nil, exit.Badf("%s: %w", filepath.Join(dir, history.FileName), err)
	}
	return judged, nil
}
