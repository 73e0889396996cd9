package ci_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/joshdk/go-junit"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
)

const tinyScenario = `duration: 1s
minions: [{name: web, count: 2}]
workloads: [{name: calls, kind: job, rate: 4/s}]
checks: [run-once, {error-rate: {max: 0%}}]
`

const tinySuite = `cases:
  - {name: passes, scenario: tiny.yaml, tags: [green]}
  - {name: known, scenario: tiny.yaml, set: [workloads.calls.function=no.such], fails: [error-rate], attempts: 3, tags: [green]}
  - {name: fixed, scenario: tiny.yaml, fails: [error-rate], attempts: 2}
  - {name: broken, scenario: tiny.yaml, set: [workloads.calls.function=no.such]}
`

func project(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	salttest.WriteTree(t, dir, map[string]string{"tiny.yaml": tinyScenario, "my suite.yaml": tinySuite})
	return dir
}

func brine(t *testing.T, want exit.Code, args ...string) string {
	t.Helper()
	printed := salttest.Run(t, nil, append([]string{salttest.Brine(t)}, args...)...)
	if printed.Code != int(want) {
		t.Fatalf("%q: want exit status %d, got %s", args, want, printed)
	}
	return printed.Stdout + printed.Stderr
}

func matches(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("no %q in:\n%s", pattern, text)
		}
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestASuiteInShardsAndWhatIsDoneWithItsRuns(t *testing.T) {
	t.Parallel()
	suite, out := filepath.Join(project(t), "my suite.yaml"), t.TempDir()
	brine(t, exit.Pass, "suite", suite, "--out", out, "--tag", "green", "-j", "2")
	matches(t, brine(t, exit.CouldNotRun, "suite", suite, "--out", out, "--collect"), `NOT RUN +fixed`)
	matches(t, brine(t, exit.BadInput, "suite", suite, "--out", out), "exists already")
	for _, shard := range []string{"1/2", "2/2"} {
		brine(t, exit.Fail, "suite", suite, "--out", out, "--skip-tag", "green", "--shard", shard)
	}
	matches(t, brine(t, exit.Fail, "suite", suite, "--out", out, "--collect"),
		`2 of 4 cases`, `OK +known +failed as expected\n`, `NOT SHOWN +fixed +passed, .* in 2 of 2`, `BROKEN +broken +failed error-rate\n`, `repeat with: brine run`)
	suites, err := junit.IngestFile(filepath.Join(out, "junit.xml"))
	if err != nil || len(suites) != 1 || suites[0].Totals.Passed != 2 || suites[0].Totals.Failed != 2 {
		t.Errorf("the JUnit file gives %+v, %v", suites, err)
	}
	links := regexp.MustCompile(`href="(\./[^"]+)"`).FindAllStringSubmatch(read(t, out, "index.html"), -1)
	for _, link := range links {
		matches(t, read(t, out, link[1]), "<h2>Checks")
	}
	if len(links) != 5 {
		t.Errorf("the index links to %q, and there were 5 runs", links)
	}

	passed, failed := filepath.Join(out, "passes", "1"), filepath.Join(out, "broken", "1")
	t.Run("judged again", func(t *testing.T) {
		for dir, code := range map[string]exit.Code{passed: exit.Pass, failed: exit.Fail} {
			for format, file := range map[string]string{"json": "result.json", "html": "report.html"} {
				if again := brine(t, code, "report", dir, "--format", format); again != read(t, dir, file) {
					t.Errorf("%s of %s is not the same when judged again", file, dir)
				}
			}
		}
	})
	t.Run("by other checks", func(t *testing.T) {
		brine(t, exit.Pass, "report", failed, "--check", "unique-jid")
		brine(t, exit.Pass, "report", failed, "--set", "checks.error-rate.max=100%")
		brine(t, exit.Inconclusive, "report", passed, "--check", "no-lost-event")
		matches(t, brine(t, exit.BadInput, "report", passed, "--set", "duration=2s"), "only its checks can change")
		matches(t, brine(t, exit.BadInput, "report", out), "not a run folder")
	})
	t.Run("compared", func(t *testing.T) {
		brine(t, exit.Pass, "compare", filepath.Join(out, "fixed"), filepath.Join(out, "fixed", "2"))
		matches(t, brine(t, exit.Inconclusive, "compare", passed, failed), "the workloads are not the same")
		matches(t, brine(t, exit.BadInput, "compare", passed, passed, "--tolerance", "0.2"), "not a percentage")
	})
}

func TestASuiteSaysHowManyCasesRunAtOnceUnlessTheFlagDoes(t *testing.T) {
	t.Parallel()
	dir := salttest.TempDir(t)
	salttest.WriteTree(t, dir, map[string]string{"tiny.yaml": tinyScenario,
		"suite.yaml": "parallel: 2\ncases: [{name: a, scenario: tiny.yaml}, {name: b, scenario: tiny.yaml}]"})
	suite := filepath.Join(dir, "suite.yaml")
	matches(t, brine(t, exit.Pass, "suite", suite, "--out", filepath.Join(dir, "two")), `begins\n.*begins\n`)
	matches(t, brine(t, exit.Pass, "suite", suite, "--out", filepath.Join(dir, "one"), "-j", "1"), `begins\n.*passed\n.*begins\n`)
}

func TestMetricsAreServedDuringARun(t *testing.T) {
	t.Parallel()
	run := salttest.Start(t, nil, salttest.Brine(t), "run", filepath.Join(project(t), "tiny.yaml"), "--out", t.TempDir(), "--set", "duration=10m", "--metrics", "0")
	run.Await(t, "a submission in the metrics", func() bool {
		address := regexp.MustCompile(`http://127\.0\.0\.1:\d+/metrics`).FindString(run.Log())
		if address == "" {
			return false
		}
		response, err := http.Get(address)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return strings.Contains(string(text), `brine_latency_seconds_count{workload="calls"}`)
	})
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{
		"run slow-p": "slow-pillar", "run fleet --quirk ": "round-robin-dispatch", "run fleet --salt 2018": "2018.3.3",
		"suite ": "regression", "suite regression --tag ": "current", "report x --format ": "junit",
	} {
		matches(t, brine(t, exit.Pass, strings.Split("__complete "+typed, " ")...), `(?m)^`+want+`\b`)
	}
	matches(t, brine(t, exit.Pass, "completion", "bash"), "__start_brine")
}
