package core_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/salt/client"
	"brine/internal/salt/client/clienttest"
	"brine/internal/salt/realsalt/salttest"
)

// withAndWithout runs one trial on a sound minion and one on a minion with the quirk.
func withAndWithout(t *testing.T, quirk string, trial func(t *testing.T, quirky bool, flags []string)) {
	t.Parallel()
	for name, flags := range map[string][]string{"sound": nil, "quirky": {"--quirk", quirk}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			trial(t, flags != nil, flags)
		})
	}
}

func tearProcFile(t *testing.T, minion *salttest.Minion) (path string) {
	salttest.WriteTree(t, minion.CacheDir(), map[string]string{"proc/20200101000000000000": "\x83\xa3pid\x01"})
	return filepath.Join(minion.CacheDir(), "proc/20200101000000000000")
}

func TestProcFileRace(t *testing.T) {
	withAndWithout(t, "proc-file-race", func(t *testing.T, quirky bool, flags []string) {
		masters := builtInMasters(t, 1)
		m, minion := masters[0], newMinion(t, masters, value.NewMap("process_count_max", 10))
		minion.StartBrine(t, flags...)
		m.awaitPing(t)
		// Nothing is planted: a small job follows one whose file takes a while to write.
		large := client.Job{Function: "test.ping", Metadata: value.NewMap("payload", strings.Repeat("x", 2<<20))}
		var jids []string
		burst := func() {
			jids = append(jids, m.publish(t, large))
			for range 20 {
				jids = append(jids, m.publish(t, client.Job{Function: "test.ping"}))
			}
		}
		if !quirky {
			tearProcFile(t, minion)
			burst()
			for _, jid := range jids {
				m.awaitReturn(t, jid)
			}
			return
		}
		minion.Await(t, "the race to be lost", func() bool {
			burst()
			return strings.Contains(minion.Log(), "Unpack failed")
		})
		m.awaitPing(t)
		_, after, _ := strings.Cut(minion.Log(), "Unpack failed")
		_, after, _ = strings.Cut(after, "jid=")
		if lost := strings.Trim(strings.Fields(after)[0], `"`); len(lost) != 20 || len(m.returns(lost)) > 0 {
			t.Errorf("job %s was not lost", lost)
		}
	})
}

func TestEscapingJobError(t *testing.T) {
	withAndWithout(t, "escaping-job-error", func(t *testing.T, quirky bool, flags []string) {
		masters := builtInMasters(t, 1)
		schedule := value.NewMap("tick", value.NewMap("function", "test.ping", "seconds", 1))
		m, minion := masters[0], newMinion(t, masters, value.NewMap("schedule", schedule))
		// The reader of its stderr leaves at once.
		command := append([]string{"sh", "-c", `"$@" 2>&1 | true`, "sh", salttest.Brine(t), "minion", "-c", minion.ConfigDir()}, flags...)
		minion.Daemon = salttest.Start(t, nil, command...)
		m.awaitPing(t)
		torn := tearProcFile(t, minion)
		if !quirky {
			ticks := func() int { return len(m.heard(func(e bus.Event) bool { return e.Data.Text("schedule") == "tick" })) }
			before := ticks()
			salttest.Eventually(t, "two more ticks", func() bool { return ticks() > before+1 })
			m.awaitPing(t)
			return
		}
		before := must(minion.CPU())
		salttest.Eventually(t, "the minion to spin", func() bool { return must(minion.CPU())-before > 500*time.Millisecond })
		if err := os.Remove(torn); err != nil || clienttest.Pings(t, m.local, id) {
			t.Errorf("the minion answers (%v)", err)
		}
	})
}

func TestFailbackToDeadMaster(t *testing.T) {
	withAndWithout(t, "failback-to-dead-master", func(t *testing.T, quirky bool, flags []string) {
		masters := builtInMasters(t, 2)
		minion := newMinion(t, masters, value.NewMap("master_type", "failover", "master_failback", true, "master_failback_interval", 0.3, "auth_timeout", 60))
		minion.StartBrine(t, flags...)
		masters[0].awaitPing(t)
		masters[0].Kill()
		if quirky {
			awaitLog(t, minion, "failing back")
			if clienttest.Pings(t, masters[1].local, id) {
				t.Error("the minion answers through the second master")
			}
			return
		}
		masters[1].awaitPing(t)
		if masters[1].call(t, "test.sleep", int64(1)); strings.Contains(minion.Log(), "failing back") {
			t.Error("the minion failed back to a dead master")
		}
	})
}

func TestSignInOnEveryRequest(t *testing.T) {
	withAndWithout(t, "sign-in-on-every-request", func(t *testing.T, quirky bool, flags []string) {
		masters := builtInMasters(t, 1)
		m := masters[0]
		newMinion(t, masters, nil).StartBrine(t, flags...)
		m.awaitPing(t)
		for range 5 {
			m.awaitReturn(t, m.publish(t, client.Job{Function: "test.ping"}))
		}
		if signIns := len(m.heard(func(e bus.Event) bool { return e.Tag == "salt/auth" })); (quirky && signIns < 6) || (!quirky && signIns != 1) {
			t.Errorf("%d sign-ins", signIns)
		}
	})
}
