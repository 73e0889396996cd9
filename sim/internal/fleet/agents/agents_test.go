package agents_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
)

const pings = "duration: 200ms\nminions: [{name: web, count: 2, config: {acceptance_wait_time: 1}}]\nworkloads: [{kind: job, burst: 2}]\n"

const steered = `duration: 4s
drain: 3s
minions: [{name: web, count: 4}, {name: db, count: 2}]
workloads: [{kind: job, minions: web, burst: 2, at: 500ms}, {kind: join, minions: db, burst: 3}]
faults: [{kind: bad-minion, minions: web, hits: 3}, {kind: minion-down, minions: db, at: 2s, for: 1s}]
checks: [no-lost-return, no-stuck-minion, {error-rate: {workload: join, max: 0%}}]
`

func TestAgentsGoStraightToAMasterThatListensForThem(t *testing.T) {
	t.Parallel()
	salttest.SkipIfShort(t, "waits for faults")
	spread, elsewhere := embedded(t)
	for range 2 {
		elsewhere.start(t, "agent", "--master", "127.0.0.9")
	}
	saved := spread.run(t, scenarioFile(t, steered), "--agents", "2", "--master-listen", "127.0.0.9").ends(t, exit.Pass)
	if saved.Faults[0].Hits != 3 || saved.Faults[1].Hits != 2 || saved.Workloads[1].OK != 3 {
		t.Errorf("got %+v", saved)
	}
}

func TestAgentsServeOneRunAfterAnother(t *testing.T) {
	t.Parallel()
	spread, elsewhere := embedded(t)
	first, second := elsewhere.start(t, "agent"), elsewhere.start(t, "agent")
	t.Run("a pass has the same counts", func(t *testing.T) {
		sameAsOneProcess(t, spread, 2, exit.Pass, "testdata/mixed.yaml")
	})
	t.Run("a violation is a failure", func(t *testing.T) {
		const twice = `duration: 2s
minions: [{name: web, count: 3}]
workloads: [{kind: job, burst: 2, at: 500ms}]
faults: [{kind: duplicate, request: return, direction: request, hits: 1}]
checks: [return-once, no-lost-return]
`
		got := spread.run(t, scenarioFile(t, twice), "--quirk", "fire-every-return", "--agents", "2").ends(t, exit.Fail).Checks[0]
		if got.Examined != 6 || got.Violations != 1 {
			t.Errorf("want 1 violation in 6 returns, got %+v", got)
		}
	})
	t.Run("faults reach into them", func(t *testing.T) { sameAsOneProcess(t, spread, 2, exit.Pass, scenarioFile(t, steered)) })
	t.Run("a lost agent proves nothing", func(t *testing.T) {
		losingOneIsInconclusive(t, spread, 2, func() { first.Stop(salttest.Patience) })
	})
	second.Stop(salttest.Patience)
	exits(t, second, exit.Pass, "finished share")
}

func TestAgentsReachARunningMasterWithKeysOfTheirOwn(t *testing.T) {
	t.Parallel()
	dir, ret, api := salttest.TempDir(t), salttest.Port(t), salttest.Port(t)
	salttest.WriteTree(t, dir, map[string]string{"master": fmt.Sprintf(`{root_dir: %q, interface: 127.0.0.1, ret_port: %d, publish_port: %d,
rest_cherrypy: {host: 127.0.0.1, port: %d, disable_ssl: true}, netapi_enable_clients: [local, local_async, runner, wheel],
sharedsecret: word, external_auth: {sharedsecret: {ops: ['.*', '@runner', '@wheel']}}}`, dir, ret, salttest.Port(t), api)})
	site{}.start(t, "master", "-c", dir).Await(t, "the API", func() bool { return listens(api) && listens(ret) })
	scenario, cache := scenarioFile(t, pings+"checks: [no-lost-return]\n"), t.TempDir()
	spread, elsewhere := embedded(t)
	spread.env = append(spread.env, "SALTAPI_USER=ops", "SALTAPI_PASS=word", "SALTAPI_EAUTH=sharedsecret")
	elsewhere.env = append(elsewhere.env, "BRINE_CACHE_DIR="+cache)
	remote := []string{scenario, "--agents", "1", "--master", "127.0.0.1", "--ret-port", fmt.Sprint(ret), "--api", fmt.Sprint("http://127.0.0.1:", api)}

	unwilling := elsewhere.start(t, "agent", "--once")
	exits(t, spread.run(t, remote...).Daemon, exit.BadInput, "start it with --master 127.0.0.1")
	exits(t, unwilling, exit.CouldNotRun, "gave up")

	elsewhere.start(t, "agent", "--master", "127.0.0.1")
	for _, args := range [][]string{{scenario, "--agents", "1", "--master-config", dir}, remote} {
		if saved := spread.run(t, args...).ends(t, exit.Pass); saved.Checks[0].Examined != 4 {
			t.Errorf("%q examined %d pairs, of 4", args, saved.Checks[0].Examined)
		}
	}
	// Weak keys are derived, and never stored.
	if keys, _ := filepath.Glob(filepath.Join(cache, "keys", "*", "*.pem")); len(keys) == 0 {
		t.Errorf("the agent made the keys %q, for 2 minions", keys)
	}
}

func listens(port int) bool {
	conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
	return err == nil && conn.Close() == nil
}

func TestWhatCannotWorkIsRefusedBeforeTheRun(t *testing.T) {
	t.Parallel()
	const checks = "checks: [intact]\n"
	for _, c := range []struct{ scenario, flags, says string }{
		{strings.Replace(pings, "job", "reaction", 1), "--agents 2", "of kind reaction, cannot be used with --agents"},
		{pings + "faults: [{kind: reset}]\n", "--agents 2 --master-listen 127.0.0.9", "past any fault"},
		{pings, "--agents 2 --master-listen 0.0.0.0", "one of this machine's"},
		{strings.Replace(pings, "count: 2", "kind: real", 1), "--agents 2", "the scenario has none"},
		{pings, "--agents -1", "from 1 to"},
		{pings, "--nats nats://127.0.0.1:1", "--nats needs --agents"},
		{pings, "--agents 2 --nats nats://me:secret@127.0.0.1:1", "must hold no credentials"},
		{pings, "--agents 2 --nats nats://127.0.0.1:1 --nats-ca testdata/mixed.yaml", "certificate"},
		{pings, "--agents 2 --nats-listen 0.0.0.0:1", "set BRINE_NATS_TOKEN"},
	} {
		r := site{env: []string{"BRINE_NATS_TOKEN="}, flags: strings.Fields(c.flags)}.run(t, scenarioFile(t, c.scenario+checks))
		exits(t, r.Daemon, exit.BadInput, c.says)
		if _, err := os.Stat(r.dir); err == nil || strings.Contains(r.Log(), "secret") {
			t.Errorf("%s left a folder, or showed the password:\n%s", c.flags, r.Log())
		}
	}
}

func TestATakenPortIsNamed(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	r := site{}.run(t, "testdata/mixed.yaml", "--agents", "1", "--nats-listen", taken.Addr().String())
	exits(t, r.Daemon, exit.CouldNotRun, "address already in use")
}
