package acceptance

import (
	"strings"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
)

func TestAFailedJobKeepsItsReasonThroughEveryCaller(t *testing.T) {
	r := run(t, exit.Inconclusive, scenarioFile(t, `duration: 1s
master: {api: cherrypy}
minions: [{name: web}, {name: host, kind: real}]
workloads:
  - {name: simulated, kind: job, minions: web, burst: 1, function: test.nosuch}
  - {name: client, kind: job, minions: host, burst: 1, function: test.nosuch}
  - {name: cli, kind: job, minions: host, burst: 1, function: test.nosuch, via: cli}
  - {name: runner, kind: job, minions: host, burst: 1, function: test.nosuch, via: runner}
  - {name: api, kind: job, minions: host, burst: 1, function: test.nosuch, via: api}
  - {name: polling, kind: job, minions: host, burst: 1, function: test.nosuch, via: api-async}
checks: [latency: {max: 1m}]
`), "--allow-code")
	const reason = "'test.nosuch' is not available"
	for _, w := range r.Workloads {
		if !strings.Contains(w.FirstError, reason) {
			t.Errorf("the first error of %s is %q", w.Name, w.FirstError)
		}
	}
	if notes := r.check(t, "latency").Notes; len(notes) != len(r.Workloads) || !strings.Contains(r.printed.Stdout, reason) {
		t.Errorf("got %s", r.printed)
	}
}

func TestAPillarThatCannotRenderFailsASimulatedHighstate(t *testing.T) {
	pillar := t.TempDir()
	salttest.WriteTree(t, pillar, map[string]string{"top.sls": "base: {'*': [prices]}", "prices.sls": "tea: {{ unknown }}"})
	r := run(t, exit.Fail, "highstate", "--minions", "2", "--pillar-root", pillar)
	if !strings.Contains(r.printed.Stdout, "prices") || !strings.Contains(r.printed.Stderr, "may be far too low") {
		t.Errorf("got %s", r.printed)
	}
}
