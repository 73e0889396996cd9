//go:build long

package fault_test

import (
	"maps"
	"testing"

	"brine/sim/result"
)

func TestEachProvocationIsHarmlessWithoutItsQuirk(t *testing.T) {
	cases := provocations()
	maps.DeleteFunc(cases, func(_ string, p provocation) bool { return p.quirk == "" })
	together(t, cases, func(t *testing.T, p provocation) {
		if r, printed := decide(t, p.scenario); r.Verdict != result.Pass {
			t.Errorf("got %s", printed)
		}
	})
}
