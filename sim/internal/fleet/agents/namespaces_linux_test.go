//go:build long

package agents_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
)

// namespace is a network with no way out. It has no name, so it goes when its last process does.
type namespace struct{ pid int }

func newNamespace(t *testing.T) namespace {
	t.Helper()
	holder := salttest.Start(t, nil, "unshare", "--net", "sh", "-c", "ip link set lo up && echo made && exec sleep 3600")
	holder.Await(t, "a network namespace, which needs root", func() bool { return strings.Contains(holder.Log(), "made") })
	return namespace{holder.PID()}
}

func (n namespace) enter() []string {
	return []string{"nsenter", "--net", "--target", fmt.Sprint(n.pid)}
}

func (n namespace) ip(t *testing.T, format string, args ...any) {
	t.Helper()
	if done := salttest.Run(t, nil, slices.Concat(n.enter(), []string{"ip"}, strings.Fields(fmt.Sprintf(format, args...)))...); done.Code != 0 {
		t.Fatal(done)
	}
}

func TestThreeAgentsInNamespacesOnARealServer(t *testing.T) {
	binary, err := exec.LookPath(cmp.Or(os.Getenv("BRINE_TEST_NATS_SERVER"), "nats-server"))
	if err != nil {
		t.Fatalf("%v: install nats-server, or name it in BRINE_TEST_NATS_SERVER", err)
	}
	hub, login := newNamespace(t), []string{"BRINE_NATS_USER=brine", "BRINE_NATS_PASSWORD=for-this-test"}
	server := salttest.Start(t, nil, append(hub.enter(), binary, "--jetstream", "--store_dir", t.TempDir(), "--user", "brine", "--pass", "for-this-test")...)
	server.Await(t, "NATS", func() bool { return strings.Contains(server.Log(), "Server is ready") })
	var agents []*salttest.Daemon
	for i := range 3 {
		own := newNamespace(t)
		hub.ip(t, "link add name spoke%d type veth peer name hub netns %d", i, own.pid)
		hub.ip(t, "address add 10.0.%d.1/24 dev spoke%[1]d", i)
		hub.ip(t, "link set dev spoke%d up", i)
		own.ip(t, "address add 10.0.%d.2/24 dev hub", i)
		own.ip(t, "link set dev hub up")
		agents = append(agents, site{enter: own.enter(), env: login}.start(t, "agent", "--nats", fmt.Sprintf("nats://10.0.%d.1:4222", i)))
	}
	spread := site{enter: hub.enter(), env: login, flags: []string{"--nats", "nats://127.0.0.1:4222"}}

	t.Run("every workload", func(t *testing.T) { sameAsOneProcess(t, spread, 3, exit.Pass, "testdata/mixed.yaml") })
	t.Run("fleet", func(t *testing.T) { sameAsOneProcess(t, spread, 3, exit.Pass, "fleet", "--minions", "500") })
	t.Run("real Salt", func(t *testing.T) {
		salttest.Install(t, salttest.LTS)
		sameAsOneProcess(t, spread, 3, exit.Pass, "testdata/mixed.yaml", "--salt", salttest.LTS, "--set", "master.config.worker_threads=3")
	})
	t.Run("one killed", func(t *testing.T) { losingOneIsInconclusive(t, spread, 3, agents[0].Kill) })
	t.Run("too few are named", func(t *testing.T) {
		r := spread.run(t, scenarioFile(t, pings+"startup: 1s\nchecks: [intact]\n"), "--agents", "3")
		exits(t, r.Daemon, exit.Inconclusive, "of 3 agents came")
	})
	// Nothing tells of this loss, so the run goes on for longer than the drain before it finds out.
	t.Run("one cut off", func(t *testing.T) {
		losingOneIsInconclusive(t, spread, 2, func() { hub.ip(t, "link set dev spoke1 down") })
	})
}
