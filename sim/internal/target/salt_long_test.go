//go:build long

package target

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/crypt"
	"brine/sim/history"
)

func TestSaltTwoMasters(t *testing.T) {
	t.Parallel()
	b, relayed := fullBench(t, Flags{Salt: salttest.Python2}, 2, "tornado")
	running := b.start(t)
	checkServesEverything(t, running, relayed)
}

func TestSaltKeysGoThroughTheAPIWhereThatRotatesNothing(t *testing.T) {
	t.Parallel()
	s := site{Master: salttest.StartMaster(t, salttest.LTS, salttest.MasterOptions{API: "cherrypy", Config: value.NewMap("sharedsecret", testPassword, "rotate_aes_key", false)})}
	b := newBench(t, Flags{Master: "127.0.0.1", RetPort: s.RetPort, API: s.API.URL}, simulated(nil))
	running := b.start(t)
	keys := map[string]string{}
	for i := range 3 {
		keys["web-"+strconv.Itoa(i)] = must(crypt.GenerateKey()).Public().PEM()
	}
	check(t, running.Admit(t.Context(), keys))
	salttest.WriteTree(t, s.PKIDir(), map[string]string{"minions/web-0": keys["web-0"], "minions_pre/web-1": keys["web-1"], "minions/web-2": keys["web-0"]})
	check(t, running.Stop())
	if left, _ := filepath.Glob(s.keyPath("minions*", "*")); len(left) != 1 || !s.has("minions", "web-2") || b.told() != "" {
		t.Errorf("only the stranger's web-2 should be left, not %v; notes: %s", left, b.told())
	}
}

func TestSaltMixedVersions(t *testing.T) {
	t.Parallel()
	b, relayed := fullBench(t, Flags{SaltMaster: salttest.Latest, SaltMinion: salttest.Python2}, 1, "cherrypy")
	running := b.start(t)
	daemon := running.Masters[0].Daemon
	if info := b.target.Info; info.Kind != KindSalt || info.Version != salttest.Latest || info.MinionVersion != salttest.Python2 || info.PyZMQ == "" {
		t.Errorf("Info = %+v", info)
	}
	if workers, err := daemon.Workers(); len(workers) != 2 || b.target.Workers(b.setup.Scenario) != 2 {
		t.Errorf("with the overlay's two workers there are %v, %v", workers, err)
	}
	if told := b.told(); !strings.Contains(told, "overlay: interface") || !strings.Contains(told, "the scenario's 9") {
		t.Errorf("the notes on the overlay are %q", told)
	}
	checkServesEverything(t, running, relayed)

	pids := must(daemon.Processes())
	check(t, daemon.Freeze())
	check(t, running.Stop())
	for _, process := range pids {
		if syscall.Kill(process.PID, 0) == nil {
			t.Errorf("%q outlived Stop", process.Title)
		}
	}
	if left := must(os.ReadDir(b.setup.Dir)); len(left) != 1 || left[0].Name() != "logs" {
		t.Errorf("the run's folder still has %v", left)
	}
	for name, role := range map[string]history.Role{"master-0": history.RoleMaster, "api-0": history.RoleAPI, "minion-web-0": history.RoleMinion, "brine": history.RoleGenerator} {
		samples := b.recorded(history.Sampled, name)
		if len(samples) < 2 || samples[0].Usage.Role != role || samples[0].Usage.Memory == 0 || samples[0].Usage.Descriptors == 0 {
			t.Errorf("%s has %d samples, or a wrong first one", name, len(samples))
		}
		if died := b.recorded(history.Died, name); len(died) > 0 {
			t.Errorf("%s is said to have died: %v", name, died)
		}
	}
}
