package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"brine/internal/py/value"
	"brine/scenarios"
	"brine/sim/internal/deploy"
	"brine/sim/internal/run"
)

// Vet applies the rules that hold on every target, beyond those of the file
// format. It returns the ways in which the scenario is code: templates or
// commands that real daemons would run with the user's rights.
func Vet(scenario *scenarios.Scenario) (code []string, err error) {
	if err := deploy.CheckOptions(scenario); err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(scenario.Pillar)) {
		if isTemplate(scenario.Pillar[path]) {
			code = append(code, fmt.Sprintf("the pillar file %s is a template, which the master renders", path))
		}
	}
	code = append(code, optionCode("the master", scenario.Master.Config)...)
	code = append(code, ownCode(scenario)...)
	for _, group := range scenario.Minions {
		if group.Real() {
			code = append(code, groupCode(scenario, group)...)
		}
	}
	return code, nil
}

// Warnings names the timers and jobs of a scenario that can outlast the times for which it waits, and what to change.
func Warnings(scenario *scenarios.Scenario) []string { return run.Foresee(scenario) }

// isTemplate also catches a first line that picks a renderer, such as Python's, and YAML's own tags.
func isTemplate(text string) bool {
	return slices.ContainsFunc([]string{"{{", "{%", "#!", "!!"}, func(mark string) bool { return strings.Contains(text, mark) })
}

// ownCode lists what the scenario has the master or brine itself run.
func ownCode(scenario *scenarios.Scenario) (code []string) {
	commands := func(who string, options any) {
		if own, ok := options.(interface{ Commands() []string }); ok {
			code = append(code, fmt.Sprintf("%s runs %.200q", who, strings.TrimSpace(strings.Join(own.Commands(), "\n"))))
		}
	}
	for _, f := range scenario.Faults {
		commands("the fault "+f.Name, f.Options)
	}
	for _, c := range scenario.Checks {
		commands("a check", c.Options)
	}
	for _, w := range scenario.Workloads {
		if caller, ok := w.Options.(interface{ RunsOnMaster() string }); ok {
			code = append(code, fmt.Sprintf("the workload %s has the master run %s", w.Name, caller.RunsOnMaster()))
		} else if (w.Kind == "reaction" || w.Kind == "orchestration") && len(scenario.Files) > 0 {
			// The master's own minion loads modules from the file root.
			code = append(code, fmt.Sprintf("the workload %s has the master render states beside the scenario's own files", w.Name))
		}
	}
	return code
}

func groupCode(scenario *scenarios.Scenario, group scenarios.Group) []string {
	who := "the real minions " + group.Name
	code := optionCode(who, group.Config)
	if len(scenario.Files) > 0 || len(scenario.Pillar) > 0 {
		// Minions load modules from the file root, and take schedules and mine functions from pillar.
		code = append(code, who+" are given the scenario's own files or pillar")
	}
	for _, w := range scenario.Workloads {
		if caller, ok := w.Options.(interface{ Calls() string }); ok && w.Minions.Includes(group.Name) && !harmless(caller.Calls()) {
			code = append(code, fmt.Sprintf("the workload %s has %s run %s", w.Name, who, caller.Calls()))
		}
	}
	return code
}

// optionCode looks at the options that make a daemon run functions, or let minions have others run them.
func optionCode(who string, config *value.Map) (code []string) {
	for name, setting := range config.Named() {
		switch name {
		case "schedule":
			if !harmlessSchedule(setting) {
				code = append(code, fmt.Sprintf("a schedule has %s run functions", who))
			}
		case "mine_functions", "reactor", "beacons", "startup_states", "peer", "peer_run", "module_executors", "jinja_env", "jinja_sls_env", "grains":
			if value.Truthy(setting) {
				code = append(code, fmt.Sprintf("the option %s can have %s run functions", name, who))
			}
		}
	}
	return code
}

func harmlessSchedule(setting any) bool {
	schedule, ok := setting.(*value.Map)
	for name := range schedule.Named() {
		entry := schedule.Map(name)
		for key := range entry.Named() {
			ok = ok && slices.Contains([]string{"function", "args", "seconds", "minutes", "splay", "maxrunning", "jid_include", "return_job", "run_on_start"}, key)
		}
		ok = ok && entry.Text("function") != "" && harmless(entry.Text("function"))
	}
	return ok
}

// harmless lists the functions that neither change a host nor read its files.
func harmless(function string) bool {
	return function == "" || slices.Contains(strings.Fields(`test.ping test.echo test.sleep test.arg test.version test.true test.false
		grains.get grains.item grains.items pillar.get pillar.item pillar.items
		saltutil.find_job saltutil.running saltutil.refresh_pillar`), function)
}
