package acceptance

import (
	"strings"
	"testing"

	"brine/internal/exit"
)

// In each of these a timer or a job outlasts the scenario's own wait, and no promise is broken.
func TestARunOutwaitsTimersAndJobs(t *testing.T) {
	for name, c := range map[string]struct {
		scenario string
		want     exit.Code
		// validate warns of it in these words, and the run says these.
		warns, says string
	}{
		"a job outlasts the drain": {`
minions: [{name: web, behaviour: {state.apply: {time: 3s}}}]
workloads: [{kind: state, burst: 1}]
checks: [no-lost-return, error-rate, latency: {max: 1m}]`, exit.Pass, "a job may still be running: raise drain to 7s", "waits longer"},
		"a job is too long to wait for": {`
minions: [{name: web}]
workloads: [{kind: job, function: test.sleep, args: [600], burst: 1}]
checks: [no-lost-return]`, exit.Inconclusive, "raise drain to 10m4s", "a job may still be running: raise drain"},
		"a lost file is too long to wait for": {`
minions: [{name: web}]
workloads: [{kind: state, burst: 1, at: 300ms}]
faults: [{kind: drop, request: file, hits: 1}]
checks: [no-lost-return]`, exit.Inconclusive, "request_channel_timeout", "request_channel_timeout"},
		"a lost file is waited for": {`
minions: [{name: web, config: {request_channel_timeout: 1}}]
workloads: [{kind: state, burst: 1, at: 300ms}]
faults: [{kind: drop, request: file, hits: 1}]
checks: [no-lost-return]`, exit.Pass, "request_channel_timeout", "waits longer"},
		"a sign-in is lost after a rotation": {`
minions: [{name: web, config: {auth_timeout: 1, auth_tries: 3, recon_default: 100, recon_max: 100}}]
workloads: [{kind: job, burst: 1, at: 900ms}]
faults: [{kind: rotate-key}, {kind: drop, request: sign-in, hits: 1, for: 1s}]
checks: [no-lost-return, no-stuck-minion: {within: 1s}]`, exit.Inconclusive, "auth_timeout", "raise within"},
		"the API waits for a minion that is down": {`
master: {api: cherrypy, config: {gather_job_timeout: 1}}
minions: [{name: web}]
workloads: [{kind: job, via: api, burst: 1, at: 300ms, timeout: 2s}]
faults: [{kind: minion-down}]
checks: [terminates]`, exit.Pass, "gather_job_timeout", "waits longer"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := scenarioFile(t, "duration: 1s\ndrain: 100ms"+c.scenario)
			if printed := brine(t, "validate", file); printed.Code != 0 || !strings.Contains(printed.Stdout, c.warns) {
				t.Errorf("want a warning with %q, got %s", c.warns, printed)
			}
			r := run(t, c.want, file)
			if said := strings.Join(strings.Fields(r.printed.Stdout+r.printed.Stderr), " "); !strings.Contains(said, c.says) {
				t.Errorf("want %q, got %s", c.says, r.printed)
			}
		})
	}
}

func TestValidateWarnsOfNothingInAnOrdinaryScenario(t *testing.T) {
	if printed := brine(t, "validate", "fleet", "slow-pillar", "everything"); printed.Code != 0 || strings.Contains(printed.Stdout, "warning") {
		t.Errorf("got %s", printed)
	}
}

// Only the minion can tell that this job takes long, and it takes longer than all of the minion's timers.
func TestARealMinionIsAskedWhetherItsJobRuns(t *testing.T) {
	t.Parallel()
	r := run(t, exit.Pass, scenarioFile(t, `duration: 100ms
drain: 100ms
minions: [{name: host, kind: real, config: {return_retry_timer: 1, return_retry_timer_max: 1, recon_max: 100}}]
workloads: [{kind: job, function: cmd.run, args: [sleep 13], burst: 1}]
checks: [no-lost-return]
`), "--allow-code")
	if found := r.check(t, "no-lost-return"); found.Examined != 1 {
		t.Errorf("got %s", r.printed)
	}
}

func TestAReturnOutlastsRepliesThatAreCutShort(t *testing.T) {
	t.Parallel()
	r := run(t, exit.Pass, scenarioFile(t, `duration: 1s
minions: [{name: web, config: {recon_max: 100}}]
workloads: [{kind: job, burst: 1, at: 200ms}]
faults: [{kind: truncate, request: return}]
checks: [no-lost-return]
`))
	if found := r.check(t, "no-lost-return"); found.Examined != 1 {
		t.Errorf("got %s", r.printed)
	}
}
