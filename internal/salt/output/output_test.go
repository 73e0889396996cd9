package output_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/output"
	"brine/internal/salt/realsalt/salttest"
)

// printWithSalt prints each case of a JSON file through Salt's own outputters.
const printWithSalt = `
import json, sys, salt.config, salt.output
printed = []
for case in json.load(open(sys.argv[1])):
    opts = dict(salt.config.DEFAULT_MINION_OPTS, extension_modules=sys.argv[2], cachedir=sys.argv[2], **case["opts"])
    text = salt.output.try_printout(case["data"], case["hint"], opts, _retcode=case["retcode"])
    printed.append(text + "\n" if text else "")
print(json.dumps({"printed": printed}))
`

const (
	mixed = `{"web": {"z": [1, 2.5, null, true, "two\nlines", [], ["a", ["b"]], {"k": "v"}], "a": {}, "é": "", "esc": "\u001b[31m<&>"}, "db": "one\ntwo"}`
	run   = `{"web": {
		"cmd_|-b_|-echo b_|-run": {"result": false, "comment": "two\nlines ", "changes": {"retcode": 1, "stdout": ""}, "__run_num__": 1, "start_time": "10:00:00.1", "duration": 1200.5},
		"file_|-/a_|-/a_|-managed": {"result": true, "comment": ["held"], "changes": {}, "__run_num__": 0, "start_time": "10:00:00.0", "duration": 0.25},
		"test_|-c_|-c_|-nop": {"result": null, "comment": "", "changes": {"new": "x"}, "__run_num__": 2},
		"test_|-d_|-d_|-nop": {"result": true, "comment": "", "changes": {"a": {"b": 1}}, "__run_num__": 3, "start_time": "10:00:02.0", "duration": 1.0,
			"warnings": ["a warning that is long enough to be folded over more than one line of the report"]}},
		"db": ["first problem", "second problem"], "app": "'state.nothing' is not available.", "idle": {}}`
	keys = `{"minions": ["web", "db"], "minions_pre": {"new": "ab:cd"}, "minions_rejected": [], "minions_denied": [], "local": {"master.pub": "ef"}}`
)

func TestSaltPrintsTheSame(t *testing.T) {
	type printing struct {
		data, hint string
		retcode    int
		options    output.Options
	}
	oneLine, two := -1, 2
	cases := []printing{
		{mixed, "", 0, output.Options{}},
		{mixed, "", 0, output.Options{Color: true}},
		{mixed, "", 1, output.Options{Color: true}},
		{mixed, "", 0, output.Options{Format: "json", Indent: &oneLine}},
		{mixed, "", 0, output.Options{Format: "json", Indent: &two}},
		{keys, "key", 0, output.Options{}},
		{keys, "key", 0, output.Options{Color: true}},
		{run, "highstate", 0, output.Options{Color: true}},
		{run, "highstate", 0, output.Options{HideClean: true}},
	}
	for _, format := range []string{"json", "yaml", "txt", "raw", "nested"} {
		cases = append(cases, printing{mixed, "highstate", 0, output.Options{Format: format}})
	}
	for _, style := range []string{"full", "terse", "mixed", "changes", "full_id", "terse_id"} {
		cases = append(cases, printing{run, "highstate", 0, output.Options{StateOutput: style}})
	}

	var forSalt []any
	var ours []string
	for _, c := range cases {
		data, err := value.ParseJSON([]byte(c.data))
		var text strings.Builder
		if err != nil || c.options.Print(&text, data, c.hint, c.retcode) != nil {
			t.Fatalf("%+v: %v", c, err)
		}
		ours = append(ours, text.String())
		forSalt = append(forSalt, value.NewMap("data", data, "hint", c.hint, "retcode", c.retcode, "opts", saltOptions(c.options)))
	}
	dir := t.TempDir()
	encoded, err := value.ToJSON(forSalt)
	if err != nil || os.WriteFile(filepath.Join(dir, "cases"), encoded, 0o600) != nil {
		t.Fatal("cannot write the cases", err)
	}
	python := salttest.Install(t, salttest.Latest).Python
	theirs := salttest.Run(t, nil, python, "-c", printWithSalt, filepath.Join(dir, "cases"), dir).JSON(t).Strings("printed")
	for i, c := range cases {
		if theirs[i] != ours[i] {
			t.Errorf("%s %+v\n salt: %q\nbrine: %q", c.hint, c.options, theirs[i], ours[i])
		}
	}
}

func saltOptions(o output.Options) *value.Map {
	opts := value.NewMap("color", o.Color, "state_verbose", !o.HideClean)
	if o.Format != "" {
		opts.Set("output", o.Format)
	}
	if o.Indent != nil {
		opts.Set("output_indent", *o.Indent)
	}
	if o.StateOutput != "" {
		opts.Set("state_output", o.StateOutput)
	}
	return opts
}

func TestDataThatIsNoStateRunIsNeverShownAsAnEmptyOne(t *testing.T) {
	var text strings.Builder
	err := output.Options{Format: "highstate"}.Print(&text, value.NewMap("web", value.NewMap("retcode", 1)), "", 0)
	if want := "web:\n    ----------\n    retcode:\n        1\n"; err != nil || text.String() != want {
		t.Errorf("got %q, %v; want %q", text.String(), err, want)
	}
}

func TestUnknownChoicesAreRefused(t *testing.T) {
	for _, options := range []output.Options{{Format: "xml"}, {StateOutput: "loud"}} {
		if err := options.Validate(); err == nil || !strings.Contains(err.Error(), options.Format+options.StateOutput) {
			t.Errorf("%+v: %v", options, err)
		}
	}
}
