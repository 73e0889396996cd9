//go:build long

package agents_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/internal/event/eventtest"
	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
	"brine/sim/history"
)

// namespace is a network with no way out. It has no name, so it goes when its last process does.
type namespace struct{ pid int }

func newNamespace(t testing.TB) namespace {
	t.Helper()
	holder := salttest.Start(t, nil, "unshare", "--net", "sh", "-c", "ip link set lo up && echo made && exec sleep 3600")
	holder.Await(t, "a network namespace, which needs root", func() bool { return strings.Contains(holder.Log(), "made") })
	return namespace{holder.PID()}
}

func (n namespace) enter() []string {
	return []string{"nsenter", "--net", "--target", fmt.Sprint(n.pid)}
}

func (n namespace) ip(t testing.TB, format string, args ...any) {
	t.Helper()
	if done := salttest.Run(t, nil, slices.Concat(n.enter(), []string{"ip"}, strings.Fields(fmt.Sprintf(format, args...)))...); done.Code != 0 {
		t.Fatal(done)
	}
}

// hubAddress is where every agent reaches the run's namespace.
const hubAddress = "10.0.0.1"

// threeAgents starts a NATS server in one namespace, the hub, and an agent in each of three that are joined to it.
func threeAgents(t testing.TB) (hub namespace, spread site, agents []*salttest.Daemon) {
	t.Helper()
	binary, err := exec.LookPath(cmp.Or(os.Getenv("BRINE_TEST_NATS_SERVER"), "nats-server"))
	if err != nil {
		t.Fatalf("%v: install nats-server, or name it in BRINE_TEST_NATS_SERVER", err)
	}
	hub, login := newNamespace(t), []string{"BRINE_NATS_USER=brine", "BRINE_NATS_PASSWORD=for-this-test"}
	server := salttest.Start(t, nil, append(hub.enter(), binary, "--jetstream", "--store_dir", t.TempDir(), "--user", "brine", "--pass", "for-this-test")...)
	server.Await(t, "NATS", func() bool { return strings.Contains(server.Log(), "Server is ready") })
	for i := range 3 {
		own := newNamespace(t)
		hub.ip(t, "link add name spoke%d type veth peer name hub netns %d", i, own.pid)
		hub.ip(t, "address add 10.0.%d.1/24 dev spoke%[1]d", i)
		hub.ip(t, "link set dev spoke%d up", i)
		own.ip(t, "address add 10.0.%d.2/24 dev hub", i)
		own.ip(t, "link set dev hub up")
		own.ip(t, "route add default via 10.0.%d.1", i)
		agents = append(agents, site{enter: own.enter(), env: login}.start(t, "agent", "--nats", fmt.Sprintf("nats://10.0.%d.1:4222", i), "--master", hubAddress))
	}
	return hub, site{enter: hub.enter(), env: login, flags: []string{"--nats", "nats://127.0.0.1:4222"}}, agents
}

// BenchmarkOwnShare sets the CPU of the run's own process, with agents that go straight to the master, beside what it uses alone.
func BenchmarkOwnShare(b *testing.B) {
	_, spread, _ := threeAgents(b)
	for b.Loop() {
		load := []string{"fleet", "--set", "duration=30s"}
		alone := site{}.run(b, load...)
		one := alone.counts(b, exit.Pass)
		shared := spread.run(b, append(load, "--agents", "3", "--master-listen", hubAddress)...)
		if many := shared.counts(b, exit.Pass); !maps.Equal(one, many) {
			b.Errorf("one process gave\n%v\nand agents\n%v", one, many)
		}
		b.Logf("alone %v, with agents %v", alone.ownCPU(b), shared.ownCPU(b))
		b.ReportMetric(100*float64(shared.ownCPU(b))/float64(alone.ownCPU(b)), "%-of-alone")
	}
}

// ownCPU is what the run's process had used at its last sample.
func (r run) ownCPU(b *testing.B) (cpu time.Duration) {
	b.Helper()
	eventtest.EachRecord(b, r.dir, func(record history.Record) {
		if record.Kind == history.Sampled && record.Usage.PID == r.PID() {
			cpu = record.Usage.CPU
		}
	})
	if cpu == 0 {
		b.Fatal("no sample of the run's process")
	}
	return cpu
}

func TestThreeAgentsInNamespacesOnARealServer(t *testing.T) {
	hub, spread, agents := threeAgents(t)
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
