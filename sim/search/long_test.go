//go:build long

package search

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
)

const haystack = `duration: 6s
drain: 1m
minions: [{name: web, count: 1000, skip_first_pillar: true}]
workloads:
  - {kind: job, spread: true, rate: 10/s}
  - {kind: file, rate: 10/s}
  - {kind: pillar, rate: 2/s}
  - {kind: events, rate: 10/s}
faults:
  - {kind: latency, request: file, delay: 50ms}
  - {kind: duplicate, request: return, at: 2s, for: 3s}
  - {kind: slow-pillar, delay: 100ms}
  - {kind: slow-worker, count: 1, at: 1s, for: 1s}
checks: [intact, return-once, no-lost-return]
`

func TestShrinkFindsTheOneFaultThatMattersAmongAThousandMinions(t *testing.T) {
	dir := t.TempDir()
	salttest.WriteTree(t, dir, map[string]string{"large.yaml": haystack})
	brine := func(want exit.Code, args ...string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), salttest.Brine(t), args...)
		command.Dir = dir
		said, err := command.CombinedOutput()
		if t.Logf("%s", said); command.ProcessState.ExitCode() != int(want) {
			t.Fatalf("%q: want exit status %d, got %v", args, want, err)
		}
	}
	brine(exit.Fail, "run", "large.yaml", "--quirk", "fire-every-return", "--out", "run")
	brine(exit.Pass, "shrink", "run", "--out", "small.yaml")
	text, _ := os.ReadFile(filepath.Join(dir, "small.yaml"))
	if small := parse(t, text); len(small.Faults) != 1 || small.Faults[0].Kind != "duplicate" || len(small.Workloads) != 1 || small.Minions[0].Count > 10 {
		t.Fatalf("got:\n%s", text)
	}
	brine(exit.Fail, "run", "small.yaml", "--quirk", "fire-every-return", "--out", "with")
	brine(exit.Pass, "run", "small.yaml", "--out", "without")
}
