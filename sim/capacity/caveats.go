package capacity

import (
	"fmt"
	"slices"

	"brine/internal/py/value"
	"brine/internal/salt/saltconf"
	"brine/scenarios"
	"brine/sim/result"
)

// caveats lists the ways in which the runs differ from a master in service.
func (s *search) caveats(variants []variant) []result.Caveat {
	caveats := []result.Caveat{}
	add := func(applies bool, name, text string) {
		if applies {
			caveats = append(caveats, result.Caveat{Name: name, Text: text})
		}
	}
	skips := slices.ContainsFunc(variants, func(v variant) bool {
		return slices.ContainsFunc(v.scenario.Minions, func(g scenarios.Group) bool { return g.SkipFirstPillar })
	})
	add(s.found.Target.Kind == "builtin", "built-in-master",
		"This is brine's own master, which says nothing about Salt's capacity. Give --salt to measure that.")
	add(!s.attached() && !s.hasOwnPillar(), "synthetic-pillar",
		"The pillar is synthetic. A real one often costs a master more than all else; give yours with --pillar-root or --master-overlay.")
	caveats = append(caveats, s.runCaveats...)
	add(skips, "skipped-first-fetch",
		"Minions skipped the pillar that they fetch as they start, so this says nothing about a fleet that starts all at once.")
	add(s.Target.Master == "", "shared-cores",
		fmt.Sprintf("The master shared %d cores with the generator, over loopback.", s.found.Repeat.Cores))
	add(s.Target.Master != "", "unobserved-master",
		"The master's processes were out of reach, so its CPU and memory were not measured.")
	add(s.attached(), "running-master",
		"The master's other work counted against it. Its cost per request was not measured.")
	add(s.mostOthers > fairShare*float64(s.found.Repeat.Cores), "busy-machine",
		fmt.Sprintf("Other programs used up to %.1f cores during a run, so the answer may be too low.", s.mostOthers))
	for _, note := range s.optionNotes {
		add(true, "doubtful-option", note)
	}
	return caveats
}

func (s *search) attached() bool { return s.Target.Master != "" || s.Target.MasterConfig != "" }

func (s *search) hasOwnPillar() bool {
	return s.Target.PillarRoot != "" || s.overlayHas("pillar_roots", "ext_pillar")
}

func (s *search) overlayHas(options ...string) bool {
	if s.Target.MasterOverlay == "" {
		return false
	}
	overlay, err := saltconf.LoadPath(s.Target.MasterOverlay, saltconf.Master)
	return err == nil && slices.ContainsFunc(options, func(name string) bool { return value.Truthy(overlay.Raw(name)) })
}
