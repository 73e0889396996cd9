package wiring_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/salt/realsalt/salttest"
	"brine/sim/result"
)

// runShortOfFiles runs 40 minions where 300 open files leave room for 22.
func runShortOfFiles(t *testing.T, notice string, flags ...string) {
	t.Helper()
	argv := []string{
		"sh", "-c", `ulimit -n 300 && exec "$@"`, "sh",
		salttest.Brine(t), "run", "testdata/small.yaml", "--json", "--out", filepath.Join(salttest.TempDir(t), "run"),
	}
	printed := salttest.Run(t, nil, append(argv, flags...)...)
	var judged result.Result
	if err := json.Unmarshal([]byte(printed.Stdout), &judged); err != nil || judged.Verdict != result.Pass || !strings.Contains(printed.Stderr, notice) {
		t.Errorf("want a pass and %q, got %s", notice, printed)
	}
}

func TestAFleetInMemoryOutlivesItsMaster(t *testing.T) {
	runShortOfFiles(t, "so they connect in memory", "--set", "faults=[{kind: master-down, at: 500ms, for: 200ms}]", "--set", "checks=[no-stuck-minion, intact]")
}

func TestSaltIsReachedThroughChildProcesses(t *testing.T) {
	runShortOfFiles(t, "so 3 child processes hold their sockets", "--salt", salttest.Install(t, salttest.Latest).Dir)
}

func TestLinkFaultsReachAFleetWhoseConnectionsHaveMoved(t *testing.T) {
	faults := []string{"--set", "faults=[{kind: latency, request: return, delay: 50ms}, {kind: reset, at: 500ms, for: 200ms}]", "--set", "checks=[no-stuck-minion, no-lost-return, intact]"}
	runShortOfFiles(t, "so they connect in memory", faults...)
	runShortOfFiles(t, "child processes hold their sockets", append(faults, "--salt", salttest.Install(t, salttest.LTS).Dir)...)
}
