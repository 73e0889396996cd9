package main

import (
	_ "embed"
	"fmt"
	"io"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"brine/scenarios"
	"brine/sim"
)

// kindExamples has, by section and name, the lines in which an example differs from plainScenario.
//
//go:embed examples.yaml
var kindExamples []byte

var plainScenario = []string{"duration: 6s", "master:", "minions: [{name: web, count: 5}]", "workloads: [{kind: job, rate: 2/s}]", "faults:", "checks: all"}

// explainable lists the names that explainName knows.
func explainable() []string {
	names := scenarios.Catalogue()
	for _, kinds := range kindsBySection() {
		for _, kind := range kinds {
			names = append(names, kind.Name)
		}
	}
	for _, quirk := range sim.Quirks() {
		names = append(names, quirk.Name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// explainName explains each thing of that name. A fault may share one with a check or a scenario.
func explainName(out io.Writer, name string) error {
	for _, section := range listSections {
		for _, kind := range kindsBySection()[section] {
			if kind.Name != name {
				continue
			}
			if err := explainKind(out, section, kind); err != nil {
				return err
			}
		}
	}
	for _, quirk := range sim.Quirks() {
		if quirk.Name == name {
			fmt.Fprintf(out, "The quirk %s, of the built-in %s\n  %s\n", name, quirk.Side, quirk.Summary)
		}
	}
	entries, err := readCatalogue()
	for _, e := range entries {
		if e.Name == name {
			fmt.Fprint(out, "The scenario ")
			e.print(out)
			fmt.Fprintf(out, "  To read it: brine show %s\n", name)
		}
	}
	return err
}

func explainKind(out io.Writer, section string, kind scenarios.Kind) error {
	fmt.Fprintf(out, "The %s %s\n  %s\n", strings.TrimSuffix(section, "s"), kind.Name, kind.Summary)
	printKeys := func(title string, of scenarios.Kind) {
		for key, about := range of.Keys() {
			fmt.Fprintf(out, "%s  %s\t%s\n", title, key, about)
			title = ""
		}
	}
	printKeys("\nIts keys:\n", kind)
	switch section {
	case "workloads":
		printKeys("\nThe keys of every workload, which needs one of rate, concurrency, burst and every_minion:\n", scenarios.Kind{New: func() any { return &scenarios.Workload{} }})
	case "faults":
		printKeys("\nThe keys of every fault:\n", scenarios.Kind{New: func() any { return &scenarios.Fault{} }})
	}
	example, err := exampleOf(section, kind.Name)
	fmt.Fprintf(out, "\nA scenario with it:\n  %s\n\n", strings.ReplaceAll(example, "\n", "\n  "))
	return err
}

func exampleOf(section, name string) (string, error) {
	var all map[string]map[string]string
	if err := yaml.Unmarshal(kindExamples, &all); err != nil {
		return "", err
	}
	own := strings.Split(strings.TrimSpace(all[section][name]), "\n")
	lines := slices.DeleteFunc(slices.Clone(own), func(line string) bool { return !strings.HasPrefix(line, "#") })
	for _, plain := range plainScenario {
		key, setting, _ := strings.Cut(plain, ":")
		if i := slices.IndexFunc(own, func(line string) bool { return strings.HasPrefix(line, key+":") }); i >= 0 {
			lines = append(lines, own[i])
		} else if setting != "" {
			lines = append(lines, plain)
		}
	}
	return strings.Join(lines, "\n"), nil
}
