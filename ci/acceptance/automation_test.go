package acceptance

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"brine/internal/salt/realsalt/salttest"
)

// examplesIn returns the scenarios on a page of the manual that have a word in them.
func examplesIn(t *testing.T, page, word string) (files []string) {
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", page))
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		if strings.Contains(block[1], word) {
			files = append(files, scenarioFile(t, block[1]))
		}
	}
	if len(files) == 0 {
		t.Fatalf("%s has no example with %s (%v)", page, word, err)
	}
	return files
}

func TestTheManualsOwnFaultAndCheckWork(t *testing.T) {
	t.Parallel()
	salttest.SkipIfShort(t, "waits for faults and daemons")
	for _, file := range append(examplesIn(t, "extending.md", "command"), examplesIn(t, "scenarios.md", "event-count")...) {
		refused(t, "--allow-code", "run", file)
		run(t, 0, file, "--allow-code")
	}
}

func TestASavedRunsCommandRunsOnlyWithConsent(t *testing.T) {
	t.Parallel()
	trace := filepath.Join(t.TempDir(), "ran")
	file := scenarioFile(t, `{duration: 1s, minions: [{name: web}], workloads: [{kind: job, burst: 1}],
checks: [{command: {run: 'echo >>`+trace+`; echo "{\"examined\": $(wc -l), \"violations\": [{\"text\": \"mine\"}]}"'}}]}`)
	r := run(t, 1, file, "--allow-code")
	without, with := brine(t, "report", r.dir), brine(t, "report", r.dir, "--allow-code")
	if runs, _ := os.ReadFile(trace); len(runs) != 2 || without.Code != 3 || with.Code != 1 || !strings.Contains(with.Stdout, "says: mine") {
		t.Errorf("it ran %d times; without consent %s; with it %s", len(runs), without, with)
	}
}

func TestAFaultWhoseCommandFailsIsUndoneAndNoPass(t *testing.T) {
	t.Parallel()
	r := run(t, 3, scenarioFile(t, `{duration: 1s, minions: [{name: web}], workloads: [{kind: job, burst: 1}], checks: [no-lost-return],
faults: [{kind: command, start: "echo broken; false; true", end: 'touch "$BRINE_RUN_DIR/undone"'}]}`), "--allow-code")
	if _, err := os.Stat(filepath.Join(r.dir, "undone")); err != nil || !strings.Contains(r.printed.Stdout, "broken") {
		t.Errorf("%v, %s", err, r.printed)
	}
}

func TestAResultOtherThanTheExpectedOneFails(t *testing.T) {
	t.Parallel()
	r := run(t, 1, scenarioFile(t, `
duration: 1s
minions: [{name: web, grains: {role: web}}, {name: host, kind: real}]
workloads:
  - {kind: job, minions: web, function: grains.item, args: [role, os], burst: 1, expect: {result: {role: web}}}
  - {kind: job, minions: web, function: grains.get, args: [role], burst: 1, expect: {result: db}}
  - {kind: job, minions: web, burst: 1, expect: {fails: true}}
  - {kind: job, minions: host, via: salt-call, function: test.echo, args: [hello], burst: 1, expect: {matches: ^hel}}
  - {kind: runner, function: key.list_all, wheel: true, burst: 1, expect: {matches: nobody}}
checks: [no-lost-return]`), "--allow-code")
	if c := r.check(t, "right-result"); c.Examined != 5 || c.Causes["unexpected-result"] != 2 || c.Causes["unexpected-status"] != 1 {
		t.Errorf("got %s", r.printed)
	}
}

const underFaults = `
duration: 9s
master: {api: cherrypy, config: {presence_events: true, loop_interval: 1}}
minions:
  - {name: web, count: 3}
  - {name: host, kind: real}
  - {name: revoked, count: 2, config: {acceptance_wait_time: 1, rejected_retry: true}}
workloads:
  - {kind: job, minions: [web, host, revoked], function: test.echo, size: 100KiB, rate: 1/s, timeout: 5s}
  - {kind: reaction, minions: web, rate: 1/s}
  - {kind: login, burst: 3}
faults:
  - {kind: latency, minions: [web, host], request: return, delay: 50ms}
  - {kind: truncate, minions: web, request: return, direction: reply, hits: 1}
  - {kind: revoke-key, minions: revoked, at: 1s, for: 3s}
checks: [no-lost-return, run-once, intact, react-once, no-stuck-minion, presence]
`

func TestEachTransportCarriesLinkFaults(t *testing.T) {
	t.Parallel()
	salttest.SkipIfShort(t, "waits for faults and daemons")
	for name, settings := range map[string][]string{
		"ws":          {"--set", "master.config.transport=ws"},
		"tls":         {"--set", "master.tls=true", "--set", "faults.revoke-key.how=reject"},
		"ws with tls": {"--set", "master.config.transport=ws", "--set", "master.tls=true"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, 0, scenarioFile(t, underFaults), settings...)
		})
	}
}

func TestWhatATargetCannotHaveIsRefused(t *testing.T) {
	t.Parallel()
	refused(t, "needs real Salt 3007", "run", "cluster")
	refused(t, "runs no orchestration", "run", "automation")
	refused(t, "TLS needs the transport", "run", "steady-pings", "--set", "master.tls=true", "--set", "master.config.transport=zeromq")
	refused(t, "needs master.cluster", "run", "cluster", "--set", "master.cluster=false")
	refused(t, "presence_events", "run", "steady-pings", "--set", "checks=[presence]")
	refused(t, "needs real Salt", "run", "steady-pings", "--set", "faults=[{kind: master-down, release: 3008.3}]")
}

// Each side is tried against Salt's other side, since brine's two agreeing would prove nothing.
func TestSaltSpeaksWebSocketsAndTLSWithBrine(t *testing.T) {
	t.Parallel()
	salttest.SkipIfShort(t, "waits for faults and daemons")
	file := scenarioFile(t, `
duration: 2s
master: {tls: true, config: {transport: ws, worker_threads: 1, worker_pools_enabled: false}}
minions: [{name: web}, {name: host, kind: real}]
workloads:
  - {kind: job, minions: [web, host], function: test.echo, size: 100KiB, burst: 2, timeout: 2m}
  - {kind: reaction, minions: web, burst: 1, timeout: 2m}
checks: [no-lost-return, intact, react-once, {error-rate: {max: 0%}}]`)
	run(t, 0, file, "--salt-master", salttest.Latest)
	run(t, 0, file, "--salt-minion", salttest.Latest)
}

func TestSaltFormsAClusterThatAgrees(t *testing.T) {
	t.Parallel()
	salttest.SkipIfShort(t, "waits for faults and daemons")
	r := run(t, 0, scenarioFile(t, `
duration: 3s
drain: 2m
master: {count: 2, cluster: true, config: {worker_threads: 1}}
minions: [{name: web, count: 2, skip_first_pillar: true}]
workloads: [{kind: job, master: 1, burst: 1, at: 2s, timeout: 2m}]
checks: [no-lost-return, agreement, error-rate]`), "--salt", salttest.Latest)
	if r.check(t, "agreement").Examined != 2 {
		t.Errorf("got %s", r.printed)
	}
}
