package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"brine/internal/py/shlex"
	"brine/scenarios"
	"brine/sim"
)

// manual returns the text of each page, by its path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("../../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

func examples(text, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// scenarioExamples leaves out fragments and other kinds of YAML.
func scenarioExamples(text string) []string {
	whole := regexp.MustCompile(`(?m)^duration:`)
	return slices.DeleteFunc(examples(text, "yaml"), func(example string) bool { return !whole.MatchString(example) })
}

func TestTheManualsCommandsAndFlagsExist(t *testing.T) {
	call, seen := regexp.MustCompile(`(?m)^(?:\$ )?(?:go run \./cmd/)?brine (.*?)(?: +(?:[#>|&]|2>).*)?$`), 0
	for path, text := range manual(t) {
		for _, match := range call.FindAllStringSubmatch(strings.ReplaceAll(strings.Join(examples(text, "sh"), ""), "\\\n", " "), -1) {
			seen++
			words, err := shlex.Words(match[1])
			if err != nil {
				t.Fatalf("%s: %s: %v", path, match[0], err)
			}
			root := newRootCommand()
			root.InitDefaultCompletionCmd()
			command, rest, err := root.Find(words)
			if err == nil {
				command.InitDefaultHelpFlag()
				err = command.ParseFlags(rest)
			}
			if err == nil {
				err = command.ValidateArgs(command.Flags().Args())
			}
			if err != nil {
				t.Errorf("%s: %s: %v", path, match[0], err)
			}
		}
	}
	if seen == 0 {
		t.Error("found no command")
	}
}

func TestTheManualsScenariosAreValid(t *testing.T) {
	seen := 0
	for path, text := range manual(t) {
		for _, example := range scenarioExamples(text) {
			seen++
			if _, err := scenarios.Parse(path, []byte(example), sim.Kinds()); err != nil {
				t.Error(err)
			}
		}
	}
	if seen == 0 {
		t.Error("found no scenario")
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	for path, text := range manual(t) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)(?:#[^)]*)?\)`).FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestTheManualNamesEveryKindKeyAndQuirk(t *testing.T) {
	pages := manual(t)
	reference := pages["../../docs/scenarios.md"] + pages["../../docs/faults.md"] + pages["../../docs/checks.md"]
	written, err := scenarios.Schema(sim.Kinds())
	var schema any
	if err != nil || json.Unmarshal(written, &schema) != nil {
		t.Fatalf("got %s, %v", written, err)
	}
	names := map[string]bool{}
	collectKeys(schema, names)
	for _, kinds := range [][]scenarios.Kind{sim.Kinds().Workloads, sim.Kinds().Faults, sim.Kinds().Checks} {
		for _, kind := range kinds {
			names[kind.Name] = true
		}
	}
	for _, quirk := range sim.Quirks() {
		names[quirk.Name] = true
	}
	for name := range names {
		if !regexp.MustCompile("[`{ ]" + regexp.QuoteMeta(name) + "[`:]").MatchString(reference) {
			t.Errorf("the reference pages leave out %s", name)
		}
	}
}

func collectKeys(schema any, keys map[string]bool) {
	switch node := schema.(type) {
	case []any:
		for _, item := range node {
			collectKeys(item, keys)
		}
	case map[string]any:
		properties, _ := node["properties"].(map[string]any)
		for key := range properties {
			keys[key] = true
		}
		for _, item := range node {
			collectKeys(item, keys)
		}
	}
}
