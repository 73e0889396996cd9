package search

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"brine/scenarios"
	"brine/sim"
)

// The edits of a scenario. Each returns nil if what is left is not valid,
// as when a check still names the workload that was taken away.

func assign(s *scenarios.Scenario, assignments ...string) *scenarios.Scenario {
	changed, _ := scenarios.Parse(s.Name, s.YAML(), sim.Kinds(), assignments...)
	return changed
}

// without takes away the items of a top-level list for whose index drop holds.
func without(s *scenarios.Scenario, list string, drop func(i int) bool) *scenarios.Scenario {
	var document yaml.Node
	if yaml.Unmarshal(s.YAML(), &document) != nil {
		return nil
	}
	root := document.Content[0]
	at := 0
	for at < len(root.Content) && !strings.EqualFold(strings.TrimSpace(root.Content[at].Value), list) {
		at += 2
	}
	if at == len(root.Content) {
		return nil
	}
	items := root.Content[at+1]
	var kept []*yaml.Node
	for i, item := range items.Content {
		if !drop(i) {
			kept = append(kept, item)
		}
	}
	if items.Content = kept; len(kept) == 0 {
		root.Content = slices.Delete(root.Content, at, at+2)
	}
	text, err := yaml.Marshal(root)
	if err != nil {
		return nil
	}
	changed, _ := scenarios.Parse(s.Name, text, sim.Kinds())
	return changed
}

// withNames writes out the names that are numbered by default, since those would shift when an earlier item goes.
func withNames(s *scenarios.Scenario) *scenarios.Scenario {
	var assignments []string
	for i, w := range s.Workloads {
		if w.Name != w.Kind {
			assignments = append(assignments, fmt.Sprintf("workloads.%d.name=%q", i, w.Name))
		}
	}
	for i, f := range s.Faults {
		if f.Name != f.Kind {
			assignments = append(assignments, fmt.Sprintf("faults.%d.name=%q", i, f.Name))
		}
	}
	return assign(s, assignments...)
}

func halved(d time.Duration) time.Duration { return (d / 2).Round(time.Millisecond) }

// cutShort ends the load halfway.
func cutShort(s *scenarios.Scenario) *scenarios.Scenario {
	return assign(s, fmt.Sprint("duration=", halved(s.Duration)))
}

// compressed halves the load and every window in it.
func compressed(s *scenarios.Scenario) *scenarios.Scenario {
	assignments := []string{fmt.Sprint("duration=", halved(s.Duration))}
	window := func(list string, i int, at, length time.Duration) {
		if at > 0 {
			assignments = append(assignments, fmt.Sprintf("%s.%d.at=%v", list, i, halved(at)))
		}
		if at+length < s.Duration {
			assignments = append(assignments, fmt.Sprintf("%s.%d.for=%v", list, i, halved(length)))
		}
	}
	for i, w := range s.Workloads {
		window("workloads", i, w.At, w.For)
	}
	for i, f := range s.Faults {
		window("faults", i, f.At, f.For)
	}
	return assign(s, assignments...)
}

func sizeOf(s *scenarios.Scenario) string {
	minions := 0
	for _, group := range s.Minions {
		minions += group.Count
	}
	return fmt.Sprintf("%s, %s, %s, %v", counted(minions, "minion"), counted(len(s.Workloads), "workload"), counted(len(s.Faults), "fault"), s.Duration)
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
