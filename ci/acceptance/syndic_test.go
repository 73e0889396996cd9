package acceptance

import (
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
)

const behindASyndic = `duration: 1s
drain: 2m
startup: 3m
master: {config: {worker_threads: 1}}
minions: [{name: web, count: 3, syndic: true, skip_first_pillar: true}]
workloads: [{name: echoes, kind: job, burst: 2, function: test.echo, timeout: 2m}]
checks: [no-lost-return, intact]
`

func TestSaltSyndicCarriesJobsAndReturns(t *testing.T) {
	t.Parallel()
	r := run(t, exit.Pass, scenarioFile(t, behindASyndic), "--salt", salttest.LTS)
	if pairs := r.check(t, "no-lost-return").Examined; pairs != 6 {
		t.Errorf("%d job-minion pairs were examined: %s", pairs, r.printed)
	}
}

func TestWhatASyndicCannotCarryIsRefused(t *testing.T) {
	scenario := scenarioFile(t, behindASyndic)
	refused(t, "needs real Salt 3006 or later", "run", scenario)
	refused(t, "takes only kind: job", "validate", scenarioFile(t, "duration: 1s\nminions: [{name: web, syndic: true}]\nworkloads: [{kind: file, burst: 1}]\nchecks: [intact]"))
	refused(t, "drops the metadata", "run", scenario, "--salt", salttest.LTS, "--set", "workloads.echoes.function=test.ping")
}

func TestAListWithAbsentMinionsACompoundTargetAndPeersAllGetThrough(t *testing.T) {
	t.Parallel()
	run(t, exit.Pass, scenarioFile(t, `duration: 1s
drain: 2m
master: {config: {gather_job_timeout: 1}}
minions: [{name: web, count: 2}]
workloads:
  - {name: compound, kind: job, burst: 1, via: cli, target: compound, timeout: 1m}
  - {name: listed, kind: job, burst: 1, absent: 2, timeout: 1m}
  - {kind: peer, burst: 2, timeout: 1m}
checks: [error-rate: {max: 0%}, honest-answer]
`))
}
