package fault

import (
	"context"
	"io"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"brine/internal/exit"
	"brine/internal/host/proc"
	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/channel"
	"brine/internal/wire/crypt"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/target"
)

type silentOwner struct{}

func (silentOwner) SignInPatience() channel.Patience { return channel.Patience{} }
func (silentOwner) SignedIn(error)                   {}
func (silentOwner) Undecodable(error)                {}

// fetchPillar signs in as id and checks that the gate leaves the pillar as it was.
func fetchPillar(t *testing.T, master *target.Master, key *crypt.PrivateKey, id string) {
	ctx, cancel := context.WithTimeout(t.Context(), salttest.Patience)
	defer cancel()
	session := channel.NewSession(&channel.Identity{ID: id, Key: key, Trust: &channel.Trust{}},
		channel.Address{Host: master.Address.Host, RetPort: master.Address.RetPort}, &channel.Options{Cipher: crypt.OAEPSHA1, Signing: crypt.PKCS1SHA1, Shared: &channel.Shared{}}, silentOwner{})
	pillar, err := session.Pillar(ctx, value.NewMap("grains", value.NewMap("id", id), "saltenv", "base"), channel.Patience{})
	if err != nil || !value.Equal(pillar, value.NewMap("a", 1)) {
		t.Errorf("the pillar of %s is %v, %v", id, pillar, err)
	}
}

func TestSlowPillarOnTheSecondBuiltinMaster(t *testing.T) {
	const masters = 2
	resolved, err := target.Resolve(t.Context(), target.Flags{Executable: salttest.Brine(t)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	hits := make(chan history.Record, 10)
	recorder, _ := history.NewRecorder(io.Discard, history.Header{})
	recorder.Watch(func(record history.Record) {
		if record.Kind == history.FaultHit {
			hits <- record
		}
	})
	setup := &Setup{Target: resolved, Start: target.NewSetup(&scenarios.Scenario{
		Master:  scenarios.Master{Count: masters, Config: value.NewMap("worker_threads", 1)},
		Minions: []scenarios.Group{{Name: "web", Count: 1}, {Name: "db", Count: 1}},
		Pillar:  map[string]string{"top.sls": "base: {'*': [a]}", "a.sls": "a: 1"},
	}, t.TempDir(), recorder)}
	defer setup.Close()
	fault := &slowPillar{Minions: "db", Delay: time.Hour}
	if err := fault.Prepare(setup); err != nil {
		t.Fatal(err)
	}
	running, err := resolved.Start(t.Context(), setup.Start)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = running.Stop() }()
	defer func() {
		if t.Failed() {
			t.Log(proc.Tail(filepath.Join(setup.Start.Dir, "logs", "master-0.log"), 30))
		}
	}()
	master := running.Masters[masters-1]
	key, _ := crypt.GenerateKey()
	fetchPillar(t, master, key, "db-0") // before the window

	var work sync.WaitGroup
	defer work.Wait()
	window, heal := context.WithTimeout(t.Context(), 30*time.Minute)
	defer heal()
	work.Go(func() { _ = fault.Inject(window, &Env{Name: "slow", Setup: setup, Running: running}) })
	gate, _ := Shared(setup, openGate)
	salttest.Eventually(t, "the window to open", func() bool {
		gate.mu.Lock()
		defer gate.mu.Unlock()
		return len(gate.holders) == 1
	})
	fetchPillar(t, master, key, "web-0") // of another group
	work.Go(func() {
		if fetchPillar(t, master, key, "db-0"); window.Err() == nil {
			t.Error("the render was not held")
			heal()
		}
	})
	select {
	case hit := <-hits:
		if hit.Name != "slow" || hit.Minion != "db-0" || hit.Master != masters-1 || hit.Outcome != history.Slowed || hit.Took > 30*time.Minute || hit.Took < 20*time.Minute {
			t.Errorf("the hit is %+v", hit)
		}
		time.Sleep(300 * time.Millisecond) // time for a render that was not held to be caught above
	case <-window.Done():
	}
}

func TestSlowPillarIsRefusedOnARunningMaster(t *testing.T) {
	if err := new(slowPillar).Prepare(&Setup{Target: &target.Target{}}); exit.CodeOf(err) != exit.BadInput {
		t.Errorf("err = %v", err)
	}
}
