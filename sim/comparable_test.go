package sim_test

import (
	"reflect"
	"testing"

	"brine/scenarios"
	"brine/sim/history"
)

func TestWhatProgramsCompareStaysComparable(t *testing.T) {
	for _, v := range []any{scenarios.Check{}, history.Workload{}} {
		if !reflect.TypeOf(v).Comparable() {
			t.Errorf("== no longer compiles for %T", v)
		}
	}
}
