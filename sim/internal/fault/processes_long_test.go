//go:build long

package fault_test

import (
	"testing"

	"brine/internal/salt/realsalt/salttest"
	"brine/sim"
)

func TestSaltTakesTheClockAndLimitFaults(t *testing.T) {
	r := try(t, duringAndAfter, sim.Target{Salt: salttest.LTS}, "minions.web.kind=simulated", "minions.web.skip_first_pillar=true",
		"faults=[{kind: clock, how: back, by: 20000h, for: 3s}, {kind: limit, open_files: 900, for: 2s}, {kind: broken-stderr, for: 2s}]", "drain=2m")
	r.wantHealedWith(t)
	r.wantYearsBack(t)
}
