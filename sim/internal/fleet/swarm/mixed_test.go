package swarm

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
)

func TestRealAndSimulatedMinionsShareARun(t *testing.T) {
	t.Parallel()
	checkMixedRun(t, "builtin", "Starting a job")
}

// checkMixedRun knows the make of the real minion by a text in its log.
func checkMixedRun(t *testing.T, master, logged string, flags ...string) {
	out := filepath.Join(salttest.TempDir(t), "run")
	run := salttest.Run(t, nil, append([]string{salttest.Brine(t), "run", "testdata/mixed.yaml", "--json", "--out", out}, flags...)...)
	result := run.JSON(t)
	if ready, _ := result.Map("minions").Int("ready"); run.Code != 0 || ready != 5 || result.Map("target").Text("kind") != master {
		t.Fatalf("%v", run)
	}
	for _, item := range result.List("workloads") {
		if workload := item.(*value.Map); !value.Truthy(workload.Get("ok")) || workload.Get("ok") != workload.Get("planned") {
			t.Errorf("workload %v", workload)
		}
	}
	if log := string(must(os.ReadFile(filepath.Join(out, "logs", "minion-db-0.log")))); !strings.Contains(log, logged) {
		t.Errorf("the real minion's log lacks %q:\n%s", logged, log)
	}
}
