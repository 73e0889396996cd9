package swarm

import (
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/client/clienttest"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/crypt"
	"brine/minion"
	"brine/scenarios"
	"brine/sim/internal/marker"
)

func builtInMaster(t *testing.T, config *value.Map) (*salttest.Master, *client.Client) {
	master := salttest.NewMaster(t, salttest.Latest, salttest.MasterOptions{Config: config, Files: likenessTree("/nowhere")})
	master.StartBrine(t)
	return master, clienttest.Of(t, master)
}

func TestBehavioursShapeTheAnswers(t *testing.T) {
	t.Parallel()
	master, local := builtInMaster(t, nil)
	const minions, slow = 100, 300 * time.Millisecond
	group := groupAt("web", minions, master.RetPort)
	group.Behaviour = map[string]scenarios.Behaviour{
		"pkg.*":       {Size: scenarios.Distribution[scenarios.Size]{Min: 100, Max: 200}, Fail: 0.3},
		"pkg.upgrade": {Time: scenarios.Distribution[time.Duration]{Min: slow, Max: slow}},
		"state.apply": {Fail: 1},
	}
	startSwarm(t, Config{Groups: []Group{group}, OwnMaster: true, Seed: 1})

	failed, sizes := 0, map[int]bool{}
	for id, returned := range clienttest.Run(t, local, client.Job{Target: "*", Function: "pkg.list_pkgs"}) {
		size := len(value.Str(returned.Value))
		if returned.Retcode != 0 {
			failed++
		} else if sizes[size] = true; size < 100 || size > 200 {
			t.Errorf("%s returned %d bytes", id, size)
		}
	}
	if failed < 15 || failed > 45 || len(sizes) < 20 {
		t.Errorf("%d of %d failed, and the rest had %d sizes", failed, minions, len(sizes))
	}
	began := time.Now()
	if returned := clienttest.Run(t, local, client.Job{Target: "web-0", Function: "pkg.upgrade"})["web-0"]; returned.Value != true || time.Since(began) < slow {
		t.Errorf("a function's own name should beat the glob: %v after %v", returned.Value, time.Since(began))
	}
	if returned := clienttest.Run(t, local, client.Job{Target: "web-0", Function: "state.apply", Args: []any{"two"}})["web-0"]; returned.Retcode != 2 {
		t.Errorf("a failing state run gave %d: %v", returned.Retcode, returned.Value)
	}
}

func TestMembersCanBeDisturbedAndJoined(t *testing.T) {
	t.Parallel()
	master, local := builtInMaster(t, nil)
	fleet := startSwarm(t, Config{Groups: []Group{groupAt("web", 1, master.RetPort)}, OwnMaster: true})
	member, ping := fleet.Member("web-0"), client.Job{Target: "web-0", Function: "test.ping"}

	sleeping := must(local.Publish(t.Context(), client.Job{Target: "web-0", Function: "test.sleep", Args: []any{int64(3600)}})).JID
	find := client.Job{Target: "web-0", Function: "saltutil.find_job", Args: []any{sleeping}}
	if found, _ := clienttest.Run(t, local, find)["web-0"].Value.(*value.Map); found.Text("fun") != "test.sleep" {
		t.Errorf("find_job gave %v", found)
	}
	for name, disturbance := range map[string][2]func(){
		"frozen":  {member.Freeze, member.Thaw},
		"stopped": {member.Stop, member.Start},
		"dying": {
			func() { member.Sabotage(func(*value.Map) minion.Sabotage { return minion.Die }) },
			func() { member.Sabotage(nil) },
		},
	} {
		if disturbance[0](); clienttest.Pings(t, local, "web-0") {
			t.Errorf("a %s member answered", name)
		}
		disturbance[1]()
		clienttest.AwaitPing(t, local, "web-0")
	}
	if found := clienttest.Run(t, local, find)["web-0"].Value; value.Truthy(found) {
		t.Errorf("a job outlived its minion: %v", found)
	}
	if joined := must(fleet.Join(patiently(t), "web", 0)); joined.Key().Public().Equal(member.Key().Public()) {
		t.Error("two members share a key")
	}
	if ping.Target = "web-1"; clienttest.Run(t, local, ping)["web-1"].Value != true {
		t.Error("the member that joined does not answer")
	}
}

func TestAMinionCanMakeRequestsFromTheMomentThatItIsUp(t *testing.T) {
	t.Parallel()
	master, _ := builtInMaster(t, nil)
	simulator := must(minion.NewSimulator(minion.SimulatorConfig{Masters: groupAt("web", 1, master.RetPort).Masters}))
	ctx, stop := context.WithCancel(patiently(t))
	defer stop()
	var simulated *minion.Simulated
	err := errors.New("it never came up")
	simulated = simulator.New("web", WeakKey("web"), nil, func(step minion.Event) {
		if step.Stage == minion.Up {
			_, err = simulated.Line(AnyMaster)
			stop()
		}
	})
	if ended := simulated.Run(ctx); ended != nil || err != nil {
		t.Errorf("asking for its line gave %v, and it ended with %v", err, ended)
	}
}

func TestRandomMasterSpreadsAFailoverFleet(t *testing.T) {
	t.Parallel()
	first, _ := builtInMaster(t, nil)
	second, _ := builtInMaster(t, nil)
	const minions = 20
	group := groupAt("web", minions, first.RetPort)
	group.Masters = append(group.Masters, Master{Host: "127.0.0.1", RetPort: second.RetPort})
	group.Config = patientOptions().Set("master_type", "failover").Set("random_master", true)
	startSwarm(t, Config{Groups: []Group{group}, OwnMaster: true, Seed: 1})
	keys := func(master *salttest.Master) int { return len(must(filepath.Glob(master.PKIDir() + "/minions/web-*"))) }
	if keys(first) == 0 || keys(second) == 0 || keys(first)+keys(second) != minions {
		t.Errorf("the masters met %d and %d of %d minions", keys(first), keys(second), minions)
	}
}

func TestAMasterOfOthersGetsStrongKeysAndNoMineData(t *testing.T) {
	t.Parallel()
	master, local := builtInMaster(t, nil)
	const run = marker.Run("ours")
	config := Config{Groups: []Group{groupAt("guest", 1, master.RetPort)}, Run: run}
	key := startSwarm(t, config).Member("guest-0").Key().Public()
	if key.Equal(crypt.NewWeakKeys().For("guest-0").Public()) || !key.Equal(must((&Swarm{config: Config{OwnMaster: false}}).keyOf("guest-0")).Public()) {
		t.Error("the key should be a strong one, and the same the next time")
	}
	for wanted, job := range map[string]client.Job{
		"did not run test.echo": {Function: "test.echo", Args: []any{"echoed"}},
		"echoed":                {Function: "test.echo", Args: []any{"echoed"}, Metadata: run.Metadata(1, "")},
		"sends no mine data":    {Function: "mine.send", Args: []any{"test.ping"}, Metadata: run.Metadata(2, "")},
	} {
		job.Target = "guest-0"
		if answer := value.Str(clienttest.Run(t, local, job)["guest-0"].Value); !strings.Contains(answer, wanted) {
			t.Errorf("%s answered %q, without %q", job.Function, answer, wanted)
		}
	}
}

func TestAFleetThatIsKeptWaitingSaysWhy(t *testing.T) {
	t.Parallel()
	master, _ := builtInMaster(t, value.NewMap("auto_accept", false))
	fleet := salttest.Start(t, nil, salttest.Brine(t), "swarm", "--master", master.RetAddress(), "--minions", "2", "--starting", "1")
	fleet.Await(t, "the obstacle", func() bool { return strings.Contains(fleet.Log(), "has not accepted") })
	fleet.Await(t, "both keys to be pending", func() bool { return len(must(filepath.Glob(master.PKIDir()+"/minions_pre/sim-*"))) == 2 })
	if strings.Contains(fleet.Log(), "ready") {
		t.Errorf("it claims to be ready:\n%s", fleet.Log())
	}
}

func TestBadFlagsOfBrineSwarmAreNamed(t *testing.T) {
	t.Parallel()
	master := "127.0.0.1:" + strconv.Itoa(salttest.Port(t))
	for wanted, flags := range map[string]string{
		"--minions": "--minions 0", "--ramp": "--ramp fast", "NAME=VALUE": "--grain role", "list of values": "--varied-grain a=b",
		"auth_tmeout": "--option auth_tmeout=1", "not a Salt release": "--release new", "could not name a file": "--id-prefix a/",
		"no quirk": "--quirk odd",
	} {
		result := salttest.Run(t, nil, append([]string{salttest.Brine(t), "swarm", "--master", master}, strings.Fields(flags)...)...)
		if result.Code != 2 || !strings.Contains(result.Stderr, wanted) {
			t.Errorf("%s: %v", flags, result)
		}
	}
}

// Whatever job it is sent, the simulated executor has no means to reach the host.
