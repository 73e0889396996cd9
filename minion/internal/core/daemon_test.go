package core_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/salt/client"
	"brine/internal/salt/client/clienttest"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/crypt"
	"brine/internal/wire/pack"
)

func signal(t *testing.T, daemon *salttest.Daemon, signal syscall.Signal) {
	t.Helper()
	if err := daemon.Signal(signal); err != nil {
		t.Fatal(err)
	}
}

func TestAFrozenMasterIsLeftAndFailedBackTo(t *testing.T) {
	t.Parallel()
	masters := builtInMasters(t, 2)
	minion := newMinion(t, masters, value.NewMap("master_type", "failover", "master_alive_interval", 0.2, "auth_timeout", 1, "master_failback", true))
	minion.StartBrine(t)
	masters[0].awaitPing(t)
	signal(t, masters[0].Daemon, syscall.SIGSTOP)
	masters[1].awaitPing(t)
	signal(t, masters[0].Daemon, syscall.SIGCONT)
	masters[0].awaitPing(t)
}

func TestHotMastersAllGetAnswersAndOneTakesAnothersReturn(t *testing.T) {
	t.Parallel()
	masters, held := builtInMasters(t, 2), newGate(t)
	newMinion(t, masters, nil).StartBrine(t)
	masters[0].awaitPing(t)
	masters[1].awaitPing(t)
	jid := masters[0].publish(t, held.job())
	held.await(t, "+", 1)
	masters[0].Kill()
	held.open(t)
	masters[1].awaitReturn(t, jid)
}

func TestAReturnOutlivesItsMasterAndItsMinion(t *testing.T) {
	t.Parallel()
	masters := builtInMasters(t, 1)
	m, minion := masters[0], newMinion(t, masters, nil)
	minion.StartBrine(t)
	m.awaitPing(t)
	kept := func() int { return len(must(filepath.Glob(minion.CacheDir() + "/unsent/[0-9]*"))) }
	for _, interrupt := range []func(){
		func() {
			awaitLog(t, minion, "Keeping a return")
			minion.Stop(salttest.Patience)
		},
		func() {
			minion.Await(t, "the return to be on disk", func() bool { return kept() == 1 })
			minion.Kill()
		},
	} {
		held := newGate(t)
		jid := m.publish(t, held.job())
		held.await(t, "+", 1)
		m.Kill()
		held.open(t)
		interrupt()
		m.restart(t)
		minion.Restart(t)
		m.awaitReturn(t, jid)
		salttest.Eventually(t, "the copy on disk to go", func() bool { return kept() == 0 })
	}
}

func TestAnUnansweredReturnIsOfferedAgainAndHeardOnce(t *testing.T) {
	t.Parallel()
	masters, held := builtInMasters(t, 1), newGate(t)
	m, minion := masters[0], newMinion(t, masters, value.NewMap("return_retry_timer", 0.2, "return_retry_timer_max", 0.2, "request_channel_timeout", 3600))
	minion.StartBrine(t)
	m.awaitPing(t)
	jid := m.publish(t, held.job())
	held.await(t, "+", 1)
	signal(t, m.Daemon, syscall.SIGSTOP)
	held.open(t)
	minion.Await(t, "a second try to time out", func() bool { return strings.Count(minion.Log(), "takes it jid="+jid) > 1 })
	signal(t, m.Daemon, syscall.SIGCONT)
	m.awaitReturn(t, jid)
	if m.call(t, "test.ping"); len(m.returns(jid)) != 1 {
		t.Errorf("heard %v", m.returns(jid))
	}
}

// The fixture pins the format of cachedir/unsent.
func TestAStoredReturnIsDeliveredPastATornOne(t *testing.T) {
	t.Parallel()
	masters := builtInMasters(t, 1)
	minion := newMinion(t, masters, nil)
	kept := must(os.ReadFile("testdata/unsent.p"))
	salttest.WriteTree(t, minion.CacheDir(), map[string]string{"unsent/1.p": string(kept), "unsent/0-torn.p": string(kept[:9])})
	minion.StartBrine(t)
	if returned := masters[0].awaitReturn(t, must(pack.DecodeMap(kept)).Text("jid")); returned.Text("return") != "kept" {
		t.Errorf("returned %v", returned)
	}
	salttest.Eventually(t, "only the torn file to be left", func() bool {
		left := must(os.ReadDir(filepath.Join(minion.CacheDir(), "unsent")))
		return len(left) == 1 && left[0].Name() == "0-torn.p"
	})
}

func TestAFullQueueSaysSoAndAKilledJobMakesRoom(t *testing.T) {
	t.Parallel()
	masters, held := builtInMasters(t, 1), newGate(t)
	m := masters[0]
	newMinion(t, masters, value.NewMap("process_count_max", 1, "job_queue_max", 1)).StartBrine(t)
	m.awaitPing(t)
	m.call(t, "test.true") // Any earlier ping has left the queue.
	running := m.publish(t, held.job())
	queued := m.publish(t, client.Job{Function: "test.echo", Args: []any{"queued"}})
	if refused := m.awaitReturn(t, m.publish(t, held.job())); refused.Bool("success") || !strings.Contains(refused.Text("return"), "not run") {
		t.Errorf("the third job returned %v", refused)
	}
	m.call(t, "saltutil.kill_job", running)
	if returned := m.awaitReturn(t, queued); returned.Text("return") != "queued" || len(m.returns(running)) > 0 {
		t.Errorf("the queued job returned %v, and the killed one %v", returned, m.returns(running))
	}
}

func TestStartupStatesFromMinionDRunUnderFiltering(t *testing.T) {
	t.Parallel()
	filtering := value.NewMap("zmq_filtering", true)
	m := newMasters(t, 1, salttest.Latest, salttest.MasterOptions{Config: filtering, Files: map[string]string{"boot.sls": "booted: test.nop"}})[0]
	m.StartBrine(t)
	m.attach(t)
	minion := newMinion(t, []*master{m}, filtering)
	salttest.WriteTree(t, minion.ConfigDir(), map[string]string{"minion.d/boot.conf": "startup_states: sls\nsls_list: [boot]"})
	minion.StartBrine(t)
	m.awaitPing(t)
	salttest.Eventually(t, "the state run's return", func() bool {
		return len(m.heard(func(e bus.Event) bool { return e.Data.Map("return").Map("test_|-booted_|-booted_|-nop").Bool("result") })) == 1
	})
}

func TestAnotherMastersKeyIsNotBelieved(t *testing.T) {
	t.Parallel()
	masters := builtInMasters(t, 1)
	pinned := newMinion(t, masters, nil)
	salttest.WriteTree(t, pinned.PKIDir(), map[string]string{"minion_master.pub": crypt.NewWeakKeys().For("other").Public().PEM()})
	fingered := newMinion(t, masters, value.NewMap("id", "other", "master_finger", "00:11"))
	for _, minion := range []*salttest.Minion{pinned, fingered} {
		minion.StartBrine(t)
		awaitLog(t, minion, "not the one that this minion trusts")
	}
	if _, err := os.Stat(filepath.Join(fingered.PKIDir(), "minion_master.pub")); err == nil || clienttest.Pings(t, masters[0].local, "*") {
		t.Error("a minion kept the key, or answered")
	}
}

func TestAPendingKeyWaitsAndARejectedOneEndsTheMinion(t *testing.T) {
	t.Parallel()
	m := newMasters(t, 1, salttest.Latest, salttest.MasterOptions{Config: value.NewMap("auto_accept", false)})[0]
	m.StartBrine(t)
	m.attach(t)
	minion := newMinion(t, []*master{m}, value.NewMap("acceptance_wait_time", 0.1))
	minion.StartBrine(t)
	awaitLog(t, minion, "has not accepted")
	move := func(from, to string) {
		if err := os.Rename(filepath.Join(m.PKIDir(), from, id), filepath.Join(m.PKIDir(), to, id)); err != nil {
			t.Fatal(err)
		}
	}
	move("minions_pre", "minions")
	m.awaitPing(t)
	if second := salttest.Run(t, nil, salttest.Brine(t), "minion", "-c", minion.ConfigDir()); !strings.Contains(second.Stderr, "another minion is running") {
		t.Errorf("a second daemon: %v", second)
	}
	minion.Kill()
	move("minions", "minions_rejected")
	if result := salttest.Run(t, nil, salttest.Brine(t), "minion", "-c", minion.ConfigDir()); result.Code != 4 || !strings.Contains(result.Stderr, "rejected") {
		t.Errorf("a rejected minion: %v", result)
	}
}

func TestBadOptionsAreNamedTogether(t *testing.T) {
	t.Parallel()
	options := value.NewMap("master", "127.0.0.1:99999", "process_count_max", "ten", "module_executors", []string{"sudo"},
		"disable_modules", []string{"cmd"}, "schedule", value.NewMap("a", value.NewMap("function", "test.ping", "when", "noon")))
	minion := salttest.NewMinion(t, salttest.Latest, id, 1, options)
	result := salttest.Run(t, nil, salttest.Brine(t), "minion", "-c", minion.ConfigDir())
	for _, name := range options.Names() {
		if result.Code != 2 || !strings.Contains(result.Stderr, name) {
			t.Errorf("%s is not named: %v", name, result)
		}
	}
}
