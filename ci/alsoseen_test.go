package ci_test

import (
	"path/filepath"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
)

// Every call of broken fails, and no check is about it.
const troubledScenario = `duration: 1s
minions: [{name: web}]
workloads: [{name: calls, kind: job, burst: 2}, {name: broken, kind: job, function: no.such, burst: 2}]
checks: [error-rate: {workload: calls}]
`

func TestWhatElseARunProvesIsShownAndSpoilsAKnownBug(t *testing.T) {
	t.Parallel()
	dir := salttest.TempDir(t)
	const bug = "scenario: troubled.yaml, set: [workloads.calls.function=no.such, 'checks=[latency: {max: 1us}]'], fails: [latency]"
	salttest.WriteTree(t, dir, map[string]string{"troubled.yaml": troubledScenario, "suite.yaml": `cases:
  - {name: passes, scenario: troubled.yaml}
  - {name: half, ` + bug + `, allow: [error-rate failed in calls]}
  - {name: listed, ` + bug + `, allow: [error-rate failed in calls, error-rate failed in broken]}`})
	printed := brine(t, exit.Fail, "suite", filepath.Join(dir, "suite.yaml"), "-j", "3", "--out", filepath.Join(dir, "out"))
	matches(t, printed, `OK +passes +passed\n +also seen by error-rate`, `BROKEN +half +had other trouble.* add allow: \["error-rate failed in broken"\]\n`,
		`OK +listed`, `2 allowed: error-rate failed in broken`)
	for _, format := range []string{"text", "json", "junit", "markdown", "html"} {
		matches(t, brine(t, exit.Pass, "report", filepath.Join(dir, "out", "passes", "1"), "--format", format), `(?i)also.seen`, `of broken for web-0 failed`)
	}
}
