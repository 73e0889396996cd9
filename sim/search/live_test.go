package search

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
	"brine/sim/history"
	"brine/sim/result"
)

func expectOfBrine(t *testing.T, code exit.Code, says string, args ...string) {
	t.Helper()
	printed := salttest.Run(t, nil, append([]string{salttest.Brine(t)}, args...)...)
	if printed.Code != int(code) || !strings.Contains(printed.Stdout+printed.Stderr, says) {
		t.Errorf("%q: want exit status %d and %q, got %s", args, code, says, printed)
	}
}

func TestAMatrixMakesRealRunsAndResumes(t *testing.T) {
	dir := t.TempDir()
	salttest.WriteTree(t, dir, map[string]string{"resent.yaml": `duration: 2s
minions: [{name: web}]
workloads: [{kind: job, rate: 5/s}]
faults: [{kind: duplicate, request: return}]
checks: [return-once]`})
	args := []string{"matrix", filepath.Join(dir, "resent.yaml"), "--salt", "builtin," + t.TempDir(), "--quirk", "fire-every-return", "--out", filepath.Join(dir, "out")}
	expectOfBrine(t, exit.Fail, "no Salt in", args...)
	expectOfBrine(t, exit.Fail, "builtin: fail: return-once (repeated-event), in an earlier search", args...)
}

func TestABadSearchIsRefusedBeforeAnyRun(t *testing.T) {
	saved := func(verdict result.Verdict, flags ...string) string {
		dir := t.TempDir()
		r := result.Result{Format: result.Format, Verdict: verdict, Checks: []result.Check{{Name: "intact", Verdict: verdict}},
			Repeat: history.Repeat{Command: append([]string{"brine", "run", "mine.yaml"}, flags...)}}
		if err := errors.Join(r.Save(dir), os.WriteFile(filepath.Join(dir, "scenario.yaml"), []byte(crowded), 0o644)); err != nil {
			t.Fatal(err)
		}
		return dir
	}
	out := filepath.Join(t.TempDir(), "out")
	for says, args := range map[string][]string{
		"no Salt release":          {"matrix", "fleet", "--salt", "3008.3,2999"},
		"add builtin":              {"matrix", "fleet", "--salt", "3008.3", "--quirk", "timestamp-jids"},
		"--repeat must be":         {"bisect", "fleet", "--good", "3003", "--bad", "3004", "--repeat", "0"},
		"are both 3003":            {"bisect", "fleet", "--good", "3003", "--bad", "v3003"},
		`mean "timestamp-jids"`:    {"explore", "--quirk", "timestamp-jid"},
		"no failure to keep":       {"shrink", saved(result.Pass)},
		"did not fail run-once":    {"shrink", saved(result.Fail), "--check", "run-once"},
		"was on a running master":  {"shrink", saved(result.Fail, "--master-config", t.TempDir())},
		"Give --allow-code":        {"shrink", saved(result.Fail, "--salt", t.TempDir(), "--allow-code")},
		"give the source of the e": {"record"},
	} {
		expectOfBrine(t, exit.BadInput, says, append(args, "--out", out)...)
	}
	if _, err := os.Stat(out); err == nil {
		t.Error("something was written")
	}
	expectOfBrine(t, exit.BadInput, "does not write over", "shrink", saved(result.Fail), "--out", filepath.Join(saved(result.Fail), "scenario.yaml"))
}
