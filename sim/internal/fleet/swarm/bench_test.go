package swarm

import (
	"strconv"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/client/clienttest"
	"brine/internal/salt/realsalt/salttest"
)

// BenchmarkSaltMasterCPU compares what a job costs a real master when it goes to
// real minions and when it goes to as many simulated ones. Run it with -benchtime 8x.
func BenchmarkSaltMasterCPU(b *testing.B) {
	const minions, day = 4, 86400
	// Housekeeping would be charged to whichever side had its turn.
	quiet := value.NewMap("loop_interval", day, "roots_update_interval", day, "maintenance_interval", day, "fileserver_interval", day)
	master := salttest.StartMaster(b, salttest.Latest, salttest.MasterOptions{Config: quiet, Files: likenessTree(salttest.TempDir(b)), Pillar: likenessPillar()})
	local := clienttest.Of(b, master)
	for i := range minions {
		master.NewMinion(b, salttest.Latest, "real-"+strconv.Itoa(i), patientOptions()).Start(b)
	}
	group := groupAt("sim", minions, master.RetPort)
	group.Config = patientOptions()
	startSwarm(b, Config{Groups: []Group{group}, OwnMaster: true, Release: salttest.Latest})
	for i := range minions {
		clienttest.AwaitPing(b, local, "real-"+strconv.Itoa(i))
	}

	for _, load := range []struct {
		job     client.Job
		perTurn int
	}{{client.Job{Function: "test.ping"}, 6}, {client.Job{Function: "state.apply", Args: []any{"app"}}, 1}} {
		send := func(b *testing.B, target string) {
			load.job.Target = target
			returns := clienttest.Run(b, local, load.job)
			for id, returned := range returns {
				if returned.Retcode != 0 || len(returns) != minions {
					b.Fatalf("%s, one of %d, answered %v", id, len(returns), returned.Value)
				}
			}
		}
		b.Run(load.job.Function, func(b *testing.B) {
			compareSides(b, master, load.perTurn, func(target string) { send(b, target) })
		})
	}
}

// compareSides gives each kind of minion turns of perTurn jobs, in alternating order.
func compareSides(b *testing.B, master *salttest.Master, perTurn int, send func(target string)) {
	sides := [2]*side{{target: "real-*"}, {target: "sim-*"}}
	for _, s := range sides {
		send(s.target) // Fills the caches.
	}
	var idle side
	for b.Loop() {
		for _, s := range sides {
			s.charge(master, func() {
				for range perTurn {
					send(s.target)
				}
			})
		}
		idle.charge(master, func() { time.Sleep(time.Second) })
		sides[0], sides[1] = sides[1], sides[0]
	}
	perJob := map[string]float64{}
	for _, s := range sides {
		// Real minions take longer, and the master is never quite still while it waits for them.
		working := s.cpu.Seconds() - s.wall.Seconds()*idle.cpu.Seconds()/idle.wall.Seconds()
		perJob[s.target] = 1000 * working / float64(b.N*perTurn)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*idle.cpu.Seconds()/idle.wall.Seconds(), "idle-ms/s")
	b.ReportMetric(perJob["real-*"], "real-ms/job")
	b.ReportMetric(perJob["sim-*"], "simulated-ms/job")
	b.ReportMetric(perJob["sim-*"]/perJob["real-*"], "simulated/real")
}

// side adds up the master's CPU over the turns of one kind of minion.
type side struct {
	target    string
	cpu, wall time.Duration
}

func (s *side) charge(master *salttest.Master, turn func()) {
	began, before := time.Now(), must(master.CPU())
	turn()
	// A return is on the bus before it is in the job cache.
	time.Sleep(200 * time.Millisecond)
	s.cpu, s.wall = s.cpu+must(master.CPU())-before, s.wall+time.Since(began)
}
