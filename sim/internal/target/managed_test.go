package target

import (
	"bytes"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"brine/internal/host/proc"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/realsalt/salttest"
	"brine/scenarios"
	"brine/sim/history"
)

// relay forwards a port and counts its connections.
func relay(t *testing.T, front, back string, count *atomic.Int64) error {
	listener, err := net.Listen("tcp", front)
	if err != nil {
		return err
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			count.Add(1)
			go func() {
				defer near.Close()
				if far, err := net.Dial("tcp", back); err == nil {
					go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
					_, _ = io.Copy(near, far)
				}
			}()
		}
	}()
	return nil
}

// fullBench has an API, a real minion, every source of files and pillar, and a relay on every link.
func fullBench(t *testing.T, flags Flags, masters int, api string) (*bench, map[string]*atomic.Int64) {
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
	b.setup.Files["added.txt"] = "added"
	b.setup.Pillars = []Pillar{{Glob: "web-*", Text: "added: 3"}, {IDs: []string{"db-0", "web-0"}, Text: "listed: 4"}, {Glob: "db-*", Text: "other: 5"}}
	relayed := map[string]*atomic.Int64{"minions": {}, "api": {}, "cli": {}, "client": {}, "publishes": {}}
	b.setup.Route = func(link Link) (bool, error) {
		if link.Peer == PeerMinions {
			check(t, relay(t, link.Front.Publish(), link.Back.Publish(), relayed["publishes"]))
		}
		return true, relay(t, link.Front.Ret(), link.Back.Ret(), relayed[string(link.Peer)])
	}
	return b, relayed
}

func checkServesEverything(t *testing.T, running *Running, relayed map[string]*atomic.Int64) {
	check(t, running.StartMinions())
	for _, master := range running.Masters {
		if got := ask(t, master, "web-0", "grains.get", "answer"); got != "yes" {
			t.Errorf("through master %d the grain is %v", master.Index, got)
		}
	}
	master := running.Masters[0]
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
	for link, count := range relayed {
		if count.Load() == 0 {
			t.Errorf("nothing passed the proxy for %s", link)
		}
	}
}

func TestBuiltinTarget(t *testing.T) {
	t.Parallel()
	b, relayed := fullBench(t, Flags{Executable: salttest.Brine(t)}, 2, "cherrypy")
	running := b.start(t)
	checkServesEverything(t, running, relayed)

	if logged := append(b.recorded(history.Logged, "master-0"), b.recorded(history.Logged, "minion-web-0")...); len(logged) > 0 {
		t.Errorf("the generated options draw warnings: %v", logged)
	}

	daemon := running.Masters[1].Daemon
	daemon.Stop()
	check(t, daemon.Restart(t.Context()))
	check(t, running.Masters[1].serves(t.Context()))
	if died := b.recorded(history.Died, "master-1"); len(died) > 0 {
		t.Errorf("a stop on purpose was recorded as %v", died)
	}
	check(t, daemon.Signal(must(daemon.Processes())[0].PID, syscall.SIGKILL))
	salttest.Eventually(t, "the death to be recorded", func() bool { return len(b.recorded(history.Died, "master-1")) == 1 })
}

func TestSaltMasterThatCannotStart(t *testing.T) {
	t.Parallel()
	b := newBench(t, Flags{Salt: salttest.Python2}, simulated(nil))
	b.setup.Prepare = append(b.setup.Prepare, func(d *Daemon) {
		check(t, os.Mkdir(filepath.Join(d.Root.Dir, "log"), 0o700))
	})
	_, err := b.target.Start(t.Context(), b.setup)
	if err == nil || !strings.Contains(err.Error(), "master-0 ended as it started") || !strings.Contains(err.Error(), "log") {
		t.Fatalf("err = %v", err)
	}
	t.Log(err)
}
