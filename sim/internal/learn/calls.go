package learn

import (
	"slices"
	"strings"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/internal/salt/trace"
	"brine/scenarios"
)

// call is a function, and its arguments as a publish carries them.
type call struct {
	function string
	arg      []any
}

func (c call) key() string { return trace.Key(c.function, c.arg) }

// caller is a workload that has minions run a function of the user's choice.
type caller interface {
	Call() (function string, arg []any)
}

// worthLearning is false where a simulated minion's own answer is exact, depends on its data, or was given by the scenario.
func (c call) worthLearning(group *scenarios.Group) bool {
	module, _, _ := strings.Cut(c.function, ".")
	if module == "state" {
		return true
	}
	for pattern := range group.Behaviour {
		if match.Glob(pattern, c.function) {
			return false
		}
	}
	return !slices.Contains([]string{"", "test", "grains", "pillar", "event"}, module) && (module != "saltutil" || strings.HasPrefix(c.function, "saltutil.sync_"))
}

// callsOf lists what the workloads have any of these members run.
func callsOf(scenario *scenarios.Scenario, members []*member) (calls []call) {
	for _, w := range scenario.Workloads {
		options, isCaller := w.Options.(caller)
		if !isCaller {
			continue
		}
		var c call
		c.function, c.arg = options.Call()
		if slices.ContainsFunc(members, func(m *member) bool { return w.Minions.Includes(m.group.Name) && c.worthLearning(m.group) }) {
			calls = append(calls, c)
		}
	}
	return calls
}

// ownCalls lists what a minion with these options and this pillar runs unasked.
func ownCalls(options, pillar *value.Map) (calls []call) {
	schedule := value.NewMap().Update(options.Map("schedule")).Update(pillar.Map("schedule"))
	for name := range schedule.Named() {
		if entry := schedule.Map(name); entry.Get("enabled") != false && schedule.Get("enabled") != false {
			calls = append(calls, call{entry.Text("function"), saltyaml.JoinArgs(entry.List("args"), entry.Map("kwargs"))})
		}
	}
	if options.Bool("mine_functions") || pillar.Bool("mine_functions") {
		calls = append(calls, call{function: "mine.update"})
	}
	switch options.Text("startup_states") {
	case "highstate":
		calls = append(calls, call{function: "state.highstate"})
	case "sls":
		calls = append(calls, call{"state.sls", []any{options.List("sls_list")}})
	}
	return slices.DeleteFunc(calls, func(c call) bool { return !c.worthLearning(&scenarios.Group{}) })
}
