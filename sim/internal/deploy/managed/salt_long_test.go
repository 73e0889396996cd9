//go:build long

package managed

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"brine/internal/salt/realsalt/salttest"
	"brine/sim/history"
	"brine/sim/internal/deploy"
)

func TestSaltTwoMasters(t *testing.T) {
	t.Parallel()
	b := fullBench(t, deploy.Flags{Salt: salttest.Python2}, 2, "tornado")
	running := b.start(t)
	checkServesEverything(t, running)
}

func TestSaltMixedVersions(t *testing.T) {
	t.Parallel()
	b := fullBench(t, deploy.Flags{SaltMaster: salttest.Latest, SaltMinion: salttest.Python2}, 1, "cherrypy")
	running := b.start(t)
	daemon := running.masters[0].daemon
	if info := b.target.Info(); info.Kind != kindSalt || info.Version != salttest.Latest || info.MinionVersion != salttest.Python2 || info.PyZMQ == "" {
		t.Errorf("Info = %+v", info)
	}
	if workers, err := workersOf(daemon); len(workers) != 2 || must(b.target.Offer(b.order.Scenario)).Workers != 2 {
		t.Errorf("with the overlay's two workers there are %v, %v", workers, err)
	}
	if told := b.told(); !strings.Contains(told, "overlay: interface") || !strings.Contains(told, "the scenario's 9") {
		t.Errorf("the notes on the overlay are %q", told)
	}
	checkServesEverything(t, running)

	running.Sample()
	pids := must(daemon.Processes())
	check(t, daemon.Freeze())
	check(t, running.Stop())
	for _, process := range pids {
		if syscall.Kill(process.PID, 0) == nil {
			t.Errorf("%q outlived Stop", process.Title)
		}
	}
	if left := must(os.ReadDir(b.order.Dir)); len(left) != 1 || left[0].Name() != "logs" {
		t.Errorf("the run's folder still has %v", left)
	}
	for name, role := range map[string]history.Role{"master-0": history.RoleMaster, "api-0": history.RoleAPI, "minion-web-0": history.RoleMinion} {
		samples := b.recorded(history.Sampled, name)
		if len(samples) < 2 || samples[0].Usage.Role != role || samples[0].Usage.Memory == 0 || samples[0].Usage.Descriptors == 0 {
			t.Errorf("%s has %d samples, or a wrong first one", name, len(samples))
		}
		if died := b.recorded(history.Died, name); len(died) > 0 {
			t.Errorf("%s is said to have died: %v", name, died)
		}
	}
}
