package master_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
)

func brineKey(t *testing.T, m *salttest.Master, args ...string) salttest.Result {
	t.Helper()
	return salttest.Run(t, nil, append([]string{salttest.Brine(t), "key", "-c", m.ConfigDir()}, args...)...)
}

func fetchGreeting(t *testing.T, minion *salttest.Minion) salttest.Result {
	t.Helper()
	return minion.Call(t, "--out", "txt", "pillar.raw", "greeting")
}

// isTurnedAway checks that a real minion gets no pillar, and that its sign-in is the reason.
func isTurnedAway(t *testing.T, minion *salttest.Minion, e events, act string) {
	t.Helper()
	e.drain(t)
	if got := fetchGreeting(t, minion); strings.Contains(got.Stdout, "hello") || got.Code == 0 {
		t.Errorf("a minion whose sign-in should be %q got: %v", act, got)
	}
	same(t, "its sign-in", e.await(t, "salt/auth").Get("act"), act)
}

func TestSaltKeyAndBrineKeyGovernARealMinion(t *testing.T) {
	t.Parallel()
	tree := stateTree()
	tree.Config = M("auto_accept", false)
	m := salttest.NewMaster(t, salttest.Latest, tree)
	m.StartBrine(t)
	s := siteOf(m)
	oneTry := M("auth_tries", 1, "master_tries", 1)
	events, minion := s.listen(t), m.NewMinion(t, salttest.Latest, "web", oneTry)
	minion.Configure(t, M("master_finger", brineKey(t, m, "-f", "master.pub", "--out", "json").JSON(t).Map("local").Get("master.pub")))
	isTurnedAway(t, minion, events, "pend")

	for _, id := range []string{"Db", "app", "spare"} {
		s.puppet(t, id, 3).signIn(t)
	}
	s.puppet(t, "app", 3).withKeyOf("other").signIn(t)
	same(t, "brine key -r", brineKey(t, m, "-y", "-r", "sp*").Stdout,
		"The following keys are going to be rejected:\nUnaccepted Keys:\nspare\nKey for minion spare rejected.\n")
	same(t, "its event", events.await(t, "salt/key").Get("act"), "rejected")
	m.Run(t, "salt-key", "-y", "-a", "web")
	same(t, "the event of salt-key", events.await(t, "salt/key").Get("id"), "web")
	if accepted := fetchGreeting(t, minion); !strings.Contains(accepted.Stdout, "hello web") {
		t.Errorf("an accepted minion got: %v", accepted)
	}
	isTurnedAway(t, m.NewMinion(t, salttest.Latest, "web", oneTry), events, "denied")
	same(t, "brine key -L", brineKey(t, m, "-L").Stdout, m.Run(t, "salt-key", "-L").Stdout)
	// The salt-key of 3008.3 prints fingerprints that its own minions do not accept as master_finger.
	lts := salttest.Install(t, salttest.LTS)
	fingers := salttest.Run(t, lts.Env, lts.Command("salt-key", "-c", m.ConfigDir(), "-F", "--out", "json")...)
	same(t, "brine key -F", brineKey(t, m, "-F", "--out", "json").JSON(t), fingers.JSON(t))

	m.Run(t, "salt-key", "-y", "--include-accepted", "-r", "web")
	events.await(t, "key")
	same(t, "minions after salt-key -r", s.publish(t).Get("minions"), []any{})
	isTurnedAway(t, minion, events, "reject")

	for _, args := range [][]string{{"-d", "Db"}, {"-y", "-a", "spare"}, {"-y", "-d", "nobody"}} {
		same(t, "the exit code of "+strings.Join(args, " "), brineKey(t, m, args...).Code, 1)
	}
	for _, args := range [][]string{{"-a", "x", "-d", "y"}, {"-l", "bogus"}, {"-F", "--hash-type", "bogus"}, {"--gen-keys", "master", "--gen-keys-dir", m.PKIDir()}} {
		same(t, "the exit code of "+strings.Join(args, " "), brineKey(t, m, args...).Code, 2)
	}
	brineKey(t, m, "-y", "-A", "--include-rejected")
	brineKey(t, m, "-y", "-d", "app")
	events.await(t, "key")
	same(t, "keys at the end", s.wheel(t, "key.glob_match", "match", "*"), M("minions", []string{"Db", "spare", "web"}, "minions_denied", []string{"web"}))
}

func TestSaltFindsEveryKeyAndAcknowledgedReturnAfterAKill(t *testing.T) {
	t.Parallel()
	const jid, enough = "20260101000000000001", 150
	m := salttest.NewMaster(t, salttest.Latest, salttest.MasterOptions{})
	m.StartBrine(t)
	s, payload := siteOf(m), strings.Repeat("payload ", 1000)
	var (
		mu                     sync.Mutex
		accepted, acknowledged = map[string]bool{}, map[string]bool{}
		load                   sync.WaitGroup
	)
	note := func(set map[string]bool, id string) int {
		mu.Lock()
		defer mu.Unlock()
		set[id] = true
		return len(set)
	}
	ctx, stop := context.WithCancel(patient(t))
	defer stop()
	for lane := range 8 {
		load.Go(func() {
			for i := 0; ; i++ {
				p := s.puppet(t, fmt.Sprint("m", lane, "-", i), 3)
				welcome, err := exchange(ctx, p.line, p.signInEnvelope())
				if err != nil {
					return
				}
				p.takeWelcome(welcome)
				note(accepted, p.id)
				if _, err := p.try(ctx, "_return", answer(jid, payload+p.id)...); err != nil {
					return
				}
				if note(acknowledged, p.id) == enough {
					m.Kill()
				}
			}
		})
	}
	load.Wait()
	if len(acknowledged) < enough {
		t.Fatalf("the load ended after %d returns, before the kill", len(acknowledged))
	}

	m.Configure(t, M("auto_accept", false))
	m.Restart(t)
	keys := s.publish(t).Strings("minions")
	ours := asMap(s.runner(t, "jobs.lookup_jid", "jid", jid))
	for id := range accepted {
		if !slices.Contains(keys, id) {
			t.Fatalf("the key of %s is lost", id)
		}
	}
	for id := range acknowledged {
		if ours.Get(id) != payload+id {
			t.Fatalf("the return of %s is lost or damaged", id)
		}
	}
	s.join(t, slices.Min(slices.Collect(maps.Keys(accepted))))
	if theirs := m.Run(t, "salt-run", "--out", "json", "jobs.lookup_jid", jid).JSON(t); !value.Equal(theirs, ours) {
		t.Errorf("salt-run finds %d returns, and we find %d", theirs.Len(), ours.Len())
	}

	m.Stop(salttest.Patience)
	if _, err := os.Stat(filepath.Join(m.Dir, "pid")); err == nil {
		t.Error("the pid file outlived a clean stop")
	}
}
