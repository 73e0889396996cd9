package managed

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"brine/internal/exit"
	"brine/internal/host/proc"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/realsalt"
	"brine/internal/salt/realsalt/salttest"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/proxy"
)

// fullBench has an API, a real minion, every source of files and pillar, and a proxy on every link.
func fullBench(t *testing.T, flags deploy.Flags, masters int, api string) *bench {
	own := t.TempDir()
	salttest.WriteTree(t, own, map[string]string{
		"files/user.txt": "user's", "pillar/top.sls": "base: {'web-*': [user, scenario]}", "pillar/user.sls": "user: 1",
		"overlay": "interface: 0.0.0.0\nworker_threads: 2\n",
	})
	flags.FileRoot, flags.PillarRoot, flags.MasterOverlay = own+"/files", own+"/pillar", own+"/overlay"
	b := newBench(t, flags, &scenarios.Scenario{
		Master:  scenarios.Master{Count: masters, API: api, Config: value.NewMap("worker_threads", 9)},
		Minions: []scenarios.Group{{Name: "web", Count: 1, Kind: "real", Grains: value.NewMap("answer", "yes")}},
		Files:   map[string]string{"dir/scenario.txt": "scenario's"},
		Pillar:  map[string]string{"scenario.sls": "scenario: 2"},
	})
	b.order.Files = map[string]string{"added.txt": "added"}
	b.order.Pillars = []deploy.Pillar{{Glob: "web-*", Text: "added: 3"}, {IDs: []string{"db-0", "web-0"}, Text: "listed: 4"}, {Glob: "db-*", Text: "other: 5"}}
	b.order.Links = []deploy.LinkScope{{Peer: deploy.PeerMinions}, {Peer: deploy.PeerAPI}, {Peer: deploy.PeerCLI}, {Peer: deploy.PeerClient}}
	return b
}

func checkServesEverything(t *testing.T, running *deployment) {
	var relayed sync.Map
	for _, link := range running.Links() {
		link.Apply(proxy.Rule{Decide: func(m *proxy.Message) proxy.Action {
			if relayed.Store(string(link.Peer), true); m.Direction == proxy.Job {
				relayed.Store("publishes", true)
			}
			return proxy.Action{}
		}})
	}
	check(t, running.StartMinions())
	for _, master := range running.masters {
		if got := ask(t, master, "web-0", "grains.get", "answer"); got != "yes" {
			t.Errorf("through master %d the grain is %v", master.Index, got)
		}
	}
	master := running.masters[0]
	if got, _ := ask(t, master, "web-0", "pillar.raw").(*value.Map); !value.Equal(got, value.NewMap("user", 1, "scenario", 2, "added", 3, "listed", 4)) {
		t.Errorf("the pillar is %v", got)
	}
	if got := ask(t, master, "web-0", "cp.list_master"); !value.Equal(got, []string{"added.txt", "dir/scenario.txt", "user.txt"}) {
		t.Errorf("the files are %v", got)
	}
	if answers, _, err := master.API.Local(t.Context(), client.Job{Target: "web-0", Function: "test.echo", Args: []any{"hi"}}); answers.Text("web-0") != "hi" {
		t.Errorf("the API gave %v, %v", answers, err)
	}
	var printed bytes.Buffer
	spec := must(master.Command("salt", "--timeout=60", "web-0", "test.echo", "from-cli"))
	spec.Stdout, spec.Stderr = &printed, &printed
	if err := proc.Run(t.Context(), spec); err != nil || !strings.Contains(printed.String(), "from-cli") {
		t.Errorf("the command gave %v: %s", err, &printed)
	}
	for _, link := range []string{"minions", "api", "cli", "client", "publishes"} {
		if _, seen := relayed.Load(link); !seen {
			t.Errorf("nothing passed the proxy for %s", link)
		}
	}
}

func TestBuiltinTarget(t *testing.T) {
	t.Parallel()
	b := fullBench(t, deploy.Flags{Executable: salttest.Brine(t)}, 2, "cherrypy")
	running := b.start(t)
	checkServesEverything(t, running)

	if logged := append(b.recorded(history.Logged, "master-0"), b.recorded(history.Logged, "minion-web-0")...); len(logged) > 0 {
		t.Errorf("the generated options draw warnings: %v", logged)
	}

	daemon := running.masters[1].daemon
	daemon.Stop()
	check(t, daemon.Restart(t.Context()))
	check(t, running.masters[1].Serves(t.Context()))
	if died := b.recorded(history.Died, "master-1"); len(died) > 0 {
		t.Errorf("a stop on purpose was recorded as %v", died)
	}
	check(t, daemon.Signal(must(daemon.Processes())[0].PID, syscall.SIGKILL))
	salttest.Eventually(t, "the death to be recorded", func() bool { return len(b.recorded(history.Died, "master-1")) == 1 })
}

func TestSaltMasterThatCannotStart(t *testing.T) {
	t.Parallel()
	b := newBench(t, deploy.Flags{Salt: salttest.Python2}, simulated(nil))
	d := &deployment{target: b.target.(*target), order: b.order, password: "secret"}
	defer func() { check(t, d.Stop()) }()
	check(t, errors.Join(d.makeFolders(), d.prepareMasters()))
	check(t, os.Mkdir(filepath.Join(d.masters[0].daemon.Root.Dir, "log"), 0o700))
	err := d.startMaster(t.Context(), d.masters[0])
	if err == nil || !strings.Contains(err.Error(), "master-0 ended as it started") || !strings.Contains(err.Error(), "log") {
		t.Fatalf("err = %v", err)
	}
	t.Log(err)
}

func TestMasterThatHangsGivesTheEndOfItsLog(t *testing.T) {
	program := filepath.Join(t.TempDir(), "hang")
	check(t, os.WriteFile(program, []byte("#!/bin/sh\nexec sleep 600"), 0o755))
	b := newBench(t, deploy.Flags{Executable: program}, simulated(nil))
	b.order.Patience = 200 * time.Millisecond
	_, err := b.target.Start(t.Context(), b.order)
	if exit.CodeOf(err) != exit.CouldNotRun || !strings.Contains(err.Error(), "master-0 did not come up within 200ms") || !strings.Contains(err.Error(), "the log is empty") {
		t.Errorf("err = %v", err)
	}
}

func TestJobsThatCannotBeCaughtAreRefused(t *testing.T) {
	scenario := &scenarios.Scenario{Minions: []scenarios.Group{{Name: "web"}, {Name: "threaded", Config: value.NewMap("multiprocessing", false)}}}
	for _, c := range []struct {
		release      int
		group, wants string
	}{{2018, "web", "detach themselves"}, {3006, "threaded", "threaded turns multiprocessing off"}, {3006, "web", ""}} {
		salt := &target{minionSalt: &realsalt.Install{Release: realsalt.Release{Major: c.release}}}
		if got := salt.abilities(scenario)[deploy.CatchJobs(c.group)]; !strings.Contains(got, c.wants) || (got == "") != (c.wants == "") {
			t.Errorf("on %d the obstacle for %s is %q", c.release, c.group, got)
		}
	}
}
