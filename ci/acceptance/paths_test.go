package acceptance

import (
	"path/filepath"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
)

// Each file is in another root. The pillar has errors unless --pillar-root is served.
const usingEveryRoot = `duration: 1s
drain: 60s
master: {config: {worker_threads: 3}}
minions: [{name: web}]
files: {own.txt: text}
pillar: {top.sls: "base: {'*': [given]}"}
workloads:
  - {kind: file, name: added, burst: 1}
  - {kind: file, name: own, path: own.txt, burst: 1}
  - {kind: file, name: given, path: given.txt, burst: 1}
  - {kind: pillar, size: 100B, burst: 1}
checks: [intact, error-rate]
`

func TestARunsPathsAreNoGlobs(t *testing.T) { runAmongGlobCharacters(t) }

func TestSaltTakesARunsPathsForNoGlobs(t *testing.T) {
	runAmongGlobCharacters(t, "--salt", salttest.LTS)
}

func runAmongGlobCharacters(t *testing.T, flags ...string) {
	// A short path, since a long one gets a link anyway.
	dir := filepath.Join(salttest.TempDir(t), "a[1]*?")
	salttest.WriteTree(t, dir, map[string]string{
		"files/given.txt":  "text",
		"pillar/given.sls": "given: 1",
	})
	out := filepath.Join(dir, "r")
	printed := brine(t, append([]string{"run", scenarioFile(t, usingEveryRoot), "--out", out,
		"--file-root", filepath.Join(dir, "files"), "--pillar-root", filepath.Join(dir, "pillar")}, flags...)...)
	if printed.Code != int(exit.Pass) {
		t.Errorf("want a pass, got %s", printed)
	}
}
