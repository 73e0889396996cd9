package fault_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/internal/salt/realsalt/salttest"
	"brine/sim"
	"brine/sim/history"
	"brine/sim/result"
)

// underFault has the fault, of the group web if it takes one, in the middle of a light load.
const underFault = `duration: 4s
drain: 8s
master: {config: {worker_threads: 2}}
minions:
  - {name: web, count: 2, config: &eager {return_retry_timer: 1, return_retry_timer_max: 2, recon_default: 100, recon_max: 200, random_reauth_delay: 1}}
  - {name: db, count: 1, config: *eager}
workloads:
  - {name: pings, kind: job, minions: web, rate: 5/s, for: 3s, timeout: 5s}
  - {name: fetches, kind: file, minions: web, rate: 5/s, for: 3s, timeout: 5s}
  - {name: bystanders, kind: file, minions: db, rate: 5/s, for: 3s}
faults:
  - {at: 500ms, for: 2500ms, %s}
checks: [unique-jid, run-once, intact, no-lost-return, return-once, no-stuck-minion: {within: 2m}]
`

// A sign is a record that a fault must leave, apart from those that it writes itself.
type sign func(history.Record) bool

func slowed(workload string, by time.Duration) sign {
	return func(r history.Record) bool { return r.Kind == history.Done && r.Name == workload && r.Took >= by }
}

func failed(workload string) sign {
	return func(r history.Record) bool {
		return r.Kind == history.Done && r.Name == workload && r.Outcome != history.OK
	}
}

// fromFaultToStop leaves out the fleet's start and its end, which would pass for signs.
func (r *trial) fromFaultToStop() *trial {
	first := slices.IndexFunc(r.records, func(record history.Record) bool { return record.Kind == history.FaultStarted })
	last := slices.IndexFunc(r.records, func(record history.Record) bool {
		return record.Kind == history.PhaseBegan && record.Name == history.PhaseStop
	})
	return &trial{r.Result, r.records[max(first, 0):last]}
}

func ofKind(kind history.Kind) sign {
	return func(r history.Record) bool { return r.Kind == kind }
}

type faultCase struct {
	fault string
	// sign is nil for a fault that a correct master and minion hide.
	sign    sign
	changes []string
}

var viaAPI = []string{"master.api=cherrypy", "workloads.pings.via=api"}

// faultCases has one case of each kind.
func faultCases() map[string]faultCase {
	return map[string]faultCase{
		"slow-worker":         {"kind: slow-worker", slowed("fetches", time.Second), nil},
		"slow-pillar":         {"kind: slow-pillar, minions: web, delay: 1s", slowed("renders", time.Second), []string{"workloads.fetches={name: renders, kind: pillar, minions: web, burst: 1, at: 1s}"}},
		"kill-worker":         {"kind: kill-worker, every: 300ms", nil, nil},
		"master killed":       {"kind: master-down", ofKind(history.SignedIn), nil},
		"minions killed":      {"kind: minion-down, minions: web", ofKind(history.SignedIn), nil},
		"rotate-key":          {"kind: rotate-key, every: 1500ms", ofKind(history.SignedIn), nil},
		"latency of files":    {"kind: latency, minions: web, request: file, direction: reply, delay: 1s", slowed("fetches", time.Second), nil},
		"bandwidth":           {"kind: bandwidth, minions: web, per_second: 2KiB", slowed("fetches", time.Second), nil},
		"blackhole":           {"kind: blackhole, minions: web", slowed("fetches", time.Second), nil},
		"reset":               {"kind: reset, minions: web, every: 1s", ofKind(history.MinionDown), nil},
		"truncated jobs":      {"kind: truncate, minions: web, direction: job", ofKind(history.Undecodable), nil},
		"dropped returns":     {"kind: drop, minions: web, request: return, hits: 2", slowed("pings", time.Second), nil},
		"duplicate publishes": {"kind: duplicate, link: api, request: publish", nil, viaAPI},
		"slow group":          {"kind: slow-reader, minions: web", slowed("pings", time.Second), nil},
	}
}

// checkHitAndHealed lets the checks be undecided, as they are on a busy machine, but for the one that shows the healing.
func checkHitAndHealed(t *testing.T, c faultCase, changes ...string) {
	t.Helper()
	r := try(t, fmt.Sprintf(underFault, c.fault), sim.Target{}, slices.Concat(c.changes, changes)...)
	if r.Verdict == result.Fail || len(r.Doubts) > 0 || r.Faults[0].Hits == 0 || r.Checks[len(r.Checks)-1].Verdict != result.Pass {
		t.Errorf("got %s with %d hits: %s", r.Verdict, r.Faults[0].Hits, r)
	}
	if c.sign != nil && r.fromFaultToStop().count(c.sign) == 0 {
		t.Errorf("the fault had no effect: %s", r)
	}
	strays := r.count(func(record history.Record) bool {
		return (record.Kind == history.FaultHit && record.Minion == "db-0") || failed("bystanders")(record)
	})
	if strings.Contains(c.fault, "minions: web") && strays > 0 {
		t.Errorf("the fault reached another group: %s", r)
	}
}

func TestEachFaultHitsAndHeals(t *testing.T) {
	together(t, faultCases(), func(t *testing.T, c faultCase) { checkHitAndHealed(t, c) })
}

// The built-in master takes these faults in its own way. Salt takes signals, a file and a Python module.
const onSalt = `duration: 13s
drain: 1m
master: {config: {worker_threads: 2}}
minions: [{name: web, count: 2, skip_first_pillar: true, config: {random_reauth_delay: 1}}]
workloads:
  - {name: fetches, kind: file, rate: 2/s, for: 4s, timeout: 15s}
  - {name: renders, kind: pillar, burst: 1, at: 1s, timeout: 15s}
faults:
  - {kind: slow-worker, for: 4s}
  - {kind: rotate-key, at: 5s, for: 1s}
  - {kind: kill-worker, count: 1, at: 12s}
  - {kind: slow-pillar, delay: 1s}
checks: [intact, no-stuck-minion: {within: 3m}]
`

func checkOnSalt(t *testing.T, release string, changes ...string) {
	t.Helper()
	r := try(t, onSalt, sim.Target{Salt: release}, changes...)
	if r.Verdict != result.Pass || r.Faults[0].Hits != 2 || r.Faults[1].Hits != 1 || r.Faults[2].Hits != 1 {
		t.Errorf("got %s with the faults %+v: %s", r.Verdict, r.Faults, r)
	}
	if during := r.fromFaultToStop(); during.count(slowed("fetches", time.Second)) == 0 || during.count(ofKind(history.SignedIn)) < 2 {
		t.Errorf("want a slow fetch and each minion's new sign-in: %s", r)
	}
}

func TestSaltWorkersAndKey(t *testing.T) { checkOnSalt(t, salttest.Python2) }

const upgrade = `duration: 4s
drain: 2m
master: {config: {worker_threads: 2}}
minions: [{name: web, count: 2, skip_first_pillar: true, config: {recon_default: 100, recon_max: 200}}]
workloads: [{name: fetches, kind: file, rate: 2/s, timeout: 1m}]
faults: [{kind: master-down, release: ` + salttest.Latest + `, at: 2s, for: 1s}]
checks: [intact, no-stuck-minion: {within: 3m}]
`

func TestAMasterComesBackOnAnotherRelease(t *testing.T) {
	salttest.Install(t, salttest.Latest)
	r := try(t, upgrade, sim.Target{Salt: salttest.LTS})
	// Only 3008 has pools of workers, and names them in its processes' titles.
	pooled := func(record history.Record) bool {
		return record.Kind == history.Sampled && strings.Contains(record.Usage.Title, "MWorker-default")
	}
	if after := r.fromFaultToStop().count(pooled); r.Verdict != result.Pass || after == 0 {
		t.Errorf("%d samples of the new release's workers: %s", after, r)
	}
	hit := slices.IndexFunc(r.records, ofKind(history.FaultHit))
	if hit < 0 || !strings.Contains(r.records[hit].Text, salttest.Latest) || slices.ContainsFunc(r.records[:hit], pooled) {
		t.Errorf("want the old release until a hit that names the new one: %s", r)
	}
}
