package core_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/salt/client"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/crypt"
)

func TestSaltMastersKeepACappedMinionThroughFailover(t *testing.T) {
	t.Parallel()
	masters := newMasters(t, 3, salttest.Latest, salttest.MasterOptions{Config: value.NewMap("worker_threads", 1)})
	for _, m := range masters {
		m.Start(t)
		m.attach(t)
	}
	minion := newMinion(t, masters, value.NewMap("process_count_max", 10, "master_type", "failover", "master_alive_interval", 1, "auth_timeout", 60))
	minion.StartBrine(t)
	masters[0].awaitPing(t)

	t.Run("a burst of 200 jobs runs 10 at a time and loses none", func(t *testing.T) {
		m, held := masters[0], newGate(t)
		var jids []string
		for range 200 {
			jids = append(jids, m.publish(t, held.job()))
		}
		held.await(t, "+", 10)
		if found, _ := m.call(t, "saltutil.find_job", jids[199]).(*value.Map); !found.Bool("queued") {
			t.Errorf("a caller that looks for the last job is told %v", found)
		}
		if files := must(os.ReadDir(filepath.Join(minion.CacheDir(), "proc"))); len(files) != 10 {
			t.Errorf("%d proc files", len(files))
		}
		held.open(t)
		for _, jid := range jids {
			if returned := m.awaitReturn(t, jid); !returned.Bool("success") {
				t.Errorf("job %s: %v", jid, returned)
			}
		}
		if most, ran := held.mostAtOnce(), strings.Count(held.ledger(), "-"); most != 10 || ran != 200 {
			t.Errorf("%d jobs ran, at most %d at once", ran, most)
		}
	})

	t.Run("each survivor is reached, and the minion idles in between", func(t *testing.T) {
		for i, m := range masters {
			survivor := masters[(i+1)%3]
			if i == 2 {
				survivor.restart(t)
			}
			m.Kill()
			survivor.awaitPing(t)
			if used := cpuInOneSecond(minion.Daemon); used > 100*time.Millisecond {
				t.Errorf("after the end of master %d, the minion used %v of a second", i, used)
			}
		}
	})
}

func TestSaltMasterOverTCPGetsAMinionsDailyWork(t *testing.T) {
	t.Parallel()
	m := newMasters(t, 1, salttest.LTS, salttest.MasterOptions{
		Config: value.NewMap("transport", "tcp", "worker_threads", 1, "require_minion_sign_messages", true, "drop_messages_signature_fail", true, "loop_interval", 1),
		Pillar: map[string]string{"top.sls": "base: {'*': [p]}", "p.sls": "tier: gold\nschedule: {echo: {function: test.echo, args: [hi], hours: 1}}"},
	})[0]
	m.Start(t)
	m.attach(t)
	finger := strings.Fields(strings.SplitAfter(m.Run(t, "salt-key", "--no-color", "-F", "master").Stdout, "master.pub:")[1])[0]
	minion := newMinion(t, []*master{m}, value.NewMap("master_finger", finger, "minion_sign_messages", true, "sign_pub_messages", true,
		"encryption_algorithm", string(crypt.OAEPSHA224), "signing_algorithm", string(crypt.PKCS1SHA224),
		"grains", value.NewMap("role", "db"), "start_event_grains", []string{"role"}, "mine_functions", value.NewMap("test.echo", []any{"mined"})))
	minion.StartBrine(t)
	m.awaitPing(t)

	t.Run("start event", func(t *testing.T) {
		started := m.heard(func(event bus.Event) bool { return event.Tag == "salt/minion/web/start" })
		if len(started) != 1 || started[0].Map("grains").Text("role") != "db" {
			t.Errorf("start events: %v", started)
		}
	})
	t.Run("schedule and mine", func(t *testing.T) {
		salttest.Eventually(t, "the scheduled job's return", func() bool {
			return len(m.heard(func(e bus.Event) bool { return e.Data.Text("schedule") == "echo" && e.Data.Text("return") == "hi" })) > 0
		})
		salttest.Eventually(t, "the mine", func() bool { return value.Equal(m.call(t, "mine.get", "*", "test.echo"), value.NewMap(id, "mined")) })
	})
	t.Run("compound job and target", func(t *testing.T) {
		answers := m.Salt(t, "-C", "G@role:db and I@tier:gold", "test.echo,test.ping", "a", ",")
		if !value.Equal(answers.Get(id), value.NewMap("test.echo", "a", "test.ping", true)) {
			t.Errorf("answers: %v", answers)
		}
	})
	t.Run("a repeated jid runs once", func(t *testing.T) {
		held := newGate(t)
		held.open(t)
		job := held.job()
		job.JID = "20300101000000000001"
		m.publish(t, job)
		m.awaitReturn(t, job.JID)
		m.publish(t, job)
		m.call(t, "cmd.run", "sleep 0.3")
		if held.ledger() != "+-" {
			t.Errorf("the ledger is %q", held.ledger())
		}
	})
	t.Run("splay", func(t *testing.T) {
		script := "import salt.executors.splay as s; s.__grains__ = {'id': 'web'}; s.__init__({})\n" +
			"print(next(splaytime for splaytime in range(10**5) if s._calc_splay(splaytime) == 2))"
		splaytime := must(strconv.Atoi(strings.TrimSpace(salttest.Run(t, m.Install.Env, m.Install.Python, "-c", script).Stdout)))
		began := time.Now()
		extra := value.NewMap("module_executors", []string{"splay", "direct_call"}, "executor_opts", value.NewMap("splaytime", splaytime))
		returned := m.awaitReturn(t, m.publish(t, client.Job{Function: "test.ping", Extra: extra}))
		if time.Since(began) < 2*time.Second || returned.Get("return") != true {
			t.Errorf("Salt would wait 2s; the job took %v and returned %v", time.Since(began), returned)
		}
	})
	t.Run("key rotation", func(t *testing.T) {
		if err := os.WriteFile(filepath.Join(m.CacheDir(), ".dfn"), nil, 0o400); err != nil {
			t.Fatal(err)
		}
		salttest.Eventually(t, "the rotation", func() bool {
			return len(m.heard(func(event bus.Event) bool { return event.Data.Bool("rotate_aes_key") })) > 0
		})
		if answer := m.call(t, "test.echo", "first"); answer != "first" {
			t.Errorf("the first job under the new key gave %v", answer)
		}
	})
}
