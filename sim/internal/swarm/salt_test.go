package swarm

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"brine/internal/crypt"
	"brine/internal/realsalt/salttest"
	"brine/internal/value"
)

// TestSaltHearsEveryMinionOfBrineSwarm tries one release of each dialect.
func TestSaltHearsEveryMinionOfBrineSwarm(t *testing.T) {
	for release, transport := range map[string]string{salttest.Latest: "zeromq", salttest.LTS: "tcp", salttest.Python2: "zeromq"} {
		t.Run(release+"/"+transport, func(t *testing.T) {
			t.Parallel()
			const minions = 10
			master := checkSaltHears(t, release, transport, minions)
			answers := master.Salt(t, "-G", "side:left", "cmd.run", "true")
			if answers.Len() != minions/2 || !strings.Contains(answers.Text("sim-0"), "simulated minion") {
				t.Errorf("half of the minions should say that they are simulated: %.500s", answers)
			}
			accepted := must(crypt.ParsePublicKey(string(must(os.ReadFile(filepath.Join(master.PKIDir(), "minions", "sim-0"))))))
			if accepted.Equal(crypt.NewWeakKeys().For("sim-0").Public()) {
				t.Error("a master that was already running got a weak key")
			}
		})
	}
}

// checkSaltHears leaves the master and the fleet running.
func checkSaltHears(t *testing.T, release, transport string, minions int) *salttest.Master {
	master := salttest.StartMaster(t, release, salttest.MasterOptions{Config: value.NewMap("transport", transport)})
	fleet := salttest.Start(t, nil, salttest.Brine(t), "swarm", "--master", "127.0.0.1", "--ret-port", strconv.Itoa(master.RetPort),
		"--minions", strconv.Itoa(minions), "--transport", transport, "--varied-grain", "side=[left,right]", "-l", "warning")
	// A step at a time, as a busy master can take longer over the whole fleet than one wait allows.
	for up := 0; up <= minions; up += 20 {
		fleet.Await(t, "more minions to come up", func() bool {
			keys, _ := os.ReadDir(filepath.Join(master.PKIDir(), "minions"))
			return len(keys) >= up
		})
	}
	fleet.Await(t, "the ready line", func() bool { return strings.Contains("\n"+fleet.Log(), "\nready") })

	answers := master.Salt(t, "*", "test.ping")
	for i := range minions {
		if id := "sim-" + strconv.Itoa(i); answers.Get(id) != true {
			t.Errorf("%s answered %v", id, answers.Get(id))
		}
	}
	return master
}
