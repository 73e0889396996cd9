package run

import (
	"io"
	"slices"
	"strings"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
	"brine/scenarios"
	"brine/sim/internal/check"
	"brine/sim/internal/deploy"
	"brine/sim/internal/deploy/choose"
	"brine/sim/internal/fault"
	"brine/sim/internal/fleet/agents"
	"brine/sim/internal/workload"
)

var kinds = scenarios.Kinds{Workloads: workload.Kinds(), Faults: fault.Kinds(), Checks: check.Kinds()}

func TestFaultsAreRefusedWhereTheyCannotApply(t *testing.T) {
	const text = `duration: 1s
minions: [{name: web, kind: real}, {name: threaded, kind: real, config: {multiprocessing: false}}, {name: sim}]
checks: [intact]
`
	dir := t.TempDir()
	salttest.WriteTree(t, dir, map[string]string{"master": "root_dir: " + dir})
	running, builtin := deploy.Flags{MasterConfig: dir}, deploy.Flags{}
	for _, c := range []struct {
		fault string
		on    deploy.Flags
		says  string
	}{
		{"kind: preempt-job", running, "needs a master that brine starts"},
		{"kind: torn-proc-file", running, "needs a master that brine starts"},
		{"kind: broken-stderr", running, "needs a master that brine starts"},
		{"kind: limit, open_files: 9", running, "needs a master that brine starts"},
		{"kind: clock", running, "needs a master that brine starts"},
		{"kind: bad-minion", running, "needs a master that brine starts"},
		{"kind: slow-pillar, delay: 1s", running, "needs a master that brine starts"},
		{"kind: drop", running, "needs a master that brine starts"},
		{"kind: slow-worker, count: 6", builtin, "only 5 workers"},
		{"kind: clock, minions: web", builtin, "built-in minion"},
		{"kind: preempt-job, minions: sim", builtin, "kind: real"},
		{"kind: broken-stderr, minions: sim", builtin, "kind: real"},
		{"kind: broken-stderr, of: api", builtin, "there is no API"},
		{"kind: broken-stderr, of: master, minions: web", builtin, "does not go with"},
		{"kind: limit", builtin, "needs open_files"},
		{"kind: limit, memory: 1GiB, masters: [1]", builtin, "there is no master 1"},
		{"kind: clock, how: back", builtin, "which need it"},
		{"kind: clock, by: 1s", builtin, "goes with how: back"},
		{"kind: bad-minion, minions: web", builtin, "needs simulated minions"},
		{"kind: bad-minion, count: 2", builtin, "only 1 simulated"},
	} {
		scenario, err := scenarios.Parse("refused.yaml", []byte(text), kinds, "faults=[{"+c.fault+"}]")
		if err == nil {
			// The fault itself must be refused, though its real minions would be too.
			target, _ := choose.Target(t.Context(), c.on, io.Discard)
			offer, _ := target.Offer(scenario)
			err = offer.Grant("the fault", scenario.Faults[0].Options.(fault.Fault).Needs(scenario))
		}
		if exit.CodeOf(err) != exit.BadInput || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, want bad input that says %q", c.fault, err, c.says)
		}
	}
}

func TestPrepareMergesWhatIsNeeded(t *testing.T) {
	scenario, err := scenarios.Parse("merged.yaml", []byte(`duration: 1s
minions: [{name: web}]
workloads: [{kind: file, burst: 1}, {kind: state, files: 1, burst: 1}, {kind: peer, burst: 1}]
faults: [{kind: drop}, {kind: rotate-key}]
checks: [agreement]`), kinds)
	if err != nil {
		t.Fatal(err)
	}
	target, _ := choose.Target(t.Context(), deploy.Flags{}, io.Discard)
	r, err := Prepare(t.Context(), scenario, Config{Target: target, Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	if n := r.needs; len(n.Files) != 3 || !n.MasterConfig.Has("peer") || len(n.Links) != 1 || !slices.Equal(n.Abilities, []deploy.Ability{deploy.TakeInventory, deploy.RotateKey}) {
		t.Errorf("the run needs %+v", n)
	}
	if _, err := Prepare(t.Context(), scenario, Config{Target: target, Agents: agents.Flags{Count: -1}}); exit.CodeOf(err) != exit.BadInput {
		t.Errorf("a negative number of agents gave %v", err)
	}
}
