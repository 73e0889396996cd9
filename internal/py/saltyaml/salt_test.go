package saltyaml_test

import (
	"strings"
	"testing"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
)

var flows = map[string]saltyaml.Flow{"block": saltyaml.FlowNever, "innermost": saltyaml.FlowInnermost, "flow": saltyaml.FlowAlways}

func ours(job, text string) (string, error) {
	if job == "argument" {
		return value.Repr(saltyaml.JoinArgs(saltyaml.ParseArgs([]string{text}))), nil
	}
	data, err := saltyaml.Load("test", []byte(text))
	if job == "load" {
		return value.Repr(data), err
	}
	return saltyaml.Style{Flow: flows[job], SortKeys: true}.Dump(data), err
}

func TestSaltReadsAndWritesAlike(t *testing.T) {
	var questions [][]string
	for _, text := range salttest.Corpus(t, "testdata/documents.txt") {
		questions = append(questions, []string{"load", text})
		// Salt's dumper writes anchors for aliases, and cannot sort keys of mixed types.
		if !strings.Contains(text, " &") && !strings.HasPrefix(text, "yes:") {
			questions = append(questions, []string{"block", text}, []string{"innermost", text}, []string{"flow", text})
		}
	}
	for _, text := range salttest.Corpus(t, "testdata/arguments.txt") {
		questions = append(questions, []string{"argument", text})
	}
	for i, salt := range salttest.Ask(t, "testdata/oracle.py", questions) {
		got, err := ours(questions[i][0], questions[i][1])
		if (err != nil) != (salt.Error != "") || err == nil && got != salt.Text {
			t.Errorf("%q\nbrine: %q %v\n salt: %q %s", questions[i], got, err, salt.Text, salt.Error)
		}
	}
}
