package acceptance

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
	"brine/sim/result"
)

func benched(t *testing.T, want exit.Code, args ...string) (found result.Bench, printed salttest.Result) {
	t.Helper()
	printed = brine(t, append([]string{"bench", "--json", "--out", filepath.Join(t.TempDir(), "out")}, args...)...)
	if err := json.Unmarshal([]byte(printed.Stdout), &found); err != nil || printed.Code != int(want) {
		t.Fatalf("want exit status %d and an answer (%v), got %s", want, err, printed)
	}
	return found, printed
}

const wasteInEvents = `
def _waste():
    total = 0
    for i in range(300000):
        total += i

def _wasteful(sound):
    return lambda self, load: _waste() or sound(self, load)

AESFuncs._minion_event = _wasteful(AESFuncs._minion_event)
`

func TestSaltThatWastesCPUIsFlaggedAndItsFunctionNamed(t *testing.T) {
	t.Parallel()
	wasteful := salttest.Patched(t, salttest.LTS, map[string]string{"salt/master.py": wasteInEvents})
	file := scenarioFile(t, `{duration: 1s, master: {config: {worker_threads: 1}}, minions: [{name: web, skip_first_pillar: true}],
workloads: [{kind: events, concurrency: 1}], checks: all}`)
	found, printed := benched(t, exit.Fail, file, "--base", salttest.LTS, "--head", wasteful, "--only", "master CPU", "--profile", "--budget", "10m")
	if len(found.Profiles) != 1 || found.Figures[0].Finding != result.Regression || found.Sittings < 2 || !strings.Contains(printed.Stderr, "had to compile") {
		t.Fatalf("got %s", printed)
	}
	if grew := found.Profiles[0].Grew; !slices.ContainsFunc(grew[:min(len(grew), 3)], func(g result.Growth) bool { return strings.HasPrefix(g.Function, "_waste ") }) {
		t.Errorf("got %s", printed)
	}
}

func TestAHeadThatFailsIsNoCheaperOne(t *testing.T) {
	t.Parallel()
	file := scenarioFile(t, `{duration: 1s, minions: [{name: web}], workloads: [{kind: file, path: a.txt, rate: 5/s}], checks: all}`)
	const with = "files={a.txt: text}"
	if found, printed := benched(t, exit.Fail, file, "--base", "builtin", "--head", "builtin", "--base-set", with); !strings.Contains(found.Problems[0], "failed on the head") {
		t.Errorf("got %s", printed)
	}
	benched(t, exit.Inconclusive, file, "--base", "builtin", "--head", "builtin")
}

func TestWhatBenchCannotCompareIsRefused(t *testing.T) {
	t.Parallel()
	for says, args := range map[string][]string{
		"cannot inject its faults":     {"slow-pillar"},
		"same minions and workloads":   {"--head-set", "minions.web.count=3"},
		"must be above zero":           {"--tolerance", "0"},
		"both sides must be real Salt": {"--profile"},
		"pillar CPU":                   {"--only", "pilar CPU"},
		"neither is":                   {"--salt", "3008.3"},
	} {
		refused(t, says, append([]string{"bench", "--base", "builtin", "--head", "builtin", "--out", t.TempDir()}, args...)...)
	}
	refused(t, "give --salt", "run", "steady-pings", "--profile", "--out", t.TempDir())
}

func TestSaltThatStarvesShowsWhatItsWorkerWasDoing(t *testing.T) {
	t.Parallel()
	salttest.SkipIfShort(t, "it needs Salt")
	r := run(t, exit.Fail, scenarioFile(t, `
duration: 14s
drain: 2m
master: {config: {worker_threads: 1}}
minions: [{name: web, count: 2, skip_first_pillar: true}]
workloads:
  - {kind: pillar, burst: 1}
  - {kind: file, burst: 1, at: 3s}
  - {name: later, kind: file, burst: 1, at: 6s}
  # A worker that only waits is in no sample of the profile.
  - {name: work, kind: file, burst: 400, at: 13s, timeout: 2m}
faults: [{kind: slow-pillar, delay: 14s}]
checks: [{no-starvation: {limit: 2s}}]`), "--salt", salttest.LTS, "--profile")
	if !strings.Contains(r.printed.Stdout, "ext_pillar (") || len(r.Profile) == 0 {
		t.Errorf("got %s", r.printed)
	}
}
