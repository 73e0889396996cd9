package agents_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
	"brine/sim/history"
	"brine/sim/result"
)

// site is where a process of brine's runs, and with what.
type site struct {
	// enter is a command that runs another, such as nsenter.
	enter, env, flags []string
}

func (s site) start(t testing.TB, args ...string) *salttest.Daemon {
	t.Helper()
	return salttest.Start(t, s.env, slices.Concat(s.enter, []string{salttest.Brine(t)}, args, s.flags)...)
}

// embedded returns the sites of a run with its own NATS server, and of its agents.
func embedded(t testing.TB) (run, agents site) {
	t.Helper()
	address, env := fmt.Sprint("127.0.0.1:", salttest.Port(t)), []string{"BRINE_NATS_TOKEN=for-this-test"}
	return site{env: env, flags: []string{"--nats-listen", address}}, site{env: env, flags: []string{"--nats", "nats://" + address}}
}

type run struct {
	*salttest.Daemon
	dir string
}

func (s site) run(t testing.TB, args ...string) run {
	t.Helper()
	dir := filepath.Join(salttest.TempDir(t), "run")
	return run{s.start(t, append([]string{"run", "--out", dir}, args...)...), dir}
}

func exits(t testing.TB, process *salttest.Daemon, want exit.Code, says string) {
	t.Helper()
	if process.AwaitExit(t).Code != int(want) || !strings.Contains(process.Log(), says) {
		t.Fatalf("want exit status %d and %q, got %v:\n%s", want, says, process.Exit(), process.Log())
	}
}

func (r run) ends(t testing.TB, want exit.Code) *result.Result {
	t.Helper()
	exits(t, r.Daemon, want, "")
	saved, err := result.Load(r.dir)
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

func (r run) count(kind history.Kind) int {
	written, _ := os.ReadFile(filepath.Join(r.dir, history.FileName))
	return strings.Count(string(written), `"kind":"`+string(kind)+`"`)
}

// counts is all of a run that does not depend on timing.
func (r run) counts(t testing.TB, want exit.Code) map[string]string {
	t.Helper()
	saved := r.ends(t, want)
	counts := map[string]string{"run": fmt.Sprint(saved.Verdict, saved.Doubts, saved.Minions.Planned, saved.Minions.Ready)}
	for _, c := range saved.Checks {
		counts["check "+c.Name] = fmt.Sprint(c.Verdict, " ", c.Examined, c.Violations, c.Excused, c.Undecided)
	}
	for _, w := range saved.Workloads {
		counts["workload "+w.Name] = fmt.Sprint(w.Planned, w.OK, w.Failed)
	}
	for _, f := range saved.Faults {
		counts["fault "+f.Name] = fmt.Sprint(f.Hits)
	}
	return counts
}

func sameAsOneProcess(t testing.TB, spread site, agents int, want exit.Code, args ...string) {
	t.Helper()
	alone, shared := site{}.run(t, args...), spread.run(t, append(args, "--agents", fmt.Sprint(agents))...)
	one, many := alone.counts(t, want), shared.counts(t, want)
	t.Log(many)
	if !maps.Equal(one, many) {
		t.Errorf("one process gave\n%v\nand agents\n%v", one, many)
	}
	if aligned := shared.count(history.Aligned); aligned != agents {
		t.Errorf("the clocks of %d agents are on record, of %d", aligned, agents)
	}
}

func losingOneIsInconclusive(t testing.TB, spread site, agents int, lose func()) {
	t.Helper()
	r := spread.run(t, "testdata/endless.yaml", "--agents", fmt.Sprint(agents))
	r.Await(t, "some load", func() bool { return r.count(history.Done) > 10 })
	lose()
	saved := r.ends(t, exit.Inconclusive)
	t.Log(saved.Doubts)
	if !strings.Contains(strings.Join(saved.Doubts, "\n"), "agent-") {
		t.Errorf("the doubts name no agent: %q", saved.Doubts)
	}
	for _, c := range saved.Checks {
		if c.Violations > 0 || c.Examined == 0 {
			t.Errorf("%s found %d violations in %d: %v", c.Name, c.Violations, c.Examined, c.Examples)
		}
	}
}

func scenarioFile(t testing.TB, text string) string {
	t.Helper()
	dir := t.TempDir()
	salttest.WriteTree(t, dir, map[string]string{"scenario.yaml": text})
	return filepath.Join(dir, "scenario.yaml")
}
