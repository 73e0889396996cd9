package fault_test

import (
	"os"
	"path/filepath"
	"testing"

	"brine/internal/salt/realsalt/salttest"
	"brine/sim/result"
)

// A provocation makes each of its scenario's checks fail, for the cause if one is given.
// If it has a quirk, the built-in master and minion withstand it without that.
type provocation struct{ cause, quirk, scenario string }

// The catalogue's scenarios, which ci/quick.yaml runs with their quirks, do the same for the other checks.
func provocations() map[string]provocation {
	return map[string]provocation{
		"a frozen clock": {"shared-jid", "timestamp-jids", `
duration: 2s
drain: 2s
workloads: [{kind: job, rate: 10/s, timeout: 1s}]
faults: [{kind: clock}]
checks: [unique-jid]`},
		"a resent return": {"repeated-event", "fire-every-return", `
duration: 2s
workloads: [{kind: job, rate: 5/s}]
faults: [{kind: duplicate, request: return}]
checks: [return-once]`},
		"a subscriber that never reads": {"", "wait-for-slow-subscribers", `
duration: 10s
workloads: [{kind: job, rate: 10/s, for: 4s, spread: true, size: 256KiB}]
faults: [{kind: slow-reader}]
checks: [no-starvation: {limit: 4s}]`},
		"a listener that never reads": {"not-on-bus", "shared-event-queue", `
duration: 4s
drain: 5s
workloads: [{kind: events, rate: 50/s, size: 16KiB}, {kind: job, rate: 10/s, timeout: 2s}]
faults: [{kind: slow-reader, of: events}]
checks: [no-lost-event, no-lost-return]`},
		"a paused worker": {"idle-worker", "round-robin-dispatch", `
duration: 10s
master: {config: {worker_threads: 3}}
workloads: [{kind: file, rate: 5/s, for: 3s}]
faults: [{kind: slow-worker, count: 1}]
checks: [no-starvation: {limit: 4s}]`},
		"a new key": {"over-budget", "sign-in-on-every-request", `
duration: 2s
workloads: [{kind: job, rate: 5/s}]
faults: [{kind: rotate-key}]
checks: [auth-budget]`},
		"many short connections": {"descriptors", "keep-dead-connections", `
duration: 14s
workloads: [{kind: file, rate: 10/s}]
checks: [bounded: {growth: 30%}]`},
		// In a shorter load, what has leaked is small beside what the garbage collector takes and gives back.
		"many large requests": {"memory", "keep-every-request", `
duration: 40s
workloads: [{kind: mine, rate: 8/s, size: 128KiB}]
checks: [bounded: {growth: 30%}]`},
		"mine data for two masters": {"mine", "", `
duration: 2s
master: {count: 2}
workloads: [{kind: mine, burst: 2, at: 1s, timeout: 3s}]
faults: [{kind: drop, masters: [1], request: mine}]
checks: [agreement]`},
		"a long route": {"", "", `
duration: 3s
workloads: [{kind: file, rate: 5/s}]
faults: [{kind: latency, delay: 1s}]
checks: [latency: {p50: 100ms}]`},
		"connections that are reset": {"", "", `
duration: 2s
workloads: [{kind: file, rate: 10/s}]
faults: [{kind: reset, request: file}]
checks: [error-rate]`},
	}
}

// decide runs a scenario with brine's binary, which the race detector does not slow. It tries
// again after an inconclusive run, which a busy machine can cause.
func decide(t *testing.T, scenario string, flags ...string) (r *result.Result, printed salttest.Result) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(path, []byte("minions: [{name: web, count: 2}]"+scenario), 0o644); err != nil {
		t.Fatal(err)
	}
	for range 3 {
		dir := filepath.Join(t.TempDir(), "run")
		printed = salttest.Run(t, nil, append([]string{salttest.Brine(t), "run", path, "--out", dir}, flags...)...)
		var err error
		if r, err = result.Load(dir); err != nil {
			t.Fatalf("%v: %s", err, printed)
		}
		if r.Verdict != result.Inconclusive {
			break
		}
	}
	return r, printed
}

func TestEachCheckCanFailInALiveRun(t *testing.T) {
	together(t, provocations(), func(t *testing.T, p provocation) {
		var flags []string
		if p.quirk != "" {
			flags = []string{"--quirk", p.quirk}
		}
		r, printed := decide(t, p.scenario, flags...)
		for _, c := range r.Checks {
			if c.Verdict != result.Fail || (p.cause != "" && c.Causes[p.cause] == 0) {
				t.Errorf("want %s to fail (%s), got %s", c.Name, p.cause, printed)
			}
		}
	})
}

func TestHotMastersGetTheSameMine(t *testing.T) {
	r, printed := decide(t, provocations()["mine data for two masters"].scenario, "--set", "faults=[]", "--set", "workloads.0.timeout=1m")
	if r.Verdict != result.Pass {
		t.Errorf("got %s", printed)
	}
}
