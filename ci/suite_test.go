package ci

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
	"brine/reports"
)

func TestEveryBuiltInCaseIsValid(t *testing.T) {
	for _, name := range Suites() {
		suite, err := Load(name, Filter{})
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range suite.Cases {
			if _, err := vet(&c); err != nil {
				t.Errorf("%s, case %s: %v", name, c.Name, err)
			}
		}
	}
}

func TestEachBugOfTheRegressionSuiteIsInTheQuickOneAndInCI(t *testing.T) {
	covered := func(name string, filter Filter, expect string) (names []string) {
		suite, err := Load(name, filter)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range suite.Cases {
			if c.Expect == expect {
				names = append(names, c.Scenario)
			}
		}
		return names
	}
	for _, bug := range covered("regression", Filter{}, "fail") {
		for where, names := range map[string][]string{
			"passing in quick": covered("quick", Filter{}, "pass"), "failing in quick": covered("quick", Filter{}, "fail"),
			"failing with the tag ci": covered("regression", Filter{Tags: []string{"ci"}}, "fail"),
		} {
			if !slices.Contains(names, bug) {
				t.Errorf("%s has no case %s", bug, where)
			}
		}
	}
}

func suiteFile(t *testing.T, cases string) string {
	t.Helper()
	dir := t.TempDir()
	salttest.WriteTree(t, dir, map[string]string{"suite.yaml": "cases:\n" + cases})
	return filepath.Join(dir, "suite.yaml")
}

func TestFilters(t *testing.T) {
	path := suiteFile(t, `
- {name: a1, scenario: fleet, tags: [x]}
- {name: a2, scenario: fleet, tags: [x, y]}
- {name: b1, scenario: fleet, tags: [y]}
- {name: b2, scenario: fleet}`)
	for want, filter := range map[string]Filter{
		"a1 a2 b2": {Names: []string{"a*", "b2"}},
		"a2":       {Tags: []string{"x", "y"}},
		"a1 b2":    {SkipTags: []string{"y"}},
		"a1 b1":    {Shard: 1, Shards: 2},
		"a2 b2":    {Shard: 2, Shards: 2},
		"b1":       {Tags: []string{"y"}, Shard: 2, Shards: 2},

		`unknown tag "z"`:       {SkipTags: []string{"z"}},
		`unknown case "c*"`:     {Names: []string{"a*", "c*"}},
		"no case meets":         {Names: []string{"b*"}, Tags: []string{"x"}},
		"shard 5 of 5 is empty": {Shard: 5, Shards: 5},
	} {
		suite, err := Load(path, filter)
		if err != nil {
			if exit.CodeOf(err) != exit.BadInput || !strings.Contains(err.Error(), ": "+want) {
				t.Errorf("%+v: %v, want %s", filter, err, want)
			}
			continue
		}
		var names []string
		for _, c := range suite.Cases {
			names = append(names, c.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%+v: %s, want %s", filter, got, want)
		}
	}
}

func TestAMistakeInAnyCaseStopsTheSuiteBeforeItRuns(t *testing.T) {
	for mistake, want := range map[string]string{
		"{scenario: fleet}":                                        "an earlier case has this name",
		"{scenario: fleet, name: ../up}":                           "starting with a letter or digit",
		"{scenario: slow-pillar, attempts: 2}":                     "only a known bug gets more than one attempt",
		"{scenario: slow-pillar, expect: fail}":                    "name the checks that must fail",
		"{scenario: slow-pillar, fails: [run-once]}":               `has no check "run-once"`,
		"{scenario: slow-pillar, quirks: [round-robin-dispach]}":   `did you mean "round-robin-dispatch"`,
		"{scenario: slow-pillar, set: [master.confg.x=1]}":         `did you mean "config"`,
		"{scenario: absent.yaml}":                                  "absent.yaml",
		"{scenario: slow-pillar, salt: newest}":                    "newest",
		"{scenario: slow-pillar, salt: 3008.3, salt_master: 3003}": "give either this",
	} {
		suite, err := Load(suiteFile(t, "- {scenario: fleet}\n- "+mistake), Filter{})
		if err == nil {
			_, err = Run(t.Context(), suite, Options{Dir: t.TempDir()})
		}
		if exit.CodeOf(err) != exit.BadInput || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", mistake, err, want)
		}
	}
}

func TestACaseThatNeedsRealSaltIsLeftOutAndProvesNothing(t *testing.T) {
	suite, err := Load(suiteFile(t, "- {scenario: automation, needs_salt: 3006}"), Filter{})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if _, err := Run(t.Context(), suite, Options{Dir: dir}); err != nil {
		t.Fatal(err)
	}
	outcome, err := Collect(suite, dir)
	if err != nil || outcome.Cases[0].Status != reports.LeftOut || outcome.Status() != reports.Undecided {
		t.Errorf("got %+v, %v", outcome, err)
	}
}
