package workload

import (
	"strings"
	"testing"

	"brine/sim/internal/observe"
)

func TestStepsMustKeepTheirOrder(t *testing.T) {
	// A number is the publish of a step, and with a letter that minion's return.
	for heard, cause := range map[string]string{
		"1 1a 1b 2 2b 2a": "", "1 1a 2 1b 2a 2b": "too-early", "2 2a 2b 1 1a 1b": "out-of-order",
		"1 1a 1b 1 2 2a 2b": "out-of-order", "1 1a 1b": "skipped", "1 1a 1b 2 2a": "too-early", "": "skipped",
	} {
		var steps []observe.Step
		for word := range strings.FieldsSeq(heard) {
			steps = append(steps, observe.Step{Name: word[:1], Minion: word[1:]})
		}
		if c := (&orchestration{Steps: 2}).compare(steps, 2, true); c.Cause != cause || (c.Expected == c.Observed) != (cause == "") {
			t.Errorf("%q gave %+v, want the cause %q", heard, c, cause)
		}
	}
}
