package search

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"brine/internal/exit"
	"brine/internal/salt/realsalt"
	"brine/scenarios"
	"brine/sim"
	"brine/sim/result"
)

var (
	passed       = outcome{result: &result.Result{Verdict: result.Pass}}
	inconclusive = outcome{result: &result.Result{Verdict: result.Inconclusive, Doubts: []string{"a fault never hit"}}}
	uninstalled  = outcome{err: errors.New("no Python suits it")}
	ranTwice     = failing("run-once", "second-jid")
)

func failing(check, cause string) outcome {
	return outcome{result: &result.Result{Verdict: result.Fail, Checks: []result.Check{{Name: check, Verdict: result.Fail, Causes: map[string]int64{cause: 1}}}}}
}

// faked is a search whose runs end as the test says.
func faked(t *testing.T, repeat int, run func(experiment) outcome) (*search, *strings.Builder) {
	answer := &strings.Builder{}
	options := Options{Run: sim.Options{Dir: t.TempDir(), Seed: 1}, Repeat: repeat, Answer: answer, Progress: io.Discard}
	return &search{options, func(_ context.Context, t experiment) outcome { return run(t) }}, answer
}

func expect(t *testing.T, err error, code exit.Code, text string, says ...string) {
	t.Helper()
	if err != nil {
		text += err.Error()
	}
	if exit.CodeOf(err) != code {
		t.Errorf("want exit status %d, got %v after:\n%s", code, err, text)
	}
	for _, want := range says {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func parse(t *testing.T, text []byte) *scenarios.Scenario {
	t.Helper()
	scenario, err := scenarios.Parse("test.yaml", text, sim.Kinds())
	if err != nil {
		t.Fatalf("%v:\n%s", err, text)
	}
	return scenario
}

func TestAMatrixPassesOnlyIfEveryRunDoes(t *testing.T) {
	runs := map[string][]outcome{"3003": {passed, passed}, "3004": {passed, ranTwice}, "3005": {inconclusive, passed}, "3000": {uninstalled}}
	for targets, want := range map[string]struct {
		code exit.Code
		says string
	}{
		"3003":           {exit.Pass, "3003 pass 2 of 2"},
		"3000 3003 3004": {exit.Fail, "3004 fail 1 of 2 run-once (second-jid)"},
		"3003 3005":      {exit.Inconclusive, "3005 inconclusive 1 of 2 a fault never hit"},
		"3000 3003":      {exit.Inconclusive, "3000 not run 1 of 1 no Python suits it"},
		"3000":           {exit.CouldNotRun, "not run"},
	} {
		s, answer := faked(t, 2, func(t experiment) outcome { return runs[t.options.Target.Salt][t.attempt-1] })
		err := s.matrix(t.Context(), nil, strings.Fields(targets))
		expect(t, err, want.code, answer.String(), want.says)
	}
}

func TestNarrowingBracketsTheChangeWhateverIsSkipped(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		n := 2 + random.IntN(100)
		change, skipping, asked := 1+random.IntN(n-1), random.IntN(3), map[int]side{}
		low, high := narrow(n, func(i, _ int) side {
			if asked[i] != "" {
				t.Fatalf("%d was tried twice", i)
			}
			asked[i], _ = byAge(i >= change, older, newer)
			if random.IntN(3) < skipping {
				asked[i] = neither
			}
			return asked[i]
		})
		if low >= change || high < change || skipping == 0 && len(asked) > 7 {
			t.Fatalf("the change is at %d of %d, and %d tries gave %d to %d", change, n, len(asked), low, high)
		}
		for i := low + 1; i < high; i++ {
			if asked[i] != neither {
				t.Fatalf("%d is between %d and %d, and was not skipped", i, low, high)
			}
		}
	}
}

func TestBisectingReleases(t *testing.T) {
	change, _ := realsalt.ParseRelease("3006.12")
	for name, c := range map[string]struct {
		within        Range
		before, after outcome
		odd           map[string]outcome
		code          exit.Code
		says          []string
	}{
		"a new bug": {Range{Good: "2018.3.3", Bad: "3008.3"}, passed, ranTwice, nil, exit.Pass,
			[]string{"3006.12 is the first release that fails run-once (second-jid)", "3006.11, passes"}},
		"a fix": {Range{Good: "3008.3", Bad: "3003"}, ranTwice, passed, nil, exit.Pass, []string{"3006.12 is the first release that passes"}},
		"chosen releases": {Range{Good: "3003", Bad: "3008.3", Among: []string{"3007.1", "3006.9", "3000", "3003"}}, passed, ranTwice, nil, exit.Pass,
			[]string{"3007.1 is the first", "3006.9, passes"}},
		"skips at the change": {Range{Good: "3003", Bad: "3008.3"}, passed, ranTwice,
			map[string]outcome{"3006.11": uninstalled, "3006.12": inconclusive, "3006.13": failing("intact", "altered")}, exit.Inconclusive,
			[]string{"one of 3006.11, 3006.12, 3006.13, 3006.14.", "Skipped 3006.11: not run: no Python", "Skipped 3006.12: inconclusive", "3006.13: it fails in another way"}},
		"a bad end that passes": {Range{Good: "3003", Bad: "3004"}, passed, ranTwice, nil, exit.Inconclusive, []string{"3004 should fail"}},
		"a good end that fails": {Range{Good: "3007.0", Bad: "3008.3"}, passed, ranTwice, nil, exit.Inconclusive, []string{"3007.0 should pass"}},
		"no release":            {Range{Good: "main", Bad: "3008.3"}, passed, ranTwice, nil, exit.BadInput, []string{"with --checkout"}},
	} {
		t.Run(name, func(t *testing.T) {
			s, answer := faked(t, 3, func(t experiment) outcome {
				release, _ := realsalt.ParseRelease(t.options.Target.Salt)
				if odd, found := c.odd[t.label]; found {
					return odd
				}
				// The bug never shows at the first attempt.
				if t.attempt == 1 {
					return passed
				}
				o, _ := byAge(release.Compare(change) >= 0, c.before, c.after)
				return o
			})
			b := &bisection{search: s}
			err := b.bisect(t.Context(), c.within)
			expect(t, err, c.code, answer.String()+strings.Join(b.skipped, "\n"), c.says...)
		})
	}
}

func TestBisectingCommitsLeavesTheCheckoutAlone(t *testing.T) {
	checkout := t.TempDir()
	script := exec.Command("sh", "-ec", `git init -q
		for n in 1 2 3 4 5 6; do echo $n > step; git add step; git -c user.name=test -c user.email=test@example.com commit -qm "Step $n"; done
		git tag v3003 HEAD~5; git tag v3003.1; echo edited > step`)
	script.Dir = checkout
	if said, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	for _, c := range []struct {
		within Range
		steps  []outcome
		code   exit.Code
		says   string
	}{
		{Range{Good: "3003", Bad: "3003.1"}, []outcome{passed, passed, passed, ranTwice, ranTwice, ranTwice}, exit.Pass, "first commit that fails run-once (second-jid): Step 4"},
		{Range{Good: "HEAD", Bad: "3003"}, []outcome{ranTwice, passed, passed, passed, passed, passed}, exit.Pass, "first commit that passes: Step 2"},
		{Range{Good: "HEAD~2", Bad: "HEAD"}, []outcome{3: passed, uninstalled, ranTwice}, exit.Inconclusive, "is one of:"},
		{Range{Good: "absent", Bad: "HEAD"}, nil, exit.BadInput, "has no revision absent"},
	} {
		s, answer := faked(t, 1, func(t experiment) outcome {
			step := map[string]int{"3003": 1, "3003.1": 6}[t.label]
			if text, err := os.ReadFile(filepath.Join(t.options.Target.Salt, "step")); err == nil {
				step, _ = strconv.Atoi(strings.TrimSpace(string(text)))
			}
			return c.steps[step-1]
		})
		c.within.Checkout = checkout
		err := (&bisection{search: s}).bisect(t.Context(), c.within)
		expect(t, err, c.code, answer.String(), c.says)
	}
	if text, _ := os.ReadFile(filepath.Join(checkout, "step")); string(text) != "edited\n" {
		t.Errorf("the checkout now holds %q", text)
	}
}

const crowded = `
Duration: 40s
minions: [{name: web, count: 1000}, {name: db, count: 50}]
Workloads:
  - {kind: job, minions: db, rate: 1/s}
  - {kind: job, minions: web, rate: 5/s, at: 2s}
  - {kind: file, minions: web, rate: 5/s}
faults:
  - {kind: rotate-key}
  - {kind: duplicate, at: 30s, for: 4s}
  - {kind: latency, minions: db, delay: 1s}
checks: [intact, run-once, latency: {workload: file}]
`

func TestShrinkingKeepsOnlyWhatTheSameFailureNeeds(t *testing.T) {
	s, answer := faked(t, 3, func(tr experiment) outcome {
		scenario := parse(t, tr.scenario)
		web := scenario.Group("web")
		switch {
		case web == nil || tr.attempt == 2:
			return passed
		case web.Count < 7:
			return failing("run-once", "another-cause")
		case scenario.Duration >= 5*time.Second &&
			slices.ContainsFunc(scenario.Faults, func(f scenarios.Fault) bool { return f.Kind == "duplicate" }) &&
			slices.ContainsFunc(scenario.Workloads, func(w scenarios.Workload) bool { return w.Name == "job-2" }):
			return ranTwice
		// A single failure is not enough to go on.
		case tr.attempt == 1:
			return ranTwice
		}
		return inconclusive
	})
	file := filepath.Join(t.TempDir(), "small.yaml")
	err := s.shrink(t.Context(), parse(t, []byte(crowded)), ranTwice.failures()[0], file)
	expect(t, err, exit.Pass, answer.String(), "to 7 minions, 1 workload, 1 fault, 5s", "in 4 of 5 runs", "brine run "+file+" --seed 1")
	text, _ := os.ReadFile(file)
	if small := parse(t, text); len(small.Checks) != 1 || small.Faults[0].At != 3750*time.Millisecond || small.Drain != 30*time.Second {
		t.Errorf("got:\n%s", text)
	}
}

func TestAFailureThatDoesNotComeBackIsNotShrunk(t *testing.T) {
	s, _ := faked(t, 3, func(experiment) outcome { return failing("run-once", "another-cause") })
	file := filepath.Join(t.TempDir(), "small.yaml")
	expect(t, s.shrink(t.Context(), parse(t, []byte(crowded)), ranTwice.failures()[0], file), exit.Inconclusive, "", "did not fail again in 3 runs")
	if _, err := os.Stat(file); err == nil {
		t.Error("a file was written")
	}
}

func TestDrawnScenariosAreValidHarmlessAndRepeatable(t *testing.T) {
	seen := map[string]int{}
	const rounds = 8
	for n := range rounds * len(themes()) {
		name, text := draw(7, n)
		if code, err := sim.Vet(parse(t, text)); err != nil || len(code) > 0 {
			t.Fatalf("%v %q:\n%s", err, code, text)
		}
		if _, again := draw(7, n); string(again) != string(text) {
			t.Fatalf("number %d was drawn in two ways", n)
		}
		if seen[name]++; seen[name] != n/len(themes())+1 {
			t.Fatalf("%s came out of turn, as number %d", name, n)
		}
	}
}

func TestExploringKeepsEachDistinctFailureOnce(t *testing.T) {
	for says, c := range map[string]struct {
		runs []outcome
		code exit.Code
	}{
		"run-once (second-jid), in 2 runs, first 1 brine run 1/scenario.yaml --seed 1 intact (altered), in 1 run, first 3": {
			[]outcome{passed, ranTwice, ranTwice, failing("intact", "altered")}, exit.Fail},
		"1 passed, 0 failed, 1 were inconclusive and 1 could not run": {[]outcome{passed, inconclusive, uninstalled}, exit.Inconclusive},
		"1: inconclusive: a fault never hit":                          {[]outcome{passed, inconclusive, passed}, exit.Pass},
		"0 passed":                                                    {[]outcome{inconclusive}, exit.Inconclusive},
		"no Python":                                                   {[]outcome{uninstalled, uninstalled, uninstalled, passed}, exit.CouldNotRun},
	} {
		made := 0
		s, answer := faked(t, 1, func(experiment) outcome {
			o := c.runs[made]
			o.dir = strconv.Itoa(made)
			made++
			return o
		})
		err := s.explore(t.Context(), func() bool { return made < len(c.runs) })
		expect(t, err, c.code, answer.String(), says)
	}
}

func TestOnlyAFinishedRunOfTheSameThingIsTakenOver(t *testing.T) {
	for name, c := range map[string]struct {
		saved    result.Result
		salt     string
		seed     int64
		recalled bool
	}{
		"the same":     {result.Result{Verdict: result.Pass, Complete: true}, "3003", 0, true},
		"another seed": {result.Result{Verdict: result.Pass, Complete: true}, "3003", 2, false},
		"a checkout":   {result.Result{Verdict: result.Pass, Complete: true}, "./salt", 0, false},
		"cut short":    {result.Result{Verdict: result.Fail}, "3003", 0, false},
		"inconclusive": {result.Result{Verdict: result.Inconclusive, Complete: true}, "3003", 0, false},
	} {
		s := newSearch(Options{Brine: "false", Run: sim.Options{Dir: t.TempDir()}, Progress: io.Discard})
		tr := s.trialOn(c.salt, []byte(crowded))
		dir := filepath.Join(s.Run.Dir, tr.folder())
		c.saved.Format = result.Format
		if err := errors.Join(os.Mkdir(dir, 0o755), c.saved.Save(dir)); err != nil {
			t.Fatal(err)
		}
		tr.options.Seed = c.seed
		if o := s.run(t.Context(), tr); (o.err == nil) != c.recalled {
			t.Errorf("%s: got %s", name, o)
		}
	}
}
