package fault

import (
	"strings"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt"
	"brine/scenarios"
	"brine/sim/internal/target"
)

func TestProcessFaultsAreRefusedWhereTheyCannotApply(t *testing.T) {
	const text = `duration: 1s
minions: [{name: web, kind: real}, {name: threaded, kind: real, config: {multiprocessing: false}}, {name: sim}]
checks: [any]
`
	kinds := scenarios.Kinds{Faults: Kinds(), Checks: []scenarios.Kind{{Name: "any", New: func() any { return &struct{}{} }}}}
	running, builtin := &target.Target{}, &target.Target{Can: target.Abilities{Manage: true}}
	salt := func(major int) *target.Target {
		return &target.Target{Can: builtin.Can, MinionSalt: &realsalt.Install{Release: realsalt.Release{Major: major}}}
	}
	for _, c := range []struct {
		fault string
		on    *target.Target
		says  string
	}{
		{"kind: preempt-job", running, "needs a master that brine starts"},
		{"kind: torn-proc-file", running, "needs a master that brine starts"},
		{"kind: broken-stderr", running, "needs a master that brine starts"},
		{"kind: limit, open_files: 9", running, "needs a master that brine starts"},
		{"kind: clock", running, "needs a master that brine starts"},
		{"kind: bad-minion", running, "needs a master that brine starts"},
		{"kind: preempt-job, minions: web", salt(2018), "detach themselves"},
		{"kind: preempt-job", salt(3006), "threaded turns multiprocessing off"},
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
			err = scenario.Faults[0].Options.(Fault).Prepare(&Setup{Target: c.on, Start: target.NewSetup(scenario, t.TempDir(), nil)})
		}
		if exit.CodeOf(err) != exit.BadInput || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, want bad input that says %q", c.fault, err, c.says)
		}
	}
}
