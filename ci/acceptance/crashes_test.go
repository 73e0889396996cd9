package acceptance

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"brine/internal/exit"
	"brine/internal/host/proc"
	"brine/internal/salt/realsalt/salttest"
	"brine/sim/history"
	"brine/sim/result"
)

func historyHas(dir, text string) func() bool {
	return func() bool {
		written, _ := os.ReadFile(filepath.Join(dir, history.FileName))
		return strings.Contains(string(written), text)
	}
}

// The test's own watchdog adopts what brine orphans, and sweeps only when the test ends.
func TestKillingBrineLeavesNoProcess(t *testing.T) {
	if !proc.Observable {
		t.Skip("listing a tree's processes needs Linux")
	}
	const withDaemons = `duration: 1h
minions: [{name: web, count: 3}, {name: host, kind: real}]
workloads: [{name: sleeps, kind: job, minions: web, burst: 1, timeout: 1h, function: test.sleep, args: [3000]}]
checks: [no-lost-return]
`
	for moment, c := range map[string]struct {
		record string
		sets   []string
	}{
		"as the fleet starts":  {`"kind":"minion-up"`, []string{"--set", "minions.web.ramp=1/m"}},
		"with a frozen master": {`"kind":"fault-hit"`, []string{"--set", "faults=[{kind: master-down, how: freeze}]"}},
		"in the drain":         {`"name":"drain"`, []string{"--set", "duration=100ms", "--set", "drain=1h"}},
	} {
		t.Run(moment, func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join(t.TempDir(), "run")
			running := salttest.Start(t, nil, append([]string{salttest.Brine(t), "run", scenarioFile(t, withDaemons), "--out", dir}, c.sets...)...)
			running.Await(t, c.record, historyHas(dir, c.record))
			if before, err := running.Processes(); len(before) < 3 {
				t.Fatalf("want brine and its daemons, got %+v, %v", before, err)
			}
			if err := running.Signal(syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
			salttest.Eventually(t, "every daemon to end", func() bool {
				left, _ := running.Processes()
				return len(left) == 0
			})
			if judged := brine(t, "report", dir, "--format", "json"); !strings.Contains(judged.Stdout, `"complete": false`) || judged.Code == 0 {
				t.Errorf("got %s", judged)
			}
		})
	}
}

// A limit on the size of files fails a write as a full disk does, and needs no root.
func TestAHistoryThatCannotGrowExitsWith4(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run")
	printed := salttest.Run(t, nil, "sh", "-c", `ulimit -f 200 && exec "$@"`, "sh", salttest.Brine(t), "run", scenarioFile(t, small),
		"--set", "duration=1h", "--set", "workloads.pings.rate=50/s", "--out", dir)
	if printed.Code != int(exit.CouldNotRun) || !strings.Contains(printed.Stderr, "writing the history") {
		t.Fatalf("got %s", printed)
	}
	judged := brine(t, "report", dir, "--format", "json")
	if saved := judged.JSON(t); saved.Text("verdict") != string(result.Inconclusive) || !strings.Contains(judged.Stdout, `"ready": 3`) {
		t.Errorf("got %s", judged)
	}
}

func TestARunThatCannotFitIsRefusedWithWhatItNeeds(t *testing.T) {
	printed := brine(t, "run", scenarioFile(t, small), "--minions", "100000", "--set", "duration=700h", "--out", filepath.Join(t.TempDir(), "run"))
	if printed.Code != int(exit.CouldNotRun) || !strings.Contains(printed.Stderr, "needs at least") {
		t.Errorf("got %s", printed)
	}
}

func TestTwoRunsAtOnceDoNotCollide(t *testing.T) {
	scenario, folder := scenarioFile(t, small), t.TempDir()
	var runs []*salttest.Daemon
	for range 2 {
		runs = append(runs, salttest.Start(t, nil, "sh", "-c", `cd "$0" && exec "$@"`, folder, salttest.Brine(t), "run", scenario))
	}
	for _, running := range runs {
		if status := running.AwaitExit(t); status.Code != int(exit.Pass) {
			t.Errorf("got %v:\n%s", status, running.Log())
		}
	}
	if saved, _ := filepath.Glob(filepath.Join(folder, "brine-runs", "*", result.FileName)); len(saved) != 2 {
		t.Errorf("got the results %q", saved)
	}
}
