package swarm

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"brine/internal/realsalt/salttest"
	"brine/internal/value"
)

// TestSaltHearsEveryMinionOfBrineSwarm tries one release of each dialect. With
// BRINE_TEST_RELEASES=all it tries every release that has a recipe, with 200 minions.
func TestSaltHearsEveryMinionOfBrineSwarm(t *testing.T) {
	type master struct{ release, transport string }
	masters := []master{{salttest.Latest, "zeromq"}, {salttest.LTS, "tcp"}, {salttest.Python2, "zeromq"}}
	minions := 10
	if releases := chosenReleases(); releases != nil {
		masters, minions = []master{{"2017.7.2", "tcp"}, {salttest.LTS, "tcp"}, {salttest.Latest, "tcp"}}, 200
		for _, release := range releases {
			masters = append(masters, master{release, "zeromq"})
		}
	}
	for _, m := range masters {
		t.Run(m.release+"/"+m.transport, func(t *testing.T) {
			master := salttest.StartMaster(t, m.release, salttest.MasterOptions{Config: value.NewMap("transport", m.transport)})
			fleet := salttest.Start(t, nil, salttest.Brine(t), "swarm", "--master", "127.0.0.1", "--ret-port", strconv.Itoa(master.RetPort),
				"--minions", strconv.Itoa(minions), "--transport", m.transport, "--varied-grain", "side=[left,right]", "-l", "warning")
			// A step at a time, as a busy master can take longer over the whole fleet than one wait allows.
			for up := 0; up <= minions; up += 20 {
				fleet.Await(t, "more minions to come up", func() bool {
					keys, _ := os.ReadDir(master.PKIDir() + "/minions")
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
			answers = master.Salt(t, "-G", "side:left", "cmd.run", "true")
			if answers.Len() != minions/2 || !strings.Contains(answers.Text("sim-0"), "simulated minion") {
				t.Errorf("half of the minions should say that they are simulated: %.500s", answers)
			}
		})
	}
}
