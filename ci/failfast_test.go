package ci_test

import (
	"path/filepath"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
	"brine/sim/result"
)

// An hour of load, with calls that are under way when the first has failed.
const longScenario = `duration: 1h
minions: [{name: web, count: 2, behaviour: {test.echo: {time: 10m}}}]
workloads: [{name: calls, kind: job, function: no.such, rate: 4/s}, {name: slow, kind: job, function: test.echo, burst: 3, timeout: 20m}]
checks: [all, {error-rate: {max: 0%}}]
`

func TestFailFastStopsAtTheFirstViolation(t *testing.T) {
	t.Parallel()
	dir := salttest.TempDir(t)
	salttest.WriteTree(t, dir, map[string]string{"long.yaml": longScenario, "tiny.yaml": tinyScenario, "suite.yaml": `cases:
  - {name: allowed, scenario: tiny.yaml, set: [workloads.calls.function=no.such], allow: [error-rate failed]}
  - {name: first, scenario: long.yaml}
  - {name: second, scenario: long.yaml}`})
	printed := brine(t, exit.Fail, "suite", filepath.Join(dir, "suite.yaml"), "--fail-fast", "--out", filepath.Join(dir, "out"))
	matches(t, printed, `allowed +passed`, `first +failed error-rate\n`, `stopped at its first violation`, `second +was not run`)
	saved, err := result.Load(filepath.Join(dir, "out", "first", "1"))
	if err != nil {
		t.Fatal(err)
	}
	if slow := saved.Workloads[1]; saved.Complete || slow.Failed != 0 {
		t.Errorf("complete: %v, with %+v", saved.Complete, slow)
	}
}
