//go:build long

package fault_test

import (
	"maps"
	"testing"
	"time"

	"brine/internal/salt/realsalt/salttest"
	"brine/sim/history"
)

func variants() map[string]faultCase {
	viaCLI := []string{"workloads.pings.via=cli", "workloads.pings.rate=2/s"}
	return map[string]faultCase{
		"master stopped":         {"kind: master-down, how: stop", ofKind(history.SignedIn), nil},
		"master frozen":          {"kind: master-down, how: freeze", slowed("fetches", time.Second), nil},
		"minion frozen":          {"kind: minion-down, minions: web, count: 1, how: freeze", slowed("pings", time.Second), nil},
		"real minion killed":     {"kind: minion-down, minions: web, count: 1", ofKind(history.SignedIn), []string{"minions.web.kind=real", "workloads.fetches.minions=db"}},
		"latency of jobs":        {"kind: latency, minions: web, direction: job, delay: 1s, jitter: 100ms", slowed("pings", time.Second), nil},
		"latency of the command": {"kind: latency, link: cli, direction: request, delay: 1s", slowed("pings", time.Second), viaCLI},
		"blackhole of the API":   {"kind: blackhole, link: api", slowed("pings", time.Second), viaAPI},
		"reset at a reply":       {"kind: reset, minions: web, request: file, direction: reply", failed("fetches"), nil},
		"truncated requests":     {"kind: truncate, minions: web, direction: request", failed("fetches"), nil},
		"dropped jobs":           {"kind: drop, minions: web, direction: job, hits: 3", failed("pings"), nil},
		"dropped publishes":      {"kind: drop, link: client, direction: request, hits: 2", failed("pings"), nil},
		"duplicate":              {"kind: duplicate, minions: web", nil, nil},
		"slow subscriber":        {"kind: slow-reader", nil, nil},
		"slow listener":          {"kind: slow-reader, of: events", nil, nil},
	}
}

func TestEachVariantOfAFaultHitsAndHeals(t *testing.T) {
	together(t, variants(), func(t *testing.T, c faultCase) { checkHitAndHealed(t, c) })
}

func TestEachFaultHitsAndHealsOverTCP(t *testing.T) {
	cases := variants()
	maps.Copy(cases, faultCases())
	// Over TCP a job goes only to its targets, so a subscriber with no name has nothing to leave unread.
	delete(cases, "slow subscriber")
	together(t, cases, func(t *testing.T, c faultCase) { checkHitAndHealed(t, c, "master.config.transport=tcp") })
}

func TestSaltWorkersAndKeyOfOtherReleases(t *testing.T) {
	for _, release := range []string{salttest.Latest, salttest.LTS} {
		t.Run(release, func(t *testing.T) {
			checkOnSalt(t, release)
			checkOnSalt(t, release, "faults.2={kind: master-down, at: 12s}")
		})
	}
}
