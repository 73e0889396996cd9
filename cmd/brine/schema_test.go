package main

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"brine/ci"
	"brine/scenarios"
	"brine/sim"
)

// schemaOf returns a function that holds YAML to the schema that the command prints.
func schemaOf(t *testing.T, kind string) func(text []byte) error {
	t.Helper()
	var printed bytes.Buffer
	command := newSchemaCommand()
	command.SetOut(&printed)
	command.SetArgs([]string{kind})
	if err := command.Execute(); err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(&printed)
	compiler := jsonschema.NewCompiler()
	if err != nil || compiler.AddResource("schema.json", document) != nil {
		t.Fatalf("the schema is not JSON: %v", err)
	}
	schema := compiler.MustCompile("schema.json")
	return func(text []byte) error {
		var tree any
		if err := yaml.Unmarshal(text, &tree); err != nil {
			t.Fatal(err)
		}
		asJSON, _ := json.Marshal(tree)
		instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
		if err != nil {
			t.Fatal(err)
		}
		return schema.Validate(instance)
	}
}

func TestTheSchemasAcceptAllThatIsBuiltIn(t *testing.T) {
	validate := schemaOf(t, "scenario")
	for _, name := range scenarios.Catalogue() {
		scenario, err := scenarios.Load(name, sim.Kinds())
		if err == nil {
			err = validate(scenario.YAML())
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	validate = schemaOf(t, "suite")
	for _, name := range ci.Suites() {
		text, err := os.ReadFile("../../ci/" + name + ".yaml")
		if err == nil {
			err = validate(text)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	if validate([]byte("cases: [{scenario: fleet, fials: [intact]}]")) == nil {
		t.Error("the schema of suites takes an unknown key")
	}
}

func TestTheSchemaAndTheParserAgreeOnEachValue(t *testing.T) {
	const sample = `duration: 10s
master: {count: 1, api: none}
minions: [{name: web, count: 2, kind: simulated}]
workloads: [{name: fetches, kind: file, rate: 2/s, size: 4KiB}]
faults: [{kind: slow-pillar, minions: web, delay: 1s}]
checks: [intact, {error-rate: {max: 1%}}]
`
	validate := schemaOf(t, "scenario")
	for old, changes := range map[string][]string{
		"10s":               {"1m30s", "1.5h", "500ms", "2 min", "10", "-1s", "soon", "[1s]"},
		"4KiB":              {"1.5MB", "12B", "0", "4", "4 parsecs"},
		"2/s":               {"10/m", "1/5s", "0.5/s", "2", "2/week"},
		"1%":                {"0", "0.5%", "100%", "101%", "0.01"},
		"count: 2":          {"count: 0", "count: 1.5", "count: many", "cuont: 2"},
		"api: none":         {"api: tornado", "api: flask"},
		"kind: simulated":   {"kind: real", "kind: reel"},
		"kind: file":        {"kind: fiel", "kind: job", "kind: file, function: test.ping"},
		", delay: 1s":       {""},
		"intact":            {"intakt", "{intact: {limit: 1s}}", "{no-starvation: {limit: 1s}}"},
		"\nchecks: [intact": {"\nchekcs: [intact"},
	} {
		for _, changed := range changes {
			text := []byte(strings.Replace(sample, old, changed, 1))
			_, parsed := scenarios.Parse("sample.yaml", text, sim.Kinds())
			if validated := validate(text); (parsed == nil) != (validated == nil) {
				t.Errorf("%q: the parser says %v, and the schema %v", changed, parsed, validated)
			}
		}
	}
}
