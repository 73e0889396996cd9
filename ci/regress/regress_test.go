package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/patch"
	"brine/internal/salt/realsalt/salttest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestTheRecordsAreWhole(t *testing.T) {
	named := map[string]bool{traceName: true, "brine": true}
	for _, m := range must(chooseMistakes(nil)) {
		if named[m.Name] || slices.Contains([]string{m.Name, m.Promise, m.Symptom, m.Module, m.Code}, "") || (m.Scenario != "everything" && m.Scenario != "soak") {
			t.Errorf("%+v lacks a key, or a name of its own", m)
		}
		named[m.Name] = true
	}
	var known ledger
	if err := readYAML("mutations.yaml", &known); err != nil {
		t.Fatal(err)
	}
	for _, s := range known.Survivors {
		if s.Reason == "" || !slices.Contains(known.Seeds, s.Seed) || !slices.Contains(known.Files, s.Place.File) {
			t.Errorf("%+v needs a reason, and a listed seed and file", s)
		}
	}
	if _, err := chooseMistakes([]string{"mine-*", "nonesuch"}); exit.CodeOf(err) != exit.BadInput {
		t.Errorf("a name that matches nothing gave %v", err)
	}
}

func TestSaltHasWhatEachMistakeReplaces(t *testing.T) {
	mistakes := must(chooseMistakes(nil))
	var questions [][]any
	for _, m := range mistakes {
		questions = append(questions, []any{m.Module, m.appended()})
	}
	for i, answer := range salttest.Ask(t, "testdata/fits.py", questions) {
		if answer.Error != "" || answer.Text != "" {
			t.Errorf("%s: %s%s", mistakes[i].Name, answer.Error, answer.Text)
		}
	}
}

func TestOnlyATriggeredFailureIsCaught(t *testing.T) {
	m, intact := mistake{Checks: []string{"intact"}}, map[string][]string{"intact": nil}
	for want, o := range map[string]outcome{
		caught:                   {Code: exit.Fail, Marks: 1, Failed: intact},
		"failed untriggered":     {Code: exit.Fail, Failed: intact},
		"failed on other checks": {Code: exit.Fail, Marks: 1, Failed: map[string][]string{"latency": nil}},
		"missed":                 {Code: exit.Pass, Marks: 1},
		"not triggered":          {Code: exit.Pass},
		"inconclusive":           {Code: exit.Inconclusive, Marks: 1},
		"could not run":          readOutcome(exit.Fail, t.TempDir(), ""),
	} {
		if got := m.verdict(o); got != want {
			t.Errorf("%+v is %q, not %q", o, got, want)
		}
	}
}

func TestOnlyAHarmlessSurvivorLeavesTheScore(t *testing.T) {
	var mutations []mutation
	var outcomes []outcome
	for line, code := range []exit.Code{exit.Fail, exit.Pass, exit.Pass, exit.Pass, exit.Inconclusive, exit.CouldNotRun} {
		mutations, outcomes = append(mutations, mutation{place: place{Line: line}}), append(outcomes, outcome{Code: code})
	}
	got := score("3008.3", 1, mutations, outcomes, []survivor{
		{Salt: "3008.3", Seed: 1, Place: place{Line: 1}, Harmless: true},
		{Salt: "3008.3", Seed: 1, Place: place{Line: 2}},
		{Salt: "3008.4", Seed: 1, Place: place{Line: 3}, Harmless: true},
	})
	for _, want := range []string{"1 killed, 3 survived (1 of them harmless), 2 inconclusive", "Killed 1 of the 3 ", "line: 3,"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %s", want, got)
		}
	}
}

// The stand-in for brine runs the planted Salt's own code, notes its call, and leaves a failed result.
const standIn = `#!/bin/sh
echo >>"$(dirname "$0")/calls"
"$4/bin/python" -B -c 'import salt.utils.jid as jid; [jid.gen_jid({}) for _ in range(3)]' || exit 4
mkdir "$6"
echo '{"format": 1, "verdict": "fail", "checks": [{"name": "unique-jid", "verdict": "fail", "causes": {"shared": 1}}]}' >"$6/result.json"
exit 1
`

func TestSaltLeavesMarksAndARunResumes(t *testing.T) {
	dir := t.TempDir()
	brine := filepath.Join(dir, "stand-in")
	if err := os.WriteFile(brine, []byte(standIn), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		flags []string
		calls int
	}{{nil, 2}, {nil, 2}, {[]string{"--again"}, 3}} {
		var printed strings.Builder
		command := newCommand()
		command.SetOut(&printed)
		command.SetArgs(append([]string{"plant", "jid-loses-microseconds", "mine-stores-nothing", "--parallel=2", "--brine", brine, "--out", dir}, c.flags...))
		err := command.ExecuteContext(t.Context())
		for _, want := range []string{"unique-jid (shared)", "1 of 2 caught", "1 failed untriggered: mine-stores-nothing"} {
			if exit.CodeOf(err) != exit.Fail || !strings.Contains(printed.String(), want) {
				t.Fatalf("want %q, got %v and %s", want, err, &printed)
			}
		}
		if calls := len(must(os.ReadFile(filepath.Join(dir, "calls")))); calls != c.calls {
			t.Errorf("with %q there have been %d runs, not %d", c.flags, calls, c.calls)
		}
	}
}

const killedChild = `
import os, salt.utils.job
if os.fork() == 0:
    salt.utils.job.get_retcode({"retcode": 2})
    salt.utils.job.get_keep_jobs_seconds({"keep_jobs_seconds": 5})
    os.kill(os.getpid(), 9)
os.wait()
`

func TestSaltIsMutatedWhereAKilledChildRan(t *testing.T) {
	r := &runner{install: salttest.Install(t, salttest.Latest), dir: t.TempDir()}
	salt := filepath.Join(r.dir, traceName, "salt")
	if err := errors.Join(os.Mkdir(filepath.Dir(salt), 0o755), patch.Copy(t.Context(), r.install, salt, tracing([]string{"salt/utils/job.py"}))); err != nil {
		t.Fatal(err)
	}
	if ran := salttest.Run(t, r.install.Env, filepath.Join(salt, "bin", "python"), "-B", "-c", killedChild); ran.Code != 0 {
		t.Fatal(ran)
	}
	draw := func(seed int) []mutation {
		return must(r.draw(t.Context(), r.inCopy(traceName, "brine_traced.lines"), seed, 3))
	}
	mutations := draw(7)
	if !slices.Equal(mutations, draw(7)) || slices.Equal(mutations, draw(8)) {
		t.Error("the draw does not follow from the seed")
	}
	written := map[string]string{}
	for i, m := range mutations {
		executed := m.Function == "get_retcode" || m.Function == "get_keep_jobs_seconds"
		if !executed || m.mutated() == m.source || strings.Count(m.mutated(), "\n") != strings.Count(m.source, "\n") {
			t.Errorf("%s was not executed, changes nothing or moves lines", m.place)
		}
		written[fmt.Sprintf("mutant%d.py", i)] = m.mutated()
	}
	if err := patch.Copy(t.Context(), r.install, filepath.Join(r.dir, "compiled"), patch.Changes{Written: written}); err != nil {
		t.Error(err)
	}
}
