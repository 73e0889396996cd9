package swarm

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/client/clienttest"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/crypt"
)

// TestSaltMasterWithSimulatedMinions tries one release of each dialect.
func TestSaltMasterWithSimulatedMinions(t *testing.T) {
	t.Parallel()
	for _, release := range []string{salttest.Latest, salttest.LTS, salttest.Python2} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			p := startPair(t, release)
			t.Run("a simulated minion makes the requests of a real one", p.checkLikeness)
			t.Run("it runs nothing and writes nothing", p.checkOnlyTheRealOneWrote)
			if release == salttest.LTS {
				t.Run("it gives the same answers", p.checkAnswers)
			}
			t.Run("salt hears all of brine swarm, which is careful with a master of others", func(t *testing.T) {
				const minions = 10
				checkSaltHears(t, p.master, minions)
				answers := clienttest.Run(t, p.local, client.Job{Target: "side:left", TargetType: "grain", Function: "cmd.run", Args: []any{"true"}})
				if len(answers) != minions/2 || !strings.Contains(value.Str(answers["fleet-0"].Value), "simulated minion") {
					t.Errorf("half of the minions should say that they are simulated: %v", answers)
				}
				accepted := must(crypt.ParsePublicKey(string(must(os.ReadFile(filepath.Join(p.master.PKIDir(), "minions", "fleet-0"))))))
				if accepted.Equal(crypt.NewWeakKeys().For("fleet-0").Public()) {
					t.Error("a master that was already running got a weak key")
				}
			})
		})
	}
}

// checkSaltHears leaves the fleet running.
func checkSaltHears(t *testing.T, master *salttest.Master, minions int, flags ...string) {
	command := []string{salttest.Brine(t), "swarm", "--master", "127.0.0.1", "--ret-port", strconv.Itoa(master.RetPort),
		"--minions", strconv.Itoa(minions), "--id-prefix", "fleet-", "--varied-grain", "side=[left,right]", "-l", "warning"}
	fleet := salttest.Start(t, nil, append(command, flags...)...)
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
		if id := "fleet-" + strconv.Itoa(i); answers.Get(id) != true {
			t.Errorf("%s answered %v", id, answers.Get(id))
		}
	}
}
