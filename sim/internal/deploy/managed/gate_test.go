package managed

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/channel"
	"brine/internal/wire/crypt"
	"brine/scenarios"
	"brine/sim/internal/deploy"
)

type silentOwner struct{}

func (silentOwner) SignInPatience() channel.Patience { return channel.Patience{} }
func (silentOwner) SignedIn(error)                   {}
func (silentOwner) Undecodable(error)                {}

// fetchPillar signs in as id and checks that the gate leaves the pillar as it was.
func fetchPillar(t *testing.T, m *master, key *crypt.PrivateKey, id string) {
	ctx, cancel := context.WithTimeout(t.Context(), salttest.Patience)
	defer cancel()
	session := channel.NewSession(&channel.Identity{ID: id, Key: key, Trust: &channel.Trust{}},
		channel.Address{Host: m.Address.Host, RetPort: m.Address.RetPort}, &channel.Options{Cipher: crypt.OAEPSHA1, Signing: crypt.PKCS1SHA1, Shared: &channel.Shared{}}, silentOwner{})
	pillar, err := session.Pillar(ctx, value.NewMap("grains", value.NewMap("id", id), "saltenv", "base"), channel.Patience{})
	if err != nil || !value.Equal(pillar, value.NewMap("a", 1)) {
		t.Errorf("the pillar of %s is %v, %v", id, pillar, err)
	}
}

func TestTheGateHoldsARenderOfTheSecondMaster(t *testing.T) {
	b := newBench(t, deploy.Flags{Executable: salttest.Brine(t)}, &scenarios.Scenario{
		Master:  scenarios.Master{Count: 2, Config: value.NewMap("worker_threads", 1)},
		Minions: []scenarios.Group{{Name: "db", Count: 1}},
		Pillar:  map[string]string{"top.sls": "base: {'*': [a]}", "a.sls": "a: 1"},
	})
	b.order.Needs = deploy.Need(deploy.HoldRenders)
	running, key := b.start(t), must(crypt.GenerateKey())
	fetchPillar(t, running.masters[1], key, "db-0") // before the window

	var work sync.WaitGroup
	defer work.Wait()
	window, heal := context.WithTimeout(t.Context(), salttest.Patience)
	defer heal()
	held := make(chan string, 1)
	work.Go(func() {
		running.HoldRenders(window, func(master int, minion string) {
			held <- fmt.Sprint(master, " ", minion)
			<-window.Done()
		})
	})
	salttest.Eventually(t, "the window to open", func() bool {
		running.mu.Lock()
		defer running.mu.Unlock()
		return len(running.holders) == 1
	})
	work.Go(func() {
		if fetchPillar(t, running.masters[1], key, "db-0"); window.Err() == nil {
			t.Error("the render was not held")
			heal()
		}
	})
	select {
	case who := <-held:
		if who != "1 db-0" {
			t.Errorf("the render is that of %s", who)
		}
		time.Sleep(300 * time.Millisecond) // time for a render that was not held to be caught above
	case <-window.Done():
		t.Error("no render came to the gate")
	}
}
