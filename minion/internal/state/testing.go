package state

import (
	"cmp"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
)

func testFunctions() map[string]function {
	const commented = "comment=None"
	return map[string]function{
		"test.nop":                     {"", pretend(success, false, ""), testReact},
		"test.succeed_without_changes": {commented, pretend(success, false, ""), testReact},
		"test.fail_without_changes":    {commented, pretend(failure, false, "a failure!"), testReact},
		"test.succeed_with_changes":    {commented, pretend(success, true, "successful with changes"), testReact},
		"test.fail_with_changes":       {commented, pretend(failure, true, "failed with changes"), testReact},
		"test.configurable_test_state": {"changes=True, result=True, comment=None, warnings=None", testConfigurable, testReact},
		"test.show_notification":       {"text", testNotify, testReact},
	}
}

func pretendedChanges() *value.Map {
	return value.NewMap("testing", value.NewMap("old", "Unchanged", "new", "Something pretended to change"))
}

// lines reads an argument that is a text or a list of lines.
func (c call) lines(name string) string { return strings.Join(c.Texts(name), "\n") }

// pretend makes a state with a fixed result. prediction words it under test=True.
func pretend(v verdict, changes bool, prediction string) action {
	return func(c call) (outcome, error) {
		result := outcome{verdict: v, comment: c.lines("comment")}
		if !c.Given("comment") {
			result.comment = map[verdict]string{success: "Success!", failure: "Failure!"}[v]
		}
		if changes {
			result.changes = pretendedChanges()
		}
		if c.Test && prediction != "" {
			result.comment = "If we weren't testing, this would be " + prediction
		}
		if c.Test && changes {
			result.verdict = wouldChange
		}
		return result, nil
	}
}

func testConfigurable(c call) (outcome, error) {
	changes, changesOK := c.Get("changes").(bool)
	succeeds, resultOK := c.Get("result").(bool)
	if !changesOK || !resultOK {
		return outcome{}, pycall.Invalidf("'changes' and 'result' must each be True or False")
	}
	result := outcome{comment: c.Text("comment"), warnings: c.List("warnings")}
	if succeeds || c.Test {
		result.verdict = success
	}
	if changes {
		result.changes = pretendedChanges()
	}
	if c.Test {
		result.comment = cmp.Or(c.Text("comment"), "This is a test")
		if changes {
			result.verdict = wouldChange
		}
	}
	return result, nil
}

func testNotify(c call) (outcome, error) {
	return outcome{verdict: success, comment: c.lines("text")}, nil
}

func testReact(c call) (outcome, error) {
	names := []any{}
	for _, need := range c.changedWatches(c.chunk) {
		if need.Kind == "watch" {
			names = append(names, need.Chunk.Module+": "+need.Chunk.ID)
		}
	}
	result := changed(value.NewMap("Requisites with changes", names), "%s", cmp.Or(c.Text("comment"), "Watch statement fired."))
	if c.Get("changes") == false {
		result.changes = nil
	}
	if c.Get("result") == false {
		result.verdict = failure
	}
	return result, nil
}
