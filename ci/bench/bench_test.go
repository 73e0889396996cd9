package bench

import (
	"math"
	"os/exec"
	"strconv"
	"syscall"
	"testing"

	"brine/internal/salt/realsalt/salttest"
	"brine/sim/history"
	"brine/sim/result"
)

// BenchmarkMaster sets the built-in master's CPU per request beside Salt's, as `brine capacity` measures it.
func BenchmarkMaster(b *testing.B) {
	costs := func(flags ...string) []result.RequestCost {
		var found result.Capacity
		brine(b, &found, append([]string{"capacity", "steady-pings", "--max", "1", "--set", "duration=1s"}, flags...)...)
		return found.Answers[0].Costs
	}
	for b.Loop() {
		own, salt := costs(), costs("--salt", release)
		for i, cost := range own {
			if problem := cost.Problem + salt[i].Problem; problem != "" {
				b.Fatalf("%s: %s", cost.Kind, problem)
			}
			b.Logf("%-8s built-in %7.3f ms, Salt %7.2f ms", cost.Kind, cost.CPUMS, salt[i].CPUMS)
			b.ReportMetric(salt[i].CPUMS/cost.CPUMS, "x-cheaper/"+cost.Kind)
		}
	}
}

// BenchmarkGenerator sets simulated minions beside real ones, each against a real master that pings without a pause.
func BenchmarkGenerator(b *testing.B) {
	const realMinions = 2
	minions := sized(1000)
	for b.Loop() {
		simulated := measure(b, "testdata/saturate.yaml", minions, "--salt", release)
		daemons := measure(b, "testdata/saturate.yaml", realMinions, "--salt", release, "--set", "minions.web.kind=real")
		own, salt, master := simulated.by[history.RoleGenerator], daemons.by[history.RoleMinion], simulated.by[history.RoleMaster]
		report := func(what, unit string, own, salt float64) {
			b.Logf("%-7s simulated %8.3f %s, real %9.1f %[3]s", what, own, unit, salt)
			b.ReportMetric(salt/own, "x-cheaper/"+what)
		}
		report("memory", "KiB", float64(own.peakMemory>>10)/float64(minions), float64(salt.peakMemory>>10)/realMinions)
		report("start", "ms", each(own.starting, minions), each(salt.starting, realMinions))
		report("return", "ms", each(own.loaded, simulated.returns), each(salt.loaded, daemons.returns))
		b.ReportMetric(100*float64(own.loaded)/float64(master.loaded), "%-of-master")
	}
}

// BenchmarkGrowth runs the scenario fleet at two sizes over TCP, and compares their costs per minion.
func BenchmarkGrowth(b *testing.B) {
	for b.Loop() {
		small, large := fleet(b, sized(900)), fleet(b, sized(9000))
		for name, cost := range small {
			b.ReportMetric(100*(large[name]/cost-1), "%-growth/"+name)
		}
	}
}

// BenchmarkInMemory runs the scenario fleet with more minions than one process has descriptors for.
func BenchmarkInMemory(b *testing.B) {
	for b.Loop() {
		for name, cost := range fleet(b, sized(50_000), "--in-memory") {
			b.ReportMetric(cost, name)
		}
	}
}

// BenchmarkLinkFaults breaks every connection of a fleet that is too large for a proxy with sockets on both sides.
func BenchmarkLinkFaults(b *testing.B) {
	for b.Loop() {
		m := measure(b, "testdata/links.yaml", sized(9000))
		b.Logf("up in %.1f s; %+v; %+v", m.Minions.ReadySeconds, m.Faults, m.Checks)
		b.ReportMetric(float64(m.by[history.RoleGenerator].peakMemory>>10)/float64(sized(9000)), "generator-KiB")
	}
}

// BenchmarkJudging compares the peak memory of `brine report` on a history with that on one ten times as long.
func BenchmarkJudging(b *testing.B) {
	peak := func(duration string) float64 {
		var judged result.Result
		dir := brine(b, &judged, "run", "fleet", "--minions", strconv.Itoa(sized(500)), "--set", "master.config.job_cache=false",
			"--set", "workloads.pings.rate=2/s", "--set", "duration="+duration)
		report := exec.CommandContext(b.Context(), salttest.Brine(b), "report", dir)
		if printed, err := report.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, printed)
		}
		used, _ := report.ProcessState.SysUsage().(*syscall.Rusage)
		b.Logf("%s: %d KiB", duration, used.Maxrss)
		return float64(used.Maxrss)
	}
	for b.Loop() {
		b.ReportMetric(peak("300s")/peak("30s"), "x-memory")
	}
}

// fleet returns the costs per minion of a run with that many in all.
func fleet(b *testing.B, minions int, flags ...string) map[string]float64 {
	b.Helper()
	second := sized(100)
	m := measure(b, "fleet", minions-second, append(flags, "--set", "minions.db.count="+strconv.Itoa(second))...)
	costs := map[string]float64{}
	for _, role := range []history.Role{history.RoleGenerator, history.RoleMaster} {
		s := m.by[role]
		costs[string(role)+"-ms"], costs[string(role)+"-KiB"] = math.Round(100*each(s.starting+s.loaded, minions))/100, float64(s.peakMemory>>10/int64(minions))
	}
	b.Logf("%d minions, up in %.1f s, slowest ping %.0f ms; each: %v", minions, m.Minions.ReadySeconds, m.Workloads[0].Latency.Max, costs)
	return costs
}
