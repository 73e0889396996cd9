package ci_test

import (
	"os"
	"path/filepath"
	"testing"

	"gopkg.in/yaml.v3"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
)

func parse(t *testing.T, path string, into any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(read(t, path)), into); err != nil {
		t.Fatal(err)
	}
}

// runStep runs a pipeline's script as both services do, in dir, where it finds brine/brine.
func runStep(t *testing.T, dir, script string, want exit.Code, env ...string) {
	t.Helper()
	if err := os.Mkdir(filepath.Join(dir, "brine"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(salttest.Brine(t), filepath.Join(dir, "brine", "brine")); err != nil {
		t.Fatal(err)
	}
	if printed := salttest.Run(t, env, "bash", "-eo", "pipefail", "-c", "cd \"$0\"\n"+script, dir); printed.Code != int(want) {
		t.Fatalf("want exit status %d, got %s", want, printed)
	}
}

func TestTheActionFailsWithTheSuiteAndStillWritesTheSummary(t *testing.T) {
	t.Parallel()
	var action struct {
		Runs struct{ Steps []struct{ ID, Run string } }
	}
	parse(t, "github/action.yml", &action)
	scripts := map[string]string{}
	for _, step := range action.Runs.Steps {
		scripts[step.ID] = step.Run
	}
	dir := project(t)
	runStep(t, dir, scripts["suite"], exit.Fail,
		"RUNNER_TEMP="+dir, "GITHUB_STEP_SUMMARY=summary", "GITHUB_OUTPUT=output", "SUITE=my suite.yaml", "SALT=", "FLAGS=--seed 7\n--case br*", "OUT=my reports")
	matches(t, read(t, dir, "summary"), "0 of 1 case", "BROKEN", "--seed 7")
	matches(t, read(t, dir, "output"), "reported=true")

	dir = project(t)
	runStep(t, dir, scripts["suite"], exit.Inconclusive, "RUNNER_TEMP="+dir, "GITHUB_STEP_SUMMARY=summary", "GITHUB_OUTPUT=output",
		"BASE=builtin", "SALT=builtin", "FLAGS=--only file --budget 1ms", "OUT=my reports")
	matches(t, read(t, dir, "summary"), "1 of 1 figure undecided", "file CPU")
}

func TestTheGitLabJobRunsItsShardAndLeavesTheJUnitFile(t *testing.T) {
	t.Parallel()
	var jobs map[string]struct {
		Script    []string
		Artifacts struct{ Reports struct{ JUnit string } }
	}
	parse(t, "gitlab/brine.yml", &jobs)
	job, dir := jobs[".brine"], project(t)
	runStep(t, dir, job.Script[0], exit.Pass, "PATH="+filepath.Join(dir, "brine")+":"+os.Getenv("PATH"),
		"BRINE_SUITE=my suite.yaml", "BRINE_SALT=", "BRINE_FLAGS=--case * --tag green", "CI_NODE_INDEX=2", "CI_NODE_TOTAL=2")
	matches(t, read(t, dir, job.Artifacts.Reports.JUnit), `tests="1"`, `name="known"`)

	dir = project(t)
	runStep(t, dir, job.Script[0], exit.Inconclusive, "PATH="+filepath.Join(dir, "brine")+":"+os.Getenv("PATH"),
		"BRINE_BASE=builtin", "BRINE_SALT=builtin", "BRINE_FLAGS=--only file --budget 1ms")
	matches(t, read(t, dir, job.Artifacts.Reports.JUnit), `name="file CPU"`, `errors="1"`)
}
