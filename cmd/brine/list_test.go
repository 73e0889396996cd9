package main

import (
	"slices"
	"strings"
	"testing"

	"brine/scenarios"
	"brine/sim"
)

func printedBy(args ...string) (string, error) {
	var out strings.Builder
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(&out)
	err := root.Execute()
	return out.String(), err
}

func TestEachKindHasAnExampleThatUsesIt(t *testing.T) {
	for section, kinds := range kindsBySection() {
		for _, kind := range kinds {
			example, err := exampleOf(section, kind.Name)
			if err != nil {
				t.Fatal(err)
			}
			s, err := scenarios.Parse(kind.Name, []byte(example), sim.Kinds())
			if err != nil {
				t.Error(err)
				continue
			}
			if uses := map[string]bool{
				"workloads": slices.ContainsFunc(s.Workloads, func(w scenarios.Workload) bool { return w.Kind == kind.Name }),
				"faults":    slices.ContainsFunc(s.Faults, func(f scenarios.Fault) bool { return f.Kind == kind.Name }),
				"checks":    slices.ContainsFunc(s.Checks, func(c scenarios.Check) bool { return c.Name == kind.Name }),
			}; !uses[section] {
				t.Errorf("the example of %s does not use it:\n%s", kind.Name, example)
			}
		}
	}
}

func TestListFindsAndExplains(t *testing.T) {
	for query, first := range map[string]string{
		"jobs are running twice":       "duplicate-job\n",
		"Reactions get dropped":        "dropped-reactions\n",
		"#55953":                       "api-flood\n",
		"--check run-once --salt 3005": "duplicate-job\n",
		"--symptom failover --check no-stuck-minion --salt 3008.7": "frozen-master\n",
		"Events": "The workload events\n",
	} {
		if printed, err := printedBy(append([]string{"list"}, strings.Fields(query)...)...); err != nil || !strings.HasPrefix(printed, first) {
			t.Errorf("%s: got %v\n%s", query, err, printed)
		}
	}
	if printed, _ := printedBy("list", "latency"); !strings.Contains(printed, "The fault latency") || !strings.Contains(printed, "The check latency") || !strings.Contains(printed, "jitter") {
		t.Errorf("got %s", printed)
	}
	for query, says := range map[string]string{"fauls": `"faults"`, "--check intakt": `"intact"`, "--salt newest": "--salt", "zebra": "no scenario matches"} {
		if _, err := printedBy(append([]string{"list"}, strings.Fields(query)...)...); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v", query, err)
		}
	}
}
