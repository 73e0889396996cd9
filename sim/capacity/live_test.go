package capacity_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
	"brine/sim/result"
)

// oneAtATime has a limit that no machine's speed moves: unless told to queue, a minion refuses a second state run.
const oneAtATime = `duration: 100ms
minions:
  - {name: web, count: 1, skip_first_pillar: true, behaviour: {state.apply: {time: 1s}}}
workloads:
  - {name: applies, kind: state, burst: 1}
checks:
  - error-rate: {max: 0%}
`

func capacity(t *testing.T, args ...string) salttest.Result {
	t.Helper()
	return salttest.Run(t, nil, append([]string{salttest.Brine(t), "capacity"}, args...)...)
}

func TestASweepFindsTheLimitOfEachSetting(t *testing.T) {
	dir := t.TempDir()
	salttest.WriteTree(t, dir, map[string]string{"limit.yaml": oneAtATime})
	out := filepath.Join(dir, "out")
	printed := capacity(t, filepath.Join(dir, "limit.yaml"), "--vary", "applies", "--sweep", "workloads.applies.queue=false,true", "--max", "2",
		"--skip-costs", "--json", "--out", out)
	var found result.Capacity
	if err := json.Unmarshal([]byte(printed.Stdout), &found); err != nil || len(found.Answers) != 2 {
		t.Fatalf("%v: %s", err, printed)
	}
	// On a busy machine the failure may be laid to other programs, but the load that holds is the same.
	if refusing := found.Answers[0]; refusing.Holds != 1 || refusing.Trials[1].Verdict != result.Fail || refusing.Trials[1].Reasons[0] != "error-rate" {
		t.Errorf("without a queue: %+v", refusing)
	}
	if queueing := found.Answers[1]; queueing.Holds != 2 || queueing.Limit != result.LimitRange {
		t.Errorf("with a queue: %+v", queueing)
	}
	for _, name := range []string{"built-in-master", "synthetic-pillar", "skipped-first-fetch", "shared-cores"} {
		if !slices.ContainsFunc(found.Caveats, func(c result.Caveat) bool { return c.Name == name }) {
			t.Errorf("no caveat %s in %v", name, found.Caveats)
		}
	}
	for _, name := range []string{"capacity.json", "index.html", filepath.Join(found.Answers[1].Trials[0].Dir, "report.html")} {
		if _, err := os.Stat(filepath.Join(out, name)); err != nil {
			t.Error(err)
		}
	}
}

func TestABadSearchIsRefusedBeforeAnyRun(t *testing.T) {
	used := t.TempDir()
	salttest.WriteTree(t, used, map[string]string{"notes.txt": "mine"})
	for says, args := range map[string][]string{
		`did you mean "pings"`:       {"--vary", "pigns"},
		"give PATH=VALUE,VALUE":      {"--sweep", "master.config.worker_threads"},
		`unknown key "confg"`:        {"--sweep", "master.confg.worker_threads=3,5"},
		"2.5 is no such number":      {"--from", "2.5"},
		"must be in that order":      {"--from", "100", "--max", "50"},
		"write it with the sign":     {"--precision", "5"},
		"give --max":                 {"--master-config", used},
		"brine does not write over":  {"--out", used},
		"--pillar-root needs a fold": {"--pillar-root", filepath.Join(used, "absent")},
	} {
		out := filepath.Join(t.TempDir(), "out")
		printed := capacity(t, append([]string{"steady-pings", "--out", out}, args...)...)
		if _, err := os.Stat(out); printed.Code != int(exit.BadInput) || !strings.Contains(printed.Stderr, says) || err == nil {
			t.Errorf("%q: want exit status 2, %q and no folder, got %s", args, says, printed)
		}
	}
}
