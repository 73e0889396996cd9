package acceptance

import (
	"testing"

	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
)

const everyWorkload = `duration: 2s
drain: 3m
master: {api: cherrypy, config: {worker_threads: 3}}
minions:
  - {name: web, count: 3}
  - {name: growing, count: 1}
  - {name: host, kind: real, config: {process_count_max: 4}}
workloads:
  - {name: pings, kind: job, minions: web, burst: 2, size: 2KiB, timeout: 2m}
  - {name: echoes, kind: job, minions: web, burst: 2, spread: true, function: test.echo, size: 2KiB, target: list, timeout: 2m}
  - {name: by-cli, kind: job, minions: web, burst: 1, via: cli, function: test.arg, args: [1, two], kwargs: {k: [v]}, timeout: 2m}
  - {name: by-runner, kind: job, minions: web, burst: 1, via: runner, timeout: 2m}
  - {name: by-api, kind: job, minions: web, burst: 1, via: api, timeout: 2m}
  - {name: by-polling, kind: job, minions: web, burst: 1, via: api-async, timeout: 2m}
  - {name: sleeps, kind: job, minions: host, burst: 2, function: test.sleep, args: [0.2], size: 1KiB, timeout: 2m}
  - {name: states, kind: state, minions: web, burst: 1, timeout: 2m}
  - {kind: batch, minions: web, burst: 1, batch: 2, timeout: 2m}
  - {kind: file, minions: web, burst: 2, size: 1.5MiB}
  - {kind: pillar, minions: web, concurrency: 1, for: 300ms}
  - {kind: events, minions: web, burst: 3, size: 1KiB}
  - {kind: mine, minions: web, burst: 3}
  - {kind: join, minions: growing, burst: 2}
checks: [unique-jid, run-once, intact, no-lost-return, return-once, honest-answer, terminates, no-lost-event, concurrency-cap,
  no-stuck-minion: {within: 2m}, error-rate: {max: 0%}]
`

func runEveryWorkload(t *testing.T, flags ...string) {
	t.Helper()
	// On a busy machine a return can outlast Salt's resend timer, and Salt then fires it twice.
	r := run(t, exit.Pass, scenarioFile(t, everyWorkload), append(flags, "--set", "minions.web.config={return_retry_timer: 100, return_retry_timer_max: 120}",
		"--set", "master.config.timeout=120")...)
	for name, want := range map[string]int64{"unique-jid": 12, "no-lost-return": 28, "run-once": 28, "terminates": 5, "no-lost-event": 3, "concurrency-cap": 2, "no-stuck-minion": 5} {
		if got := r.check(t, name).Examined; got != want {
			t.Errorf("%s examined %d, want %d: %s", name, got, want, r.printed)
		}
	}
}

func TestEveryWorkloadOnTheBuiltInMaster(t *testing.T) { runEveryWorkload(t) }

func TestSaltTakesEveryWorkload(t *testing.T) { runEveryWorkload(t, "--salt", salttest.Latest) }

func TestSaltThatIsRunningAlready(t *testing.T) {
	master := salttest.StartMaster(t, salttest.LTS, salttest.MasterOptions{
		API: "cherrypy", Files: map[string]string{"motd": "hello"}, Config: value.NewMap("auto_accept", false, "rotate_aes_key", false),
	})
	scenario := scenarioFile(t, `duration: 1s
drain: 3m
minions: [{name: web, count: 3}]
workloads:
  - {kind: job, burst: 2, size: 1KiB, timeout: 2m}
  - {kind: file, burst: 2, path: motd}
  - {kind: pillar, burst: 1}
checks: [unique-jid, intact, no-lost-return, error-rate]
`)
	t.Setenv("SALTAPI_USER", master.API.Username)
	t.Setenv("SALTAPI_PASS", master.API.Password)
	t.Setenv("SALTAPI_EAUTH", master.API.Eauth)
	for _, flags := range [][]string{
		{"--master-config", master.ConfigDir()},
		{"--master", "127.0.0.1", "--ret-port", value.Str(master.RetPort), "--api", master.API.URL},
	} {
		t.Run(flags[0], func(t *testing.T) {
			refused(t, "a master that brine starts", append([]string{"run", "slow-pillar", "--out", t.TempDir()}, flags...)...)
			r := run(t, exit.Pass, scenario, flags...)
			if r.Target.Kind != "attached" || r.check(t, "no-lost-return").Examined != 6 {
				t.Errorf("got %s", r.printed)
			}
			keys := master.Run(t, "salt-key", "--list-all", "--out=json").JSON(t)
			if len(keys.List("minions"))+len(keys.List("minions_pre")) > 0 {
				t.Errorf("keys were left: %v", keys)
			}
		})
	}
}
