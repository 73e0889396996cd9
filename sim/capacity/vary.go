package capacity

import (
	"slices"
	"strconv"
	"strings"

	"brine/internal/exit"
	"brine/internal/suggest"
	"brine/scenarios"
)

// knob is a figure of a scenario that a search can turn.
type knob struct {
	// path is where --set finds it, and names are what --vary may call it.
	path  string
	names []string
	unit  string
	// given is the scenario's own value, and most the greatest that a scenario may have.
	given, most float64
	whole       bool
	group       scenarios.GroupName
	// resized is set for the whole fleet, which has no one path.
	resized func(total int) []string
}

func (k knob) assignments(load float64) []string {
	if k.resized != nil {
		return k.resized(int(load))
	}
	text := k.path + "=" + strconv.FormatFloat(load, 'f', -1, 64)
	if !k.whole {
		text += "/s"
	}
	return []string{text}
}

func knobsOf(scenario *scenarios.Scenario) []knob {
	var knobs []knob
	for _, group := range scenario.Minions {
		item := "minions." + group.Name
		knobs = append(knobs, knob{
			path: item + ".count", names: []string{item}, unit: "minions", given: float64(group.Count), most: 1e6, whole: true, group: scenarios.GroupName(group.Name),
		})
	}
	knobs[0].names = slices.Insert(knobs[0].names, 0, "minions")
	for _, w := range scenario.Workloads {
		item := "workloads." + w.Name
		k := knob{names: []string{w.Name, item}, most: 1e5, whole: true, group: w.Minions}
		switch {
		case w.RampTo > 0 || w.EveryMinion > 0:
			continue
		case w.Rate > 0:
			k.path, k.unit, k.given, k.most, k.whole = item+".rate", w.Name+"/s", float64(w.Rate), 1e6, false
		case w.Burst > 0:
			k.path, k.unit, k.given = item+".burst", w.Name+" at once", float64(w.Burst)
		default:
			k.path, k.unit, k.given = item+".concurrency", w.Name+" in flight", float64(w.Concurrency)
		}
		knobs = append(knobs, k)
	}
	// It comes last, so that a workload of that name keeps it.
	return append(knobs, knob{path: "fleet", names: []string{"fleet"}, unit: "minions", given: float64(scenario.Count("")), most: 1e6, whole: true, resized: scenario.Resized})
}

func findKnob(scenario *scenarios.Scenario, name string) (knob, error) {
	var known []string
	for _, k := range knobsOf(scenario) {
		if name == k.path || slices.Contains(k.names, name) {
			return k, nil
		}
		known = append(known, k.names[0])
	}
	return knob{}, exit.Badf("--vary: %s\nA workload with ramp_to or every_minion cannot be varied", suggest.Among("load", name, known))
}

// maxSettings bounds a sweep, each setting of which is a whole search.
const maxSettings = 64

// settingsOf expands sweeps, each PATH=A,B,C, into every combination of assignments.
func settingsOf(sweeps []string) ([][]string, error) {
	settings := [][]string{{}}
	for _, sweep := range sweeps {
		path, list, _ := strings.Cut(sweep, "=")
		values := strings.Split(list, ",")
		if path == "" || slices.Contains(values, "") {
			return nil, exit.Badf("--sweep %s: give PATH=VALUE,VALUE, such as master.config.worker_threads=3,5,10", sweep)
		}
		if len(settings)*len(values) > maxSettings {
			return nil, exit.Badf("--sweep makes more than the limit of %d settings", maxSettings)
		}
		var wider [][]string
		for _, setting := range settings {
			for _, v := range values {
				wider = append(wider, append(slices.Clone(setting), path+"="+strings.TrimSpace(v)))
			}
		}
		settings = wider
	}
	return settings, nil
}
